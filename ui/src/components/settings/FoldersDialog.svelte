<!-- Lists, adds and removes the folders that are searched. -->
<script lang="ts">
  import Folder from "@lucide/svelte/icons/folder";

  import { library } from "../../state/library.svelte";
  import { navigation } from "../../state/navigation.svelte";
  import Modal from "../common/Modal.svelte";
  import VirtualList from "../common/VirtualList.svelte";

  const roots = $derived(library.overview?.roots ?? []);
  const home = $derived(library.overview?.home);
</script>

<Modal
  bind:open={() => navigation.isOpen("folders"), (open) => navigation.setOpen("folders", open)}
  title="Folders to search"
  description="Backtrail looks through these to any depth. Removing one takes its history off the timeline, and deletes nothing."
>
  {#if roots.length > 0}
    <VirtualList label="Folders" items={roots} rowHeight={36}>
      {#snippet row({ path, origin })}
        <Folder size={15} />
        <span class="clip name" title={path}>{library.rootName(path)}</span>
        {#if origin === "tool"}
          <span class="muted">from the plugin’s rootDir</span>
        {:else}
          <button class="link" aria-label="Remove {library.place(path)}" onclick={() => library.removeRoot(path)}>
            Remove
          </button>
        {/if}
      {/snippet}
    </VirtualList>
  {/if}
  {#snippet footer()}
    <div class="adding">
      <button class="button" onclick={library.chooseRoots}>Choose folders</button>
      {#if roots.every((root) => root.path !== home)}
        <button class="button" onclick={library.addHome}>Look in my home folder</button>
      {/if}
    </div>
    <button class="button" disabled={library.isSearching} onclick={library.searchAgain}>Search again</button>
    <button class="button primary" onclick={() => (navigation.dialog = null)}>Done</button>
  {/snippet}
</Modal>

<style>
  .name,
  .adding {
    flex: 1;
  }

  .adding {
    display: flex;
    gap: 8px;
  }
</style>
