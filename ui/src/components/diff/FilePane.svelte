<!-- The pane beside the list, which shows the chosen file. -->
<script lang="ts">
  import CircleCheck from "@lucide/svelte/icons/circle-check";
  import FileClock from "@lucide/svelte/icons/file-clock";

  import { visible } from "../../lib/format";
  import { navigation } from "../../state/navigation.svelte";

  import { selection } from "../../state/selection.svelte";
  import { timeline } from "../../state/timeline.svelte";
  import Notice from "../common/Notice.svelte";
  import DiffView from "./DiffView.svelte";
  import FileHeader from "./FileHeader.svelte";
  import NotePane from "./NotePane.svelte";
</script>

<section
  aria-label="File"
  aria-busy={(selection.snapshot ?? selection.file) !== null && !selection.isCurrent && !selection.note}
>
  {#if selection.failure}
    <Notice title="Cannot show this version" isFailure>
      {visible(selection.failure.message)}
      {#snippet actions()}<button class="button" onclick={() => selection.reload()}>Try again</button>{/snippet}
    </Notice>
  {:else if selection.note}
    <div class="file"><NotePane note={selection.note} /></div>
  {:else if selection.diff}
    <div class={["file", { stale: !selection.isCurrent }]}>
      <!-- Drawn the other way round. In this order, Tab goes from the list straight to the contents. -->
      <DiffView diff={selection.diff} />
      <FileHeader diff={selection.diff} />
    </div>
  {:else if selection.wasRemoved}
    <Notice title="That version is gone" icon={FileClock}>
      It has just been removed from history. Choose another.
    </Notice>
  {:else if !selection.snapshot && !selection.file}
    {#if timeline.total > 0 && navigation.view === "snapshots"}
      <Notice title="Pick a moment" icon={FileClock}>Choose a snapshot to see it beside the disk.</Notice>
    {/if}
  {:else if selection.comparison && selection.files.length === 0}
    <Notice title="Nothing differs" icon={CircleCheck}>
      {selection.scope ? "These files are" : "Every file that was saved then is"} the same on disk.
    </Notice>
  {:else}
    <Notice title="Comparing with the disk…" isLoading />
  {/if}
</section>

<style>
  .file {
    display: flex;
    flex-direction: column;
    height: 100%;
  }

  /* This appears after a delay, so that a diff which loads quickly does not make it flash. */
  .stale {
    opacity: 0.45;
    transition: opacity 0s 0.2s;
  }
</style>
