<!-- Each agent and each project, with whether its changes are being saved. -->
<script lang="ts">
  import { count, visible, when } from "../../lib/format";
  import type { AgentState, ProjectState } from "../../lib/wire";
  import { library } from "../../state/library.svelte";
  import { protector } from "../../state/protector.svelte";
  import Notice from "../common/Notice.svelte";
  import ProtectCard from "./ProtectCard.svelte";

  const { safeguards, failure, hooked, recorded, isIncomplete } = $derived(protector);
  const headline = $derived.by(() => {
    if (hooked + recorded === 0) return "Nothing is protected yet.";
    if (protector.hasTrouble) return "Some of your protection needs attention.";
    return isIncomplete ? "Some of your work is not protected." : "Your agents and their projects are protected.";
  });

  function agentState({ hook, found }: AgentState): string {
    if (hook.problem) return visible(hook.problem);
    if (!hook.installed) return found ? "Its edits and commands are not saved first" : "Not found on this computer";
    return `Saving before each edit and command · ${hook.last_ran ? `last ran ${when(hook.last_ran)}` : "has not run yet; restart it if it is open"}`;
  }

  function projectState({ path, missing, protected: top, last_saved, problem }: ProjectState): string {
    if (missing) return "Its folder is gone";
    if (problem) return visible(problem);
    const saved = last_saved ? `last saved ${when(last_saved)}` : "no full copy yet";
    if (!top) return `Not protected · ${saved}`;
    if (!safeguards?.recording) return `Paused, as nothing is recording · ${saved}`;
    return `Saving every change${top === path ? "" : `, as part of ${library.projectName(top)}`} · ${saved}`;
  }
</script>

{#if failure}
  <Notice title="Cannot tell what is protected" isFailure>
    {failure.message}
    {#snippet actions()}<button class="button" onclick={protector.reload}>Try again</button>{/snippet}
  </Notice>
{:else if !safeguards}
  <Notice title="Checking…" isLoading />
{:else}
  <div class="page">
    <h2 id="headline">{headline}</h2>
    <p class="lead muted">
      An agent’s hook works even while Backtrail is closed. Projects are saved while it runs. Git’s own history
      (commits, branches, stashes) is not saved.
    </p>
    {#if isIncomplete}<div class="offer"><ProtectCard /></div>{/if}

    <h3>Agents</h3>
    <div class="panel">
      {#each safeguards.agents as state (state.hook.agent)}
        {const { agent, title, installed, broken, outdated, problem } = $derived(state.hook)}
        {const installs = $derived(!installed || broken || outdated)}
        <div class="panel-row agent" role="group" aria-label={title}>
          <span class={["light", { on: installed && !problem, troubled: problem }]}></span>
          <div class="words">
            <h4>{title}</h4>
            <p class={problem ? "trouble" : "muted"}>{agentState(state)}</p>
          </div>
          {#if installed && installs}
            <button class="button small" disabled={protector.isBusy} onclick={() => protector.planHook(agent, false)}>
              Turn off…
            </button>
          {/if}
          <button
            class="button small"
            id="hook-{agent}"
            disabled={protector.isBusy}
            onclick={() => protector.planHook(agent, installs)}
          >
            {installs ? (installed ? "Repair…" : "Turn on…") : "Turn off…"}
          </button>
        </div>
      {/each}
    </div>

    <h3>{safeguards.projects.length > 0 ? count(safeguards.projects.length, "project") : "Projects"}</h3>
    <div class="panel">
      {#each safeguards.projects as state (state.path)}
        {const { path, missing, protected: top, problem } = $derived(state)}
        <div class="panel-row project" role="group" aria-label={library.projectName(path)}>
          <span
            class={[
              "light",
              { on: top && !problem && !missing && safeguards.recording, troubled: problem || (top && missing) },
            ]}
          ></span>
          <div class="words">
            <h4 class="clip">{library.projectName(path)} <span class="muted place">{library.place(path)}</span></h4>
            <p class={problem ? "trouble" : "muted"}>{projectState(state)}</p>
          </div>
          {#if !missing}<button class="link" onclick={() => protector.showCoverage(path)}>What is left out</button>{/if}
          {#if top === path}
            <button class="button small" disabled={protector.isBusy} onclick={() => protector.unprotect(path)}>
              Turn off
            </button>
          {:else if !top && !missing}
            <button class="button small" disabled={protector.isBusy} onclick={() => protector.protect(path)}>
              Protect
            </button>
          {/if}
        </div>
      {/each}
      <div class="panel-row">
        <button class="link" disabled={protector.isBusy} onclick={() => protector.protect()}>Protect a folder…</button>
      </div>
    </div>
  </div>
{/if}

<style>
  .offer {
    margin-top: 20px;
  }

  .trouble {
    color: var(--warning);
  }

  .place,
  .project .link {
    margin: 0 4px;
    font-size: 12px;
    font-weight: 400;
  }

  .button {
    min-width: 78px;
  }
</style>
