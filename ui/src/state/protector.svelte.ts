// Checkpoints, protection, hooks and forgetting.
import { backend } from "../lib/backend";
import { baseName, count, visible } from "../lib/format";
import { coalesced, unlessEqual } from "../lib/tasks";
import type { Agent, CheckpointDetails, CheckpointReport, ForgetPlan, HookPlan, Loss, Protection } from "../lib/wire";
import { library } from "./library.svelte";
import { timeline } from "./timeline.svelte";
import { toasts } from "./toasts.svelte";

function announce(text: string, { skipped }: CheckpointReport): void {
  const [first] = skipped;
  const others = skipped.length > 1 ? ` Nor were ${count(skipped.length - 1, "other")}.` : "";
  const left = first ? ` ${visible(baseName(first.path))} was not saved: ${first.reason}.${others}` : "";
  toasts.show({ text: text + left, isFailure: Boolean(first) });
}

class Protector {
  /** The coverage of the project whose dialog is open. */
  coverage = $state.raw<Protection | null>(null);
  /** The project whose checkpoint is being described. */
  checkpointing = $state<string | null>(null);
  hookChange = $state.raw<{ plan: HookPlan; installs: boolean } | null>(null);
  forgetting = $state.raw<ForgetPlan | null>(null);
  losses = $state.raw<Loss[]>([]);
  isBusy = $state(false);

  readonly reload = coalesced(async () => {
    // A vault that cannot be read is among the problems already.
    this.losses = unlessEqual(this.losses, await backend.losses().catch(() => []));
    const now = this.coverage && (await backend.protection(this.coverage.project).catch(() => null));
    if (now && now.project === this.coverage?.project) this.coverage = now;
  });

  showCoverage(project: string): Promise<void> {
    return this.#exclusively(async () => (this.coverage = await backend.protection(project)));
  }

  checkpoint(project: string, details: CheckpointDetails): Promise<void> {
    return this.#exclusively(async () => {
      announce(`Saved a checkpoint of ${library.projectName(project)}.`, await backend.checkpoint(project, details));
      this.checkpointing = null;
    });
  }

  /** With no project, asks for a folder. */
  protect(project?: string): Promise<void> {
    return this.#exclusively(async () => {
      const report = await backend.protect(project ?? null);
      if (!report) return;
      timeline.project = report.project;
      const name = visible(baseName(report.project));
      announce(`${name} is protected. Its .git (commits, branches, stashes) is not saved.`, report);
    });
  }

  unprotect(project: string): Promise<void> {
    return this.#exclusively(() => backend.unprotect(project));
  }

  planHook(agent: Agent, installs: boolean): Promise<void> {
    return this.#exclusively(
      async () => (this.hookChange = { plan: await backend.planHook(agent, installs), installs }),
    );
  }

  applyHook(): Promise<void> {
    return this.#exclusively(async () => {
      const change = this.hookChange;
      this.hookChange = null;
      if (change) await backend.applyHook(change.plan.plan);
    });
  }

  planForget(path: string): Promise<void> {
    return this.#exclusively(async () => (this.forgetting = await backend.planForget(path)));
  }

  forget(): Promise<void> {
    return this.#exclusively(async () => {
      const plan = this.forgetting;
      if (!plan) return;
      await backend.forget(plan.plan).finally(() => (this.forgetting = null));
      toasts.show({ text: `Erased ${count(plan.versions, "version")} from the vault.` });
    });
  }

  async #exclusively(work: () => Promise<unknown>): Promise<void> {
    if (this.isBusy) return;
    this.isBusy = true;
    await work().catch(toasts.fail);
    this.isBusy = false;
    await Promise.all([this.reload(), library.reload()]);
  }
}

export const protector = new Protector();
