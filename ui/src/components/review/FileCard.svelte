<!-- What a change did to one file: its lines, its picture or its rows, with a tick. -->
<script lang="ts">
  import ChevronRight from "@lucide/svelte/icons/chevron-right";
  import FileClock from "@lucide/svelte/icons/file-clock";
  import { untrack } from "svelte";

  import { asFailure } from "../../lib/backend";
  import { contains, sentence, visible, within } from "../../lib/format";
  import { notesOn } from "../../lib/notes";
  import type { Review, ReviewedFile } from "../../lib/wire";
  import { library } from "../../state/library.svelte";
  import { navigation } from "../../state/navigation.svelte";
  import { reviewer } from "../../state/reviewer.svelte";
  import Fidelity from "../common/Fidelity.svelte";
  import LineCounts from "../common/LineCounts.svelte";
  import Marked from "../common/Marked.svelte";
  import Tick from "../common/Tick.svelte";
  import SideAlone from "../diff/SideAlone.svelte";
  import DatabaseView from "../tables/DatabaseView.svelte";
  import ByStep from "./ByStep.svelte";
  import Hunks, { FEWEST_LETTERS_TO_SPLIT } from "./Hunks.svelte";

  interface Props {
    file: ReviewedFile;
    review: Review;
    isInFolder: boolean;
    isOpen: boolean;
    /** How many letters fit across the card. */
    letters: number;
  }

  const { file, review, isInFolder, isOpen, letters }: Props = $props();
  let failure = $state<string>();
  const path = $derived(file.path);
  const isOutside = $derived(!contains(review.change.project, path));
  const name = $derived(isOutside ? library.place(path) : visible(file.name));
  const diff = $derived(reviewer.diffs.get(path));
  const tick = $derived(reviewer.tickOf(file));
  const lines = $derived(diff ?? file.lines);
  const fate = $derived.by(() => {
    if (file.since === "undone") return "undone";
    if (file.unavailable || tick !== false) return undefined;
    if (reviewer.undoneHunks.has(path)) return "partly undone";
    return file.change === "deleted" ? "will stay deleted" : "will be kept";
  });

  $effect(() => {
    void reviewer.generation;
    const wanted = isOpen && path;
    if (wanted)
      untrack(() => reviewer.loadDiff(wanted)).then(
        () => (failure = undefined),
        (thrown) => (failure = asFailure(thrown).message),
      );
  });
</script>

<div class={["card file-card", { isInFolder }]} role="group" aria-label={name}>
  <div class="card-head">
    <Tick
      label="Undo {name}"
      value={typeof tick === "object" ? "some" : tick}
      disabled={!reviewer.canTick(file)}
      ontick={(isOn) => reviewer.tickFiles([file], isOn)}
    />
    <button class="opener" aria-expanded={isOpen} onclick={() => reviewer.opened.set(path, !isOpen)}>
      <b class="clip cut-start" title={name}><bdi><Marked text={name} /></bdi></b>
      {#if file.change === "deleted"}<span class={["tag", { gone: file.since !== "undone" }]}>Deleted</span>{/if}
      {#if file.change === "added"}<span class="tag kept">New</span>{/if}
      {#if isOutside && !isInFolder}<span class="tag doubtful">Outside the project</span>{/if}
      {#if file.from}<span class="clip muted">was {within(review.change.project, file.from)}</span>{/if}
      {#if file.change !== "deleted" && (lines?.added || lines?.removed)}<LineCounts
          of={{ ...lines, status: "modified" }}
        />{/if}
      {#if file.unavailable}<span class="tag doubtful">No copy</span>{/if}
      {#if !file.unavailable}<Fidelity of={file.grade} />{/if}
      {#if file.ownership === "uncertain"}<span
          class="tag doubtful"
          title="The command did not name this file, and you had time to change it"
        >
          May be yours
        </span>{/if}
      {#if file.ownership === "shared"}<span class="tag doubtful" title="Another command ran at the same time">
          Shared
        </span>{/if}
      {#if file.since === "changed" && !review.change.undone}<span class="tag">
          {file.change === "deleted" ? "Made anew since" : "Edited since"}
        </span>{/if}
      {#if file.since === "deleted" && !review.change.undone}<span class="tag doubtful">Deleted since</span>{/if}
      {#if fate}<span class="muted by">{fate}</span>{:else if !isInFolder}<ByStep
          files={[file]}
          {review}
          otherwise={isOpen && diff?.hunks.length && file.change === "modified" && letters >= FEWEST_LETTERS_TO_SPLIT
            ? "Before | After"
            : undefined}
        />{/if}
      <ChevronRight size={14} />
    </button>
    <button
      class="button icon"
      aria-label="History of {name}"
      title="This file’s history"
      onclick={() => navigation.showFile(file.from ?? path)}
    >
      <FileClock size={14} />
    </button>
  </div>
  {#if isOpen}
    {#if failure}
      <p class="remark selectable" role="alert">{visible(failure)}</p>
    {:else if file.unavailable}
      <p class="remark muted selectable">{sentence(file.unavailable)}</p>
    {:else if !diff || !letters}
      <div class="waiting"></div>
    {:else if diff.is_database}
      <div class="tall"><DatabaseView {diff} change={review.change.id} /></div>
    {:else}
      {const notes = $derived(file.change === "modified" ? notesOn(diff, "change") : "")}
      {#if notes}<p class="remark muted selectable">{notes}</p>{/if}
      {#if diff.old.picture || diff.new.picture}
        <div class="pictures">
          {#if diff.old.state === "present"}<SideAlone {diff} side="left" />{/if}
          {#if diff.new.state === "present"}<SideAlone {diff} side="right" />{/if}
        </div>
      {:else if [diff.old, diff.new].every(({ text, state }) => text !== null || state !== "present")}
        <Hunks {file} {diff} {letters} />
      {:else if !notes}
        <p class="remark muted">This is not text that can be shown. It is undone like any other file.</p>
      {/if}
    {/if}
  {/if}
</div>

<style>
  .isInFolder {
    margin-left: 42px;
  }

  .remark {
    padding: 8px 12px;
    border-top: 1px solid var(--line);
    font-size: 12px;
  }

  .waiting {
    height: 174px;
    border-top: 1px solid var(--line);
  }

  .tall,
  .pictures {
    display: flex;
    max-height: 380px;
    border-top: 1px solid var(--line);
  }

  .pictures {
    height: 260px;
  }
</style>
