<!-- The heading above the history of the files that the user dropped or opened. -->
<script lang="ts">
  import History from "@lucide/svelte/icons/history";
  import X from "@lucide/svelte/icons/x";

  import { baseName, count } from "../../lib/format";
  import type { Lookup } from "../../lib/wire";
  import { library } from "../../state/library.svelte";
  import { navigation } from "../../state/navigation.svelte";
  import { restorer } from "../../state/restorer.svelte";

  const { brought }: { brought: Lookup[] } = $props();
  const names = (of: Lookup[]): string => of.map(({ path }) => baseName(path)).join(", ");
  const known = $derived(brought.filter((lookup) => lookup.has_history));
  const unknown = $derived(brought.filter((lookup) => !lookup.has_history));
</script>

<header>
  <h2 class="clip" title={brought.map(({ path }) => library.place(path)).join("\n")}>
    {brought.length > 2 ? count(brought.length, "item") : names(brought)}
  </h2>
  <div class="choice" role="group" aria-label="List">
    {#each ["files", "snapshots"] as const as as (as)}
      <button aria-pressed={navigation.broughtAs === as} onclick={() => navigation.showBroughtAs(as)}>
        {as === "files" ? "Versions" : "Moments"}
      </button>
    {/each}
  </div>
  <button
    class="button icon"
    aria-label="Go back to a time"
    title="Go back to a time…"
    onclick={() => (restorer.travel = { scopes: [known.map(({ path }) => path)] })}
  >
    <History size={15} />
  </button>
  <button class="button icon" aria-label="Close this history" title="Close (Esc)" onclick={() => navigation.goBack()}>
    <X size={15} />
  </button>
</header>
{#if unknown.length > 0}
  <p class="clip muted unknown" title={names(unknown)}>There is no copy of {names(unknown)}.</p>
{/if}

<style>
  header {
    display: flex;
    flex: none;
    flex-wrap: wrap;
    align-items: center;
    justify-content: space-between;
    gap: 4px 6px;
    padding: 9px 10px 9px 16px;
    border-bottom: 1px solid var(--line);
  }

  h2 {
    flex: 1 1 100px;
    font-size: 13px;
    font-weight: 620;
  }

  .unknown {
    flex: none;
    padding: 6px 16px;
    border-bottom: 1px solid var(--line);
    background: var(--panel);
    font-size: 12px;
  }

  @media (max-width: 1000px) {
    h2 {
      flex-basis: 100%;
    }
  }
</style>
