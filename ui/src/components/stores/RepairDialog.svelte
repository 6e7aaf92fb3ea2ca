<!-- Shows that a repair is running, and then what it saved and what was lost. -->
<script lang="ts">
  import { count, moment, visible } from "../../lib/format";
  import { library } from "../../state/library.svelte";
  import { repair } from "../../state/repair.svelte";
  import Modal from "../common/Modal.svelte";
  import VirtualList from "../common/VirtualList.svelte";

  const { report } = $derived(repair);
  const close = (): null => (repair.report = null);
  const lost = $derived([
    ...(report?.lost ?? []).map(({ path, versions }) => `${count(versions, "version")} of ${library.place(path)}`),
    ...(report?.incomplete ?? []).map(
      ({ project, time, missing }) => `${count(missing, "file")} of ${library.projectName(project)}, ${moment(time)}`,
    ),
  ]);
  const [title, description] = $derived.by(() => {
    if (!report)
      return ["Repairing your history…", "Backtrail reads every saved copy. Your own files are not changed."];
    if (!report.kept)
      return ["Your history is sound", "Every saved copy was read back, so there is nothing to repair."];
    const outcome = lost.length + report.notes.length > 0 ? "What could not be saved is below." : "Nothing was lost.";
    return ["Your history is repaired", `It has ${count(report.snapshots, "snapshot")} to restore from. ${outcome}`];
  });
</script>

<Modal bind:open={() => true, close} {title} {description}>
  {#if lost.length > 0}
    <VirtualList label="What was lost" items={lost} rowHeight={28}>
      {#snippet row(words)}
        <span class="tag gone">Lost</span><span class="clip selectable" title={words}>{words}</span>
      {/snippet}
    </VirtualList>
  {/if}
  <div class="notes selectable" role="status">
    {#each report?.notes ?? [] as note, index (index)}<p>{visible(note)}</p>{/each}
    {#if report?.kept}
      <p class="muted">
        The damaged file is kept as {library.place(report.kept)}. Delete it once you have all that you need.
      </p>
    {:else if !report}
      <p class="muted"><span class="spinner"></span> A large history can take some minutes.</p>
    {/if}
  </div>
  {#snippet footer()}
    <button class="button primary" disabled={!report} onclick={close}>Done</button>
  {/snippet}
</Modal>

<style>
  .notes {
    display: grid;
    gap: 6px;
    padding: 8px 20px 12px;
    overflow-y: auto;
    overflow-wrap: anywhere;
  }
</style>
