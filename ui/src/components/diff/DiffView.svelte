<!-- One file's diff, with its toolbar and notes. -->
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
  import UnfoldVertical from "@lucide/svelte/icons/unfold-vertical";
  import type { Component } from "svelte";

  import { number } from "../../lib/format";
  import { isForThePage } from "../../lib/keys";
  import { loneText, notesOn } from "../../lib/notes";
  import { Size } from "../../lib/size.svelte";
  import type { FileDiff } from "../../lib/wire";
  import { hunkAction } from "../../state/actions";
  import { selection } from "../../state/selection.svelte";
  import DatabaseView from "../tables/DatabaseView.svelte";
  import Code from "./Code.svelte";
  import SideAlone from "./SideAlone.svelte";
  import SidePicker from "./SidePicker.svelte";
  import VersionStrip from "./VersionStrip.svelte";

  const NARROWEST_SPLIT = 620;

  const { diff }: { diff: FileDiff } = $props();

  const size = new Size();
  let code = $state<Code>();
  let current = $state(-1);
  let isFolded = $state(true);

  const layout = $derived(chosenLayout ?? (size.width < NARROWEST_SPLIT ? "unified" : "split"));
  const hasChanges = $derived(diff.hunks.length > 0);
  const lone = $derived(loneText(diff));
  const notes = $derived(diff.is_database ? "" : notesOn(diff));
  const onrestore = $derived(hunkAction(diff));
  const line = $derived((selection.isCurrent && selection.view?.line) || undefined);

  function onkeydown(event: KeyboardEvent): void {
    if (!isForThePage(event) || event.ctrlKey || event.metaKey) return;
    if (event.key === "n" || event.key === "p") code?.step(event.key === "n" ? 1 : -1);
    else if (event.key === "r" && !event.repeat) code?.restoreCurrent();
  }
</script>

<svelte:window {onkeydown} />

{#snippet stepper(Icon: Component<{ size: number }>, label: string, key: string, by: 1 | -1)}
  <button
    class="button icon"
    aria-label={label}
    title="{label} ({key})"
    disabled={!hasChanges}
    onclick={() => code?.step(by)}
  >
    <Icon size={16} />
  </button>
{/snippet}

{#snippet toggle(Icon: Component<{ size: number }>, label: string, isOn: boolean, onclick: () => void)}
  <button class="button icon" aria-label={label} title={label} aria-pressed={isOn} {onclick}><Icon size={15} /></button>
{/snippet}

<div class="body">
  {#if diff.is_database}
    {#key diff.path}<DatabaseView {diff} />{/key}
  {:else if diff.old.text !== null && diff.new.text !== null}
    <Code
      bind:this={code}
      bind:current
      name={diff.name}
      left={diff.old.text}
      right={diff.new.text}
      hunks={diff.hunks}
      isSplit={layout === "split"}
      {isFolded}
      {line}
      {onrestore}
    />
  {:else if lone}
    {const tint = $derived(diff.status === "added" ? "added" : undefined)}
    <Code name={diff.name} left={lone.shown.text ?? ""} {tint} {line} />
  {:else}
    <SideAlone {diff} side="left" />
    <SideAlone {diff} side="right" />
  {/if}
</div>
<div class="tools" {@attach size.measure}>
  <VersionStrip />
  {#if selection.versions.length > 1}
    <div class="choice" role="group" aria-label="Compare with">
      <button
        aria-pressed={selection.against === "disk"}
        title="Compare this version with the file on disk"
        onclick={() => selection.compareWith("disk")}
      >
        Disk
      </button>
      <button
        aria-pressed={selection.against === "previous"}
        title="Compare this version with the one before it"
        onclick={() => selection.compareWith("previous")}
      >
        Previous
      </button>
    </div>
  {/if}
  {#if !diff.is_database}
    <div class="group" role="group" aria-label="Changes">
      {#if hasChanges}
        <span class="muted figures position" aria-live="polite">
          {number(Math.min(Math.max(current, 0) + 1, diff.hunks.length))} of {number(diff.hunks.length)}
        </span>
      {/if}
      {@render stepper(ChevronUp, "Previous change", "p", -1)}
      {@render stepper(ChevronDown, "Next change", "n", 1)}
    </div>
    <div class="group" role="group" aria-label="Layout">
      {@render toggle(UnfoldVertical, "Show all lines", !isFolded, () => (isFolded = !isFolded))}
      {@render toggle(Columns2, "Side by side", layout === "split", () => (chosenLayout = "split"))}
      {@render toggle(Rows2, "Unified", layout === "unified", () => (chosenLayout = "unified"))}
    </div>
  {/if}
</div>
<div class="sides">
  <SidePicker side="left" pane={diff.old} />
  <SidePicker side="right" pane={diff.new} />
</div>
{#if notes}<p class="notes selectable"><Info size={14} />{notes}</p>{/if}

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
    order: 1;
    min-height: 0;
  }

  @media (max-width: 1100px) {
    .position {
      display: none;
    }
  }
</style>
