<!-- How much a change did. Damage stands out. -->
<script lang="ts">
  import TriangleAlert from "@lucide/svelte/icons/triangle-alert";
  import { untrack } from "svelte";

  import { damageOf, fileCount } from "../../lib/changes";
  import { count, number } from "../../lib/format";
  import type { Change } from "../../lib/wire";
  import { tallies } from "../../state/changes.svelte";
  import { damage } from "../../state/damage.svelte";

  const { change, steps }: { change: Change; steps?: Change[] } = $props();
  const lines = $derived(tallies.of(change));
  const files = $derived(fileCount(change));
  const deleted = $derived(damageOf(change, steps));
  const spoiled = $derived(damage.spoiledBy(change, ...(steps ?? [])));

  $effect(() => {
    const wanted = change;
    if (deleted === 0 && !wanted.undone) return untrack(() => tallies.want(wanted));
  });
</script>

<span class="amount figures">
  {#if change.undone}
    <span class="tag">Undone</span>
  {:else}
    {#if !change.complete}<span
        class="partly"
        role="img"
        aria-label="Partly saved"
        title="Some of what it did may not have been saved"
      >
        <TriangleAlert size={13} />
      </span>{/if}
    {#if deleted > 0}
      <span class="tag gone">{number(deleted)} deleted</span>
    {:else if spoiled > 0}
      <span class="tag gone">{number(spoiled)} discarded</span>
    {:else if lines?.added || lines?.removed}
      {#if lines.added}<span class="plus">+{number(lines.added)}</span>{/if}
      {#if lines.removed}<span class="minus">−{number(lines.removed)}</span>{/if}
    {:else if files > 0 && lines !== undefined}
      <span class="muted">{count(files, "file")}</span>
    {:else if files === 0 && change.refs.length > 0}
      <span class="muted">in git</span>
    {:else if files === 0 && change.kind === "prompt" && change.complete}
      <span class="muted">No changes</span>
    {/if}
  {/if}
</span>

<style>
  .amount {
    display: flex;
    flex: none;
    align-items: center;
    gap: 6px;
    margin-left: auto;
    font-size: 12px;
    white-space: nowrap;
  }

  .partly {
    display: flex;
    color: var(--warning);
  }

  .plus {
    color: var(--added);
  }

  .minus {
    color: var(--removed);
  }
</style>
