<script lang="ts" module>
  /** Until the user chooses, the layout follows the room there is. */
  let chosenLayout = $state<"split" | "unified">();
</script>

<script lang="ts">
  import ChevronDown from "@lucide/svelte/icons/chevron-down";
  import ChevronUp from "@lucide/svelte/icons/chevron-up";
  import Columns2 from "@lucide/svelte/icons/columns-2";
  import Info from "@lucide/svelte/icons/info";
  import Rows2 from "@lucide/svelte/icons/rows-2";

  import { number, sentence } from "../../lib/format";
  import { isForThePage } from "../../lib/keys";
  import type { FileDiff } from "../../lib/wire";
  import Code from "./Code.svelte";
  import SideAlone from "./SideAlone.svelte";
  import SidePicker from "./SidePicker.svelte";
  import VersionStrip from "./VersionStrip.svelte";

  const NARROWEST_SPLIT = 620;

  const { diff }: { diff: FileDiff } = $props();

  let width = $state(800);
  let code = $state<Code>();
  let changes = $state(0);
  let current = $state(0);

  const layout = $derived(chosenLayout ?? (width < NARROWEST_SPLIT ? "unified" : "split"));
  const bothAreText = $derived(diff.old.text !== null && diff.new.text !== null);
  const hasChanges = $derived(bothAreText && changes > 0);
  const notes = $derived(
    [
      diff.status === "identical" && diff.old.state === "present" && "Identical, byte for byte.",
      diff.status === "binary" &&
        !(diff.old.picture && diff.new.picture) &&
        "These differ, and are not text that can be compared by line.",
      diff.status === "too_large" && "These differ, and are too large to compare by line. Restoring works as usual.",
      diff.status === "mode_only" && "The contents are identical.",
      ...diff.notes,
      diff.save_as_only && `${sentence(diff.save_as_only)} It can only be saved somewhere else.`,
    ].filter(Boolean),
  );

  function onkeydown(event: KeyboardEvent): void {
    if (!isForThePage(event) || event.ctrlKey || event.metaKey) return;
    if (event.key === "n" || event.key === "p") code?.step(event.key === "n" ? 1 : -1);
  }
</script>

<svelte:window {onkeydown} />

<div class="tools" bind:clientWidth={width}>
  <VersionStrip {diff} />
  <div class="group" role="group" aria-label="Changes">
    {#if hasChanges}
      <span class="muted figures position" aria-live="polite">{number(current + 1)} of {number(changes)}</span>
    {/if}
    <button
      class="button icon"
      aria-label="Previous change"
      title="Previous change (p)"
      disabled={!hasChanges}
      onclick={() => code?.step(-1)}
    >
      <ChevronUp size={16} />
    </button>
    <button
      class="button icon"
      aria-label="Next change"
      title="Next change (n)"
      disabled={!hasChanges}
      onclick={() => code?.step(1)}
    >
      <ChevronDown size={16} />
    </button>
  </div>
  <div class="group" role="group" aria-label="Layout">
    <button
      class="button icon"
      aria-label="Side by side"
      title="Side by side"
      aria-pressed={layout === "split"}
      onclick={() => (chosenLayout = "split")}
    >
      <Columns2 size={15} />
    </button>
    <button
      class="button icon"
      aria-label="Unified"
      title="Unified"
      aria-pressed={layout === "unified"}
      onclick={() => (chosenLayout = "unified")}
    >
      <Rows2 size={15} />
    </button>
  </div>
</div>
<div class="sides">
  <SidePicker side="left" pane={diff.old} />
  <SidePicker side="right" pane={diff.new} />
</div>
{#if notes.length > 0}<p class="notes selectable"><Info size={14} />{notes.join(" ")}</p>{/if}
<div class="body">
  {#if bothAreText}
    <Code
      bind:this={code}
      bind:changes
      bind:current
      name={diff.name}
      left={diff.old.text}
      right={diff.new.text}
      edits={diff.edits}
      {layout}
    />
  {:else}
    <SideAlone {diff} side="left" />
    <SideAlone {diff} side="right" />
  {/if}
</div>

<style>
  .tools {
    display: flex;
    flex: none;
    align-items: center;
    gap: 8px;
    padding: 2px 16px 6px;
  }

  .group {
    display: flex;
    flex: none;
    align-items: center;
    gap: 2px;
    padding-left: 8px;
    border-left: 1px solid var(--line);
  }

  .position {
    margin: 0 2px;
    font-size: 12px;
  }

  .sides {
    display: flex;
    flex: none;
    height: 32px;
    border-block: 1px solid var(--line);
    background: var(--panel);
  }

  .notes {
    display: flex;
    align-items: center;
    gap: 7px;
    padding: 7px 16px;
    border-bottom: 1px solid var(--line);
    background: var(--accent-faint);
    color: var(--accent-text);
    font-size: 12px;
  }

  .body {
    display: flex;
    flex: 1;
    min-height: 0;
  }
</style>
