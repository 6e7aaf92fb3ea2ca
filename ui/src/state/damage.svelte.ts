// What has been lost: the last week's damage for Home, and every deleted file by the change that took it.
import { asFailure, backend } from "../lib/backend";
import { contains } from "../lib/format";
import { coalesced, unlessEqual } from "../lib/tasks";
import type { Change, Failure, Loss, LostGroup } from "../lib/wire";
import { toasts } from "./toasts.svelte";

export function cardOf({ project, id }: Loss): string {
  return `loss ${id} ${project}`;
}

class Damage {
  /** Both are null until they are loaded. */
  groups = $state.raw<LostGroup[] | null>(null);
  allLosses = $state.raw<Loss[] | null>(null);
  dismissed = $state.raw<string[]>([]);
  failure = $state.raw<Failure | null>(null);

  readonly losses = $derived(this.allLosses?.filter((loss) => !this.dismissed.includes(cardOf(loss))) ?? []);

  readonly reloadLosses = coalesced(async () => {
    // An index that cannot be read is reported by the list of changes.
    const [losses, dismissed] = await Promise.all([backend.losses().catch(() => []), backend.dismissed()]);
    this.allLosses = unlessEqual(this.allLosses, losses);
    this.dismissed = unlessEqual(this.dismissed, dismissed);
  });

  readonly reloadGroups = coalesced(async () => {
    try {
      this.groups = unlessEqual(this.groups, await backend.lost({}, 0));
      this.failure = null;
    } catch (thrown) {
      this.failure = asFailure(thrown);
    }
  });

  /** How many files are gone, in one project or in all. What the user removed by a restore is not lost. */
  lostIn(project?: string): number {
    const groups = this.groups?.filter((group) => !project || contains(project, group.project));
    return groups?.reduce((sum, group) => sum + (group.change?.kind === "restore" ? 0 : group.total), 0) ?? 0;
  }

  /** The last week's damage that emptied files or threw their changes away. Those files are still on disk. */
  spoiledIn(project?: string): { losses: Loss[]; files: number } {
    const isWanted = (loss: Loss): boolean =>
      loss.files > loss.deleted && (!project || contains(project, loss.project));
    const losses = this.losses.filter(isWanted);
    return { losses, files: losses.reduce((sum, loss) => sum + loss.files - loss.deleted, 0) };
  }

  /** How many files the damage that is still on Home took from a project. */
  latelyIn(project: string): number {
    return this.losses.reduce((sum, loss) => sum + (loss.project === project ? loss.files : 0), 0);
  }

  /** How many files these changes emptied or threw back to an older content, in the last week's damage. */
  spoiledBy(...changes: Change[]): number {
    const losses = this.allLosses?.filter((loss) => changes.some(({ id, undone }) => id === loss.change && !undone));
    return losses?.reduce((sum, loss) => sum + loss.emptied + loss.discarded, 0) ?? 0;
  }

  async setDismissed(card: string, isDismissed: boolean): Promise<void> {
    try {
      await backend.setDismissed(card, isDismissed);
      await this.reloadLosses();
      const action = { label: "Show it again", run: () => void this.setDismissed(card, false) };
      if (isDismissed) toasts.show({ text: "Dismissed. Your history is unchanged.", action });
      else toasts.dismiss();
    } catch (thrown) {
      toasts.fail(thrown);
    }
  }
}

export const damage = new Damage();
