<!-- The open snapshot's files, and what can be done with all of them. -->
<script lang="ts" module>
  import { FILE_HEIGHT } from "../../lib/layout";
  import { selection } from "../../state/selection.svelte";

  const ACTIONS_HEIGHT = 36;

  /** The counts for the summary lines that follow the files. */
  function notes(): { more: number; identical: number; skipped: number } {
    const { comparison, files, shownFiles } = selection;
    return {
      more: files.length - shownFiles.length,
      identical: comparison?.whole_tree && !selection.scope ? comparison.identical : 0,
      skipped: comparison?.skipped.length ?? 0,
    };
  }

  function hasActions(): boolean {
    if (selection.scope) return selection.files.length > 1;
    return Boolean(selection.comparison && (selection.comparison.files > 1 || selection.comparison.whole_tree));
  }

  export function filesHeight(): number {
    if (selection.note) return 0;
    const lines = selection.shownFiles.length + Object.values(notes()).filter(Boolean).length;
    return Math.max(1, lines) * FILE_HEIGHT + (hasActions() ? ACTIONS_HEIGHT : 0) + 6;
  }
</script>

<script lang="ts">
  import { contains, count, number, sentence, STATUSES, visible } from "../../lib/format";
  import type { ComparedFile } from "../../lib/wire";
  import { library } from "../../state/library.svelte";
  import { restorer } from "../../state/restorer.svelte";
  import { toasts } from "../../state/toasts.svelte";
  import Fidelity from "../common/Fidelity.svelte";
  import LineCounts from "../common/LineCounts.svelte";
  import Marked from "../common/Marked.svelte";
  import TreeLines from "../common/TreeLines.svelte";

  /** The part that is in view, measured from the first file. */
  const { from, to, indent }: { from: number; to: number; indent?: number } = $props();
  const { more, identical, skipped } = $derived(notes());

  function attributesOf({ name, status }: ComparedFile): Record<string, string> {
    const { words } = STATUSES[status];
    return { class: "file", "aria-label": `${visible(name)}, ${words}`, title: `${visible(name)}: ${words}` };
  }

  function explainSkipped(): void {
    const remarks = selection.comparison?.skipped
      .slice(0, 3)
      .map(({ path, reason }) => `${library.place(path)}: ${sentence(reason)}`);
    toasts.show({
      text: [...(remarks ?? []), skipped > 3 ? "A restore’s plan lists the rest." : ""].join(" "),
      isFailure: true,
    });
  }

  function restoreAll(elsewhere: boolean): void {
    const paths = selection.scope?.filter((given) => selection.files.some(({ path }) => contains(given, path)));
    if (selection.snapshot) void restorer.restore(selection.snapshot, { elsewhere, paths: paths ?? [] });
  }
</script>

<div class="files" role="group" style:margin-left={indent && `${indent}px`}>
  <TreeLines
    items={selection.shownFiles}
    {from}
    {to}
    chosen={selection.fileIndex}
    onchoose={({ path }) => selection.chooseFile(path)}
    attributes={attributesOf}
  >
    {#snippet children(file)}
      {const { letter, tone } = $derived(STATUSES[file.status])}
      <span class="letter" style:color="var(--{tone})">{letter}</span>
      <span class="clip cut-start name"><bdi><Marked text={visible(file.name)} /></bdi></span>
      <Fidelity of={file} />
      <LineCounts of={file} />
    {/snippet}
  </TreeLines>
  {#if !selection.comparison}
    <div class="line muted">{selection.failure ? "Cannot be read" : "Comparing with the disk…"}</div>
  {:else if selection.files.length + identical + skipped === 0}
    <div class="line muted">{selection.scope ? "Identical to the disk" : "No files"}</div>
  {/if}
  {#if more > 0}
    <div class="line">
      <button class="link" tabindex="-1" onclick={() => (selection.showsAllFiles = true)}>
        Show {number(more)} more
      </button>
    </div>
  {/if}
  {#if identical > 0}<div class="line muted">{count(identical, "file")} identical to the disk</div>{/if}
  {#if skipped > 0}
    <div class="line"><button class="link" onclick={explainSkipped}>{count(skipped, "path")} not compared</button></div>
  {/if}
  {#if hasActions()}
    <div class="actions" style:height="{ACTIONS_HEIGHT}px">
      <button class="button small" tabindex="-1" disabled={restorer.isBusy} onclick={() => restoreAll(false)}>
        Restore all…
      </button>
      <button class="button small" tabindex="-1" disabled={restorer.isBusy} onclick={() => restoreAll(true)}>
        Copy to a folder…
      </button>
    </div>
  {/if}
</div>

<style>
  .files {
    margin: 0 16px 0 70px;
    font-size: 12px;
  }

  .letter {
    flex: none;
    width: 11px;
    font-size: 11px;
    font-weight: 700;
    text-align: center;
  }

  .name {
    flex: 1;
    font-size: 12.5px;
  }

  .actions {
    display: flex;
    align-items: center;
    gap: 6px;
    padding-left: 9px;
  }

  @media (max-width: 1100px) {
    .files {
      margin: 0 12px 0 28px;
    }
  }
</style>
