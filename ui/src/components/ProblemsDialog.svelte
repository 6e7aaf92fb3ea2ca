<!-- Lists what was skipped, unreadable or unwatched. -->
<script lang="ts">
  import { count, visible } from "../lib/format";
  import { library } from "../state/library.svelte";
  import { navigation } from "../state/navigation.svelte";
  import { repair } from "../state/repair.svelte";
  import Modal from "./common/Modal.svelte";
  import VirtualList from "./common/VirtualList.svelte";

  const problems = $derived(library.overview?.problems ?? []);
</script>

<Modal
  bind:open={() => navigation.isOpen("problems"), (open) => navigation.setOpen("problems", open)}
  title={problems.length > 0 ? count(problems.length, "problem") : "No problems"}
  description="Backtrail could not fully read or watch these. All the rest is on the timeline, and nothing was changed."
>
  <VirtualList label="Problems" items={problems} rowHeight={68}>
    {#snippet row({ path, message })}
      <div class="problem selectable" title="{path}: {message}">
        <div class="clip cut-start path"><bdi>{library.place(path)}</bdi></div>
        <p class="muted">{visible(message)}</p>
      </div>
    {/snippet}
  </VirtualList>
  {#snippet footer()}
    {#if library.ownDamage}<button class="button" onclick={repair.start}>Repair</button>{/if}
    <button class="button" disabled={library.isSearching} onclick={library.searchAgain}>Check again</button>
    <button class="button primary" onclick={() => (navigation.dialog = null)}>Done</button>
  {/snippet}
</Modal>

<style>
  .problem {
    min-width: 0;
  }

  .path {
    font-weight: 500;
  }

  p {
    max-height: 2.9em;
    overflow: hidden;
    font-size: 12px;
  }
</style>
