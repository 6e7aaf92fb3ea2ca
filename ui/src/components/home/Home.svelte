<!-- The first page: what happened in one sentence, what needs attention, and what agents did lately. -->
<script lang="ts">
  import { count, listed, number, when, visible } from "../../lib/format";
  import { lately } from "../../state/changes.svelte";
  import { damage } from "../../state/damage.svelte";
  import { library } from "../../state/library.svelte";
  import { navigation } from "../../state/navigation.svelte";
  import { protector } from "../../state/protector.svelte";
  import Amount from "../changes/Amount.svelte";
  import Who from "../changes/Who.svelte";
  import ProtectCard from "../protection/ProtectCard.svelte";
  import LossCard from "./LossCard.svelte";
  import Troubles from "./Troubles.svelte";

  // A card names its agent and project by the overview.
  const losses = $derived(library.overview ? damage.losses : []);
  const groups = $derived(lately.groups ?? []);
  const lost = $derived(damage.lostIn());
  const hasOlderLosses = $derived(
    lost > 0 && damage.allLosses?.length === 0 && !damage.dismissed.includes(`lost ${lost}`),
  );
  const problems = $derived(library.overview?.problems.length ?? 0);
  const isEmpty = $derived(library.total === 0 && groups.length === 0);
  const isLoaded = $derived(library.overview && damage.allLosses && (lately.groups || lately.failure));
  const isSearching = $derived(library.isSearching && (losses.length === 0 || library.progress?.phase === "reading"));

  const [headline, lead] = $derived.by(() => {
    const promise = "Looking never changes your files, and nothing leaves this computer.";
    if (losses.length > 0) {
      const files = losses.reduce((sum, loss) => sum + loss.files, 0);
      const projects = losses
        .map(({ project }) => library.projectName(project))
        .filter((name, index, all) => all.indexOf(name) === index);
      const place = projects.length > 2 ? count(projects.length, "project") : listed(projects);
      const what = `${count(files, "file")} in ${place} ${files === 1 ? "looks" : "look"} lost.`;
      if (library.ownDamage) return [what, "Backtrail’s own history is damaged, so not everything may come back."];
      const saved = files - losses.reduce((sum, loss) => sum + loss.without_copy, 0);
      if (saved === 0) return [what, "Backtrail has no copy from before that."];
      return [
        `${what} You can restore ${saved < files ? number(saved) : files === 1 ? "it" : "them"}.`,
        losses.some((loss) => loss.is_found)
          ? "They were found in what your agents, your editor and git left behind. Looking never changes your files."
          : "Whatever a restore replaces is saved first, so you can undo that too.",
      ];
    }
    if (lately.failure) return ["Backtrail cannot read its history.", lately.failure.message];
    if (!isLoaded || (library.isSearching && isEmpty)) return ["Looking for what your agents did…", promise];
    if (isEmpty && problems > 0)
      return ["Backtrail has found no history, and could not look everywhere.", "The problems below say what to mend."];
    if (isEmpty)
      return [
        "Backtrail found no history on this computer.",
        `It looked in the records of coding agents and editors, in git and in the Trash${library.rootNames ? `, and in ${library.rootNames}` : ""}. Turn on protection, and the next accident can be undone.`,
      ];
    const last = groups[0]?.change;
    if (!last) return ["No agent has changed your files yet.", "Your own edits and checkpoints are on the timeline."];
    return [
      `${library.agentTitle(last.agent)} last worked in ${library.projectName(last.project)} ${when(last.started)}.`,
      "If something went wrong, review that change and undo it. Your later work is kept.",
    ];
  });
</script>

<div class="page" aria-busy={!isLoaded || !(protector.safeguards || protector.failure)}>
  <h2 id="headline">{headline}</h2>
  <p class="lead muted selectable">{lead}</p>
  {#if isSearching && library.progress}
    <p class="searching muted figures" role="status">
      <span class="spinner"></span>{library.searched}, and found {count(
        library.overview?.projects.length ?? 0,
        "project",
      )} so far
    </p>
  {/if}

  {#if isEmpty && problems > 0}
    <p class="more">
      <button class="button" onclick={() => navigation.setOpen("problems", true)}>
        See {count(problems, "problem")}
      </button>
    </p>
  {/if}

  {#if losses.length > 0 || hasOlderLosses || library.ownDamage || protector.hasTrouble}
    <h3>Needs your attention</h3>
    <div class="panel">
      <Troubles />
      {#each losses as loss, index (index)}<LossCard {loss} isFirst={index === 0} />{/each}
      {#if hasOlderLosses}<LossCard {lost} isFirst={false} />{/if}
    </div>
  {/if}

  {#if isLoaded && protector.isIncomplete && !damage.dismissed.includes("protect")}
    <h3>{losses.length > 0 ? "So that it cannot happen again" : "So that every change can be undone"}</h3>
    <ProtectCard canDismiss={!isEmpty} />
  {/if}

  {#if groups.length > 0}
    <h3>What your agents did lately</h3>
    <div class="panel lately">
      {#each groups as { change, steps } (change.id)}
        <button class="recent" onclick={() => navigation.showChange(change)}>
          <span class="muted figures clip">{when(change.started, "short")}</span>
          <span class="clip project">{library.projectName(change.project)}</span>
          <Who agent={change.agent} />
          <span class={["clip title", { command: change.kind === "command" }]} title={visible(change.title)}>
            {visible(change.title)}
          </span>
          <Amount {change} {steps} />
          <span class="button small">Review</span>
        </button>
      {/each}
    </div>
    <p class="more"><button class="link" onclick={() => navigation.show("timeline")}>See the whole timeline</button></p>
  {:else if isLoaded && isEmpty && !library.isSearching}
    <p class="more muted">
      Are your projects somewhere else? <button class="link" onclick={library.chooseRoots}>Choose folders</button> to search,
      or drop a file on this window.
    </p>
  {/if}
</div>

<style>
  .searching {
    display: flex;
    align-items: center;
    gap: 8px;
    margin-top: 14px;
  }

  .lately {
    display: grid;
    grid-template-columns: max-content fit-content(130px) max-content minmax(0, 1fr) max-content max-content;
  }

  .recent {
    display: grid;
    grid-column: 1 / -1;
    grid-template-columns: subgrid;
    align-items: center;
    column-gap: clamp(10px, 1.5vw, 22px);
    height: 40px;
    padding: 0 16px;
    outline-offset: -2px;
  }

  .recent:hover {
    background: var(--hover);
  }

  .title {
    font-weight: 500;
  }

  .more {
    margin-top: 14px;
  }

  /* The prompt gets a line of its own. */
  @media (max-width: 1150px) {
    .lately {
      grid-template-columns: max-content max-content minmax(0, 1fr) max-content max-content;
    }

    .recent {
      grid-template-rows: auto auto;
      align-content: center;
      height: 54px;
      font-size: 12px;
    }

    .title {
      grid-area: 1 / 1 / 2 / 4;
      font-size: 13px;
    }

    .recent > :global(.amount) {
      grid-area: 1 / 4 / 3;
    }

    .recent > .button {
      grid-area: 1 / 5 / 3;
    }
  }
</style>
