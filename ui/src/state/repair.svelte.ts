// Repairing Backtrail's own history, and what came of it.
import { backend } from "../lib/backend";
import type { RepairReport } from "../lib/wire";
import { library } from "./library.svelte";
import { navigation } from "./navigation.svelte";
import { toasts } from "./toasts.svelte";

class Repair {
  isRunning = $state(false);
  report = $state.raw<RepairReport | null>(null);

  /** It asks nothing first, because the damaged file is kept as it is. */
  readonly start = async (): Promise<void> => {
    if (this.isRunning) return;
    navigation.dialog = null;
    this.isRunning = true;
    try {
      this.report = await backend.repair();
    } catch (thrown) {
      toasts.fail(thrown);
    }
    this.isRunning = false;
    await library.reload();
  };
}

export const repair = new Repair();
