<!-- A note is read, compared with the one before and copied, but never restored. -->
<script lang="ts">
  import FileClock from "@lucide/svelte/icons/file-clock";

  import { backend, refOf } from "../../lib/backend";
  import { moment, visible } from "../../lib/format";
  import type { Note } from "../../lib/wire";
  import { noteActions, togglePin } from "../../state/actions";
  import { library } from "../../state/library.svelte";
  import { navigation } from "../../state/navigation.svelte";
  import Notice from "../common/Notice.svelte";
  import Code from "./Code.svelte";

  const { note }: { note: Note } = $props();

  let wantsChanges = $state(false);
  const previous = $derived(wantsChanges ? note.previous : null);
</script>

<header>
  <h2 class="clip selectable">{visible(note.title)}</h2>
  <button class="button" aria-pressed={note.pinned} onclick={() => togglePin(note)}>
    {note.pinned ? "Pinned" : "Pin"}
  </button>
  {#each noteActions(note) as { label, run } (label)}<button class="button" onclick={run}>{label}</button>{/each}
</header>
<div class="about">
  <span class="clip muted selectable">
    {[moment(note.time), library.projectName(note.project), note.session && `session ${visible(note.session)}`]
      .filter(Boolean)
      .join(" · ")}
  </span>
  {#if note.previous}
    <div class="choice" role="group" aria-label="Show">
      <button aria-pressed={!wantsChanges} onclick={() => (wantsChanges = false)}>Note</button>
      <button aria-pressed={wantsChanges} onclick={() => (wantsChanges = true)}>
        Changes since {moment(note.previous.time)}
      </button>
    </div>
  {/if}
</div>
{#if note.links.length > 0}
  <div class="links" role="group" aria-label="Files that the note names">
    {#each note.links as { path, name, nearest }, index (index)}
      <button
        class="button small"
        disabled={!nearest}
        title={nearest ? "Show its history, from the version closest to this note" : "There is no copy of it"}
        onclick={() => nearest && navigation.showFile(path, nearest)}
      >
        <FileClock size={13} /><span class="clip">{visible(name)}</span>
      </button>
    {/each}
  </div>
{/if}
<div class="body">
  {#if previous}
    {#await backend.fileDiff(note.path, refOf(previous), refOf(note)) then diff}
      <Code name={diff.name} left={diff.old.text ?? ""} right={diff.new.text ?? ""} hunks={diff.hunks} isSplit />
    {:catch failure}
      <Notice title="Cannot compare the notes" isFailure>{visible(failure.message)}</Notice>
    {/await}
  {:else}
    <pre class="selectable">{note.text.split(/\r?\n/).map(visible).join("\n")}</pre>
  {/if}
</div>

<style>
  header,
  .about,
  .links {
    display: flex;
    flex: none;
    flex-wrap: wrap;
    align-items: center;
    gap: 6px 8px;
    padding: 0 16px 10px;
  }

  header {
    padding: 12px 16px 6px;
  }

  h2 {
    flex: 1 1 130px;
    font-size: 15px;
    font-weight: 620;
  }

  .about > span {
    flex: 1 1 130px;
    font-size: 12px;
  }

  .links {
    max-height: 96px;
    overflow-y: auto;
  }

  .links .button {
    max-width: 100%;
  }

  .body {
    display: flex;
    flex: 1;
    min-height: 0;
    border-top: 1px solid var(--line);
  }

  pre {
    flex: 1;
    padding: 14px 16px;
    overflow-y: auto;
    font: 12.5px/1.65 var(--mono);
    white-space: pre-wrap;
  }
</style>
