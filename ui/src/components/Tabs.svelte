<!-- The tabs of the page on show: the ways to search, to list lost files, or to look at the sources. -->
<script lang="ts">
  import { number } from "../lib/format";
  import { library } from "../state/library.svelte";
  import { navigation, PAGES, type View } from "../state/navigation.svelte";
  import { restorer } from "../state/restorer.svelte";
  import { timeline } from "../state/timeline.svelte";

  const tabs = $derived(Object.entries(PAGES[navigation.page].tabs) as [View, string][]);
  const tallies: Partial<Record<View, number>> = $derived({
    stores: library.overview?.stores.length,
    snapshots: library.total,
    pinned: library.overview?.pinned,
    restores: restorer.log?.length,
  });
</script>

{#if tabs.length > 1 && navigation.view !== "brought" && (navigation.view !== "timeline" || timeline.filter.search)}
  <div class="tabs" role="group" aria-label="Show">
    {#each tabs as [view, label] (view)}
      <button id="view-{view}" aria-pressed={view === navigation.view} onclick={() => navigation.show(view)}>
        {label}
        {#if tallies[view]}<span class="figures">{number(tallies[view])}</span>{/if}
      </button>
    {/each}
  </div>
{/if}

<style>
  .tabs {
    display: flex;
    flex: none;
    gap: 4px;
    padding: 0 10px;
    box-shadow: inset 0 -1px var(--line);
  }

  button {
    height: 36px;
    padding: 0 8px;
    outline-offset: -2px;
    color: var(--muted);
    font-weight: 500;
  }

  button:hover {
    color: var(--text);
  }

  [aria-pressed="true"] {
    box-shadow: inset 0 -2px var(--accent);
    color: var(--text);
  }

  span {
    margin-left: 2px;
    color: var(--muted);
    font-size: 12px;
    font-weight: 400;
  }
</style>
