<!-- One project: whether its changes are being saved, and how it has used its budget. -->
<script lang="ts">
  import { backend } from "../../lib/backend";
  import { budgetUse, unfitSummary } from "../../lib/budget";
  import { visible, when } from "../../lib/format";
  import type { Budget, ProjectState } from "../../lib/wire";
  import { library } from "../../state/library.svelte";
  import { protector } from "../../state/protector.svelte";

  const { project, isRecording, limit }: { project: ProjectState; isRecording: boolean; limit: number } = $props();
  const { path, missing, protected: top, last_saved, problem } = $derived(project);
  let budget = $state.raw<Budget>();
  const summary = $derived.by(() => {
    if (missing) return "Its folder is gone";
    if (problem) return visible(problem);
    const saved = last_saved ? `last saved ${when(last_saved)}` : "no full copy yet";
    if (!top) return `Not protected · ${saved}`;
    if (!isRecording) return `Paused, as nothing is recording · ${saved}`;
    return `Saving every change${top === path ? "" : `, as part of ${library.projectName(top)}`} · ${saved}`;
  });

  // It takes reading a whole checkpoint, so only this page asks for it.
  $effect(() => {
    if (!last_saved || missing) return;
    // A vault that cannot be read is among the problems already.
    backend.protection(path).then(
      (found) => (budget = found.budget),
      () => (budget = undefined),
    );
  });
</script>

<div class="panel-row project" role="group" aria-label={library.projectName(path)}>
  <span class={["light", { on: top && !problem && !missing && isRecording, troubled: problem || (top && missing) }]}
  ></span>
  <div class="words">
    <h4 class="clip">{library.projectName(path)} <span class="muted place">{library.place(path)}</span></h4>
    <p class={problem ? "trouble" : "muted"}>{summary}</p>
    {#if budget && !missing && (budget.used > 0 || budget.unfit.length > 0)}
      <p class="muted budget">
        {budgetUse({ ...budget, limit })}
        {#if budget.unfit.length > 0}<span class="trouble">· {unfitSummary(path, budget)}</span>{/if}
      </p>
    {/if}
  </div>
  {#if !missing}<button class="link" onclick={() => protector.showCoverage(path)}>What is left out</button>{/if}
  {#if top === path}
    <button class="button small" disabled={protector.isBusy} onclick={() => protector.unprotect(path)}>Turn off</button>
  {:else if !top && !missing}
    <button class="button small" disabled={protector.isBusy} onclick={() => protector.protect(path)}>Protect</button>
  {/if}
</div>

<style>
  .trouble {
    color: var(--warning);
  }

  .place,
  .link {
    margin: 0 4px;
    font-size: 12px;
    font-weight: 400;
  }

  .button {
    min-width: 78px;
  }
</style>
