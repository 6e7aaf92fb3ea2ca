<!-- Many files of one folder that a change deleted, or created. -->
<script lang="ts">
  import ChevronRight from "@lucide/svelte/icons/chevron-right";

  import type { Card } from "../../lib/changes";
  import { contains, count, number, visible } from "../../lib/format";
  import type { Review } from "../../lib/wire";
  import { library } from "../../state/library.svelte";
  import { reviewer } from "../../state/reviewer.svelte";
  import Tick from "../common/Tick.svelte";
  import ByStep from "./ByStep.svelte";

  const { card, review, isOpen }: { card: Extract<Card, { folder: string }>; review: Review; isOpen: boolean } =
    $props();
  const { key, folder, files } = $derived(card);
  const undoable = $derived(files.filter((file) => reviewer.canTick(file)));
  const ticked = $derived(undoable.filter((file) => reviewer.tickOf(file)).length);
  const isDeleted = $derived(files[0]?.change === "deleted");
  const isUndone = $derived(review.change.undone || files.every(({ since }) => since === "undone"));
  const isOutside = $derived(files.some(({ path }) => !contains(review.change.project, path)));
  const name = $derived(isOutside ? library.place(folder) : visible(folder));
  const uncopied = $derived(files.filter(({ unavailable }) => unavailable).length);
</script>

<div class="card folder">
  <div class="card-head">
    <Tick
      label="Undo {name}"
      value={ticked > 0 && (ticked === undoable.length || "some")}
      disabled={undoable.length === 0}
      ontick={(isOn) => reviewer.tickFiles(undoable, isOn)}
    />
    <button class="opener" aria-expanded={isOpen} onclick={() => reviewer.opened.set(key, !isOpen)}>
      <b class="clip cut-start"><bdi>{name}</bdi></b>
      <span class={["tag", !isUndone && (isDeleted ? "gone" : "kept")]}>
        {count(files.length, "file")}
        {isDeleted ? "deleted" : "created"}
      </span>
      {#if isOutside}<span class="tag doubtful">Outside the project</span>{/if}
      {#if uncopied > 0}<span class="tag doubtful">{number(uncopied)} with no copy</span>{/if}
      {#if isUndone}
        <span class="muted by">undone</span>
      {:else if ticked === 0 && undoable.length > 0}
        <span class="muted by">{isDeleted ? "will stay deleted" : "will be kept"}</span>
      {:else}
        <ByStep {files} {review} />
      {/if}
      <ChevronRight size={14} />
    </button>
  </div>
</div>
