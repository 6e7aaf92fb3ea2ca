// Checkpoints, protection, hooks and forgetting.
import { asFailure, backend } from "../lib/backend";
import { baseName, count, visible } from "../lib/format";
import { coalesced, unlessEqual } from "../lib/tasks";
import type {
  Agent,
  Change,
  CheckpointDetails,
  CheckpointReport,
  Failure,
  ForgetPlan,
  HookPlan,
  HookTrouble,
  LabelPlan,
  ProtectAllPlan,
  Protection,
  Safeguards,
} from "../lib/wire";
import { library } from "./library.svelte";
import { toasts } from "./toasts.svelte";

/** With one of these, a hook does not run at all. */
const STOPPING: (HookTrouble | null)[] = ["broken", "disabled", "untrusted", "unreadable"];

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
  forgettingLabel = $state.raw<{ plan: LabelPlan; noun: string } | null>(null);
  allPlan = $state.raw<ProtectAllPlan | null>(null);
  safeguards = $state.raw<Safeguards | null>(null);
  failure = $state.raw<Failure | null>(null);
  isBusy = $state(false);

  /** How many agents have a hook that works, and how many projects are recorded. */
  readonly hooked = $derived(
    this.safeguards?.agents.filter(({ installed, trouble }) => installed && !STOPPING.includes(trouble)).length ?? 0,
  );
  readonly recorded = $derived(
    this.safeguards?.projects.filter((project) => project.protected && !project.missing).length ?? 0,
  );
  readonly isIncomplete = $derived(
    Boolean(this.safeguards?.open_agents.length || this.safeguards?.open_projects.length),
  );
  readonly hasTrouble = $derived(
    Boolean(
      this.safeguards?.agents.some(({ problem }) => problem) ||
      this.safeguards?.projects.some(({ problem }) => problem),
    ),
  );

  readonly reload = coalesced(async () => {
    try {
      this.safeguards = unlessEqual(this.safeguards, await backend.safeguards());
      this.failure = null;
    } catch (thrown) {
      this.failure = asFailure(thrown);
    }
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
      announce(`${visible(baseName(report.project))} is protected.`, report);
    });
  }

  planAll(): Promise<void> {
    return this.#exclusively(async () => (this.allPlan = await backend.planProtectAll()));
  }

  protectAll(startsAtLogin: boolean): Promise<void> {
    return this.#exclusively(async () => {
      if (!this.allPlan) return;
      const restart =
        this.allPlan.hooks.length > 0 ? " Restart any agent that is running, so that it loads its hook." : "";
      const { failures, waiting } = await backend
        .protectAll(this.allPlan.plan, startsAtLogin)
        .finally(() => (this.allPlan = null));
      const left = [...failures, ...waiting.flatMap(({ problem }) => problem ?? [])].map(visible).join(" ");
      const lead = failures.length > 0 ? "Not everything could be turned on." : "Protection is nearly on.";
      toasts.show(left ? { text: `${lead} ${left}`, isFailure: true } : { text: `Protection is on.${restart}` });
    });
  }

  setBudget(bytes: number): Promise<void> {
    return this.#exclusively(() => backend.setProjectBudget(bytes));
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
      toasts.show({ text: `Erased ${count(plan.versions, "version")} from Backtrail’s history.` });
    });
  }

  planForgetLabel({ id, kind, project }: Change): Promise<void> {
    return this.#exclusively(
      async () => (this.forgettingLabel = { plan: await backend.planForgetLabel(id, project), noun: kind }),
    );
  }

  forgetLabel(): Promise<void> {
    return this.#exclusively(async () => {
      if (!this.forgettingLabel) return;
      const { plan, noun } = this.forgettingLabel;
      await backend.forgetLabel(plan.plan).finally(() => (this.forgettingLabel = null));
      toasts.show({ text: `Erased the ${noun}’s text from Backtrail’s history.` });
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
