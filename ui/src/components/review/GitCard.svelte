<!-- What a change did to git's branches, stashes and the like. They go back together, so they share one tick. -->
<script lang="ts">
  import GitBranch from "@lucide/svelte/icons/git-branch";

  import { count, visible, within } from "../../lib/format";
  import type { Change } from "../../lib/wire";
  import { reviewer } from "../../state/reviewer.svelte";
  import Tick from "../common/Tick.svelte";

  const MOST_SHOWN = 50;

  const { change }: { change: Change } = $props();
  const { refs, project, undone } = $derived(change);
  const isOfSeveral = $derived(refs.some(({ repository }) => within(project, repository) !== ".git"));
</script>

<div class="card git-card" role="group" aria-label="Git">
  <div class="card-head">
    <Tick
      label="Undo what it did in git"
      value={reviewer.areRefsTicked}
      disabled={!reviewer.hasRefs}
      ontick={(isOn) => reviewer.tickRefs(isOn)}
    />
    <div class="opener">
      <GitBranch size={14} />
      <b>Git</b>
      <span class="muted by">{undone ? "undone" : reviewer.areRefsTicked ? "" : "will be kept"}</span>
    </div>
  </div>
  <ul class="selectable">
    {#each refs.slice(0, MOST_SHOWN) as { words, repository }, index (index)}
      <li>
        {visible(words)}
        {#if isOfSeveral}<span class="muted">· {visible(within(project, repository))}</span>{/if}
      </li>
    {/each}
    {#if refs.length > MOST_SHOWN}<li class="muted">And {count(refs.length - MOST_SHOWN, "other")}.</li>{/if}
  </ul>
</div>

<style>
  ul {
    margin: 0;
    padding: 6px 12px 6px 36px;
    border-top: 1px solid var(--line);
    list-style: none;
  }

  li {
    padding: 2px 0;
    overflow-wrap: anywhere;
  }

  .card-head .opener > :global(svg) {
    margin-left: 0;
    color: var(--muted);
  }
</style>
