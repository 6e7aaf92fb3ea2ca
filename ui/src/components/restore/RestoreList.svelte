<!-- Every restore, undo and redo. The open one lists what it replaced. -->
<script lang="ts">
  import History from "@lucide/svelte/icons/history";
  import Redo2 from "@lucide/svelte/icons/redo-2";
  import Undo2 from "@lucide/svelte/icons/undo-2";
  import { untrack } from "svelte";

  import { contains, moment, visible } from "../../lib/format";
  import { hasMatch } from "../../lib/matches";
  import type { LoggedRestore } from "../../lib/wire";
  import { library } from "../../state/library.svelte";
  import { restorer } from "../../state/restorer.svelte";
  import { selection } from "../../state/selection.svelte";
  import { timeline } from "../../state/timeline.svelte";
  import Marked from "../common/Marked.svelte";
  import Notice from "../common/Notice.svelte";
  import Outline from "../common/Outline.svelte";
  import TreeRow from "../common/TreeRow.svelte";
  import NoMatch from "../NoMatch.svelte";
  import SnapshotFiles, { filesHeight } from "../timeline/SnapshotFiles.svelte";

  const WORDS = {
    restore: { verb: "Restored", icon: History },
    undo: { verb: "Undid the restore of", icon: Undo2 },
    redo: { verb: "Redid the restore of", icon: Redo2 },
  };

  const titleOf = ({ action, subject }: LoggedRestore): string => `${WORDS[action].verb} ${visible(subject)}`;

  function isWanted(restore: LoggedRestore): boolean {
    const { project, since, until } = timeline.filter;
    const time = Date.parse(restore.time);
    const words = `${titleOf(restore)} ${restore.project} ${restore.pre_restore}`;
    return (
      (!project || contains(project, restore.project)) &&
      !(time < Date.parse(since ?? "") || time >= Date.parse(until ?? "")) &&
      timeline.terms.every((term) => hasMatch(words, [term]))
    );
  }

  const listed = $derived(restorer.log?.filter(isWanted) ?? []);
  const open = $derived(listed.findIndex(({ number }) => number === restorer.chosen));

  $effect(() => {
    void listed;
    untrack(() => (open < 0 || !selection.snapshot) && openRow(Math.max(0, open)));
  });
  $effect(() => () => (restorer.chosen = null));

  function openRow(index: number): void {
    const restore = listed[index];
    restorer.chosen = restore?.number ?? null;
    selection.open(restore?.pre_restore ? { id: restore.pre_restore, project: restore.project } : null);
  }
</script>

{#if !restorer.log}
  <Notice title="Loading the restores…" isLoading />
{:else if restorer.log.length === 0}
  <Notice title="No restores yet" icon={History}>
    Each one is listed here with what it replaced, and can be undone.
  </Notice>
{:else if listed.length === 0}
  <NoMatch noun="restore" />
{:else}
  <Outline
    label="Restores"
    total={listed.length}
    {open}
    line={selection.fileIndex}
    openHeight={selection.snapshot ? filesHeight() : 0}
    onopen={openRow}
    online={(line) => selection.chooseFileAt(line)}
  >
    {#snippet row(index)}
      {const restore = $derived(listed[index])}
      {#if restore}
        {const Icon = $derived(WORDS[restore.action].icon)}
        {const isUndo = $derived(restore.action === "undo")}
        <TreeRow class="restore" {index} total={listed.length} isOpen={index === open} onclick={() => openRow(index)}>
          <span class="sign"><Icon size={16} /></span>
          <div class="words">
            <div class="clip title" title={titleOf(restore)}><Marked text={titleOf(restore)} /></div>
            <div class="clip muted detail figures">
              {moment(restore.time)} · <Marked text={library.projectName(restore.project)} />
            </div>
          </div>
          {#if !restore.finished}
            <span class={["tag", { doubtful: !restore.settled }]}>Interrupted</span>
          {:else if restore.settled}
            <span class="tag">{isUndo ? "Redone" : "Undone"}</span>
          {:else}
            <button
              class="button small"
              tabindex="-1"
              disabled={restorer.isBusy}
              onclick={() => restorer.reverse(restore.number)}
            >
              {isUndo ? "Redo" : "Undo"}
            </button>
          {/if}
        </TreeRow>
      {/if}
    {/snippet}
    {#snippet lines(from, to)}
      {#if selection.snapshot}<SnapshotFiles {from} {to} indent={32} />{/if}
    {/snippet}
  </Outline>
{/if}

<style>
  .tag,
  .button {
    margin-top: 6px;
  }
</style>
