<!-- Each agent and each project, with whether its changes are being saved. -->
<script lang="ts">
  import { count, listed, size } from "../../lib/format";
  import type { HookStatus } from "../../lib/wire";
  import { protector } from "../../state/protector.svelte";
  import Notice from "../common/Notice.svelte";
  import AgentRow from "./AgentRow.svelte";
  import ProjectRow from "./ProjectRow.svelte";
  import ProtectCard from "./ProtectCard.svelte";

  const GIB = 2 ** 30;
  const BUDGETS = [GIB / 4, GIB, 5 * GIB, 20 * GIB];

  const { safeguards, failure, hooked, recorded, isIncomplete } = $derived(protector);
  const headline = $derived.by(() => {
    if (hooked + recorded === 0) return "Nothing is protected yet.";
    if (protector.hasTrouble) return "Some of your protection needs attention.";
    return isIncomplete ? "Some of your work is not protected." : "Your agents and their projects are protected.";
  });
  let showsAbsent = $state(false);

  function isAbsent({ agent, found, installed, problem }: HookStatus): boolean {
    return !found && !installed && !problem && !safeguards?.open_agents.includes(agent);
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
  {const { agents, projects, recording, from_login, later_projects, project_budget } = $derived(safeguards)}
  {const absent = $derived(agents.filter(isAbsent))}
  <div class="page">
    <h2 id="headline">{headline}</h2>
    <p class="lead muted">
      Before each command, an agent’s hook saves the project, git’s history and whatever the command names, even while
      Backtrail is closed. Your own changes are saved while it runs.
    </p>
    {#if isIncomplete}<div class="offer"><ProtectCard /></div>{/if}

    <h3>Agents</h3>
    <div class="panel">
      {#each [...agents.filter((hook) => !isAbsent(hook)), ...(showsAbsent ? absent : [])] as hook (hook.agent)}
        <AgentRow {hook} />
      {/each}
      {#if absent.length > 0 && !showsAbsent}
        <div class="panel-row">
          <p class="words muted">Not found on this computer: {listed(absent.map(({ title }) => title))}.</p>
          <button class="link" id="absent-agents" onclick={() => (showsAbsent = true)}>Show</button>
        </div>
      {/if}
    </div>

    <h3>{projects.length > 0 ? count(projects.length, "project") : "Projects"}</h3>
    <div class="panel">
      {#each projects as project (project.path)}
        <ProjectRow {project} isRecording={recording} limit={project_budget} />
      {/each}
      <div class="panel-row">
        <p class="words muted" id="from-now-on">
          {later_projects ? "Each project that an agent works in later will be protected too." : ""}
          {#if recorded > 0}Recording {from_login ? "starts" : "does not start"} when you log in.{/if}
          {#if recorded > 0 && !from_login && !isIncomplete}
            <button class="link" disabled={protector.isBusy} onclick={() => protector.planAll()}>Turn that on…</button>
          {/if}
        </p>
        <button class="link" disabled={protector.isBusy} onclick={() => protector.protect()}>Protect a folder…</button>
      </div>
    </div>

    <h3>Ignored and large files</h3>
    <div class="panel">
      <div class="panel-row" role="group" aria-label="Budget">
        <p class="words muted">Git cannot give these back. Backtrail saves this much of them in each project.</p>
        {#each [...new Set([...BUDGETS, project_budget])].sort((a, b) => a - b) as budget (budget)}
          <button
            class={["button small", { primary: budget === project_budget }]}
            aria-pressed={budget === project_budget}
            disabled={protector.isBusy}
            onclick={() => protector.setBudget(budget)}
          >
            {size(budget)}
          </button>
        {/each}
      </div>
    </div>
  </div>
{/if}

<style>
  .offer {
    margin-top: 20px;
  }
</style>
