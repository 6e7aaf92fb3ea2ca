<!-- The view's list, and beside it the change or the file that is chosen there. -->
<script lang="ts">
  import { navigation } from "../state/navigation.svelte";
  import { reviewer } from "../state/reviewer.svelte";
  import ChangeList from "./changes/ChangeList.svelte";
  import Splitter from "./common/Splitter.svelte";
  import FilePane from "./diff/FilePane.svelte";
  import BroughtHeading from "./files/BroughtHeading.svelte";
  import FileList from "./files/FileList.svelte";
  import MatchList from "./files/MatchList.svelte";
  import RestoreList from "./restore/RestoreList.svelte";
  import ReviewPane from "./review/ReviewPane.svelte";
  import Timeline from "./timeline/Timeline.svelte";
</script>

<div class="panes">
  <section aria-label="List">
    {#if navigation.view === "brought" && navigation.brought}<BroughtHeading brought={navigation.brought} />{/if}
    {#key navigation.view}
      {#if navigation.view === "timeline"}<ChangeList />{:else if navigation.listsFiles}
        <FileList />
      {:else if navigation.view === "inside"}
        <MatchList />
      {:else if navigation.view === "restores"}
        <RestoreList />
      {:else}
        <Timeline />
      {/if}
    {/key}
  </section>
  {#if navigation.view === "timeline" && !reviewer.mark}<ReviewPane />{:else}<FilePane />{/if}
  <Splitter pane="list" label="Width of the list" />
</div>

<style>
  .panes {
    position: relative;
    display: grid;
    flex: 1;
    grid-template: minmax(0, 1fr) / var(--list-width) minmax(0, 1fr);
    min-height: 0;
  }

  section {
    display: flex;
    flex-direction: column;
    border-right: 1px solid var(--line);
  }

  /* An empty list has nothing to show beside it, so its notice takes the whole width. */
  .panes:has(> section:first-child :global(.notice:not(.isLoading))):not(:has(:global(#restore))) {
    grid-template-columns: 100% 0;

    & > :global(:not(:first-child)) {
      display: none;
    }

    & > section {
      border: 0;
    }
  }
</style>
