<!-- One change on the timeline, or one step beneath its prompt. -->
<script lang="ts" module>
  /** An undo adds a row, which moves another row's Undo under the pointer. A slow double click must not hit that. */
  const DOUBLE_CLICK = { milliseconds: 2000, pixels: 4 };
  let lastClick: MouseEvent | undefined;

  function isRepeated(click: MouseEvent): boolean {
    const last = lastClick;
    lastClick = click;
    return (
      last !== undefined &&
      click.timeStamp - last.timeStamp < DOUBLE_CLICK.milliseconds &&
      Math.hypot(click.clientX - last.clientX, click.clientY - last.clientY) < DOUBLE_CLICK.pixels
    );
  }
</script>

<script lang="ts">
  import Flag from "@lucide/svelte/icons/flag";
  import StickyNote from "@lucide/svelte/icons/sticky-note";

  import { canUndo, damageOf, isIdle, isMark } from "../../lib/changes";
  import { clock, count, moment, visible, within } from "../../lib/format";
  import { hasMatch } from "../../lib/matches";
  import type { Change } from "../../lib/wire";
  import { undoChange } from "../../state/actions";
  import { damage } from "../../state/damage.svelte";
  import { library } from "../../state/library.svelte";
  import { restorer } from "../../state/restorer.svelte";
  import { reviewer } from "../../state/reviewer.svelte";
  import { timeline } from "../../state/timeline.svelte";
  import Marked from "../common/Marked.svelte";
  import Amount from "./Amount.svelte";
  import Who from "./Who.svelte";

  const { change, steps = [], isStep = false }: { change: Change; steps?: Change[]; isStep?: boolean } = $props();
  const title = $derived(visible(change.title));
  const isOpen = $derived(reviewer.id === change.id);
  const isExpanded = $derived(isOpen || timeline.terms.length > 0 || steps.some(({ id }) => id === reviewer.id));
  const details = $derived(
    [
      clock(change.started),
      !timeline.project && library.projectName(change.project),
      steps.length > 0 && timeline.terms.length === 0 && count(steps.length, "step"),
    ]
      .filter(Boolean)
      .join(" · "),
  );
  /** The path that the search found it by, if its title does not show the match. */
  const found = $derived.by(() => {
    const unseen = timeline.terms.filter((term) => !hasMatch(`${title} ${details}`, [term]));
    return change.files.map(({ path }) => within(change.project, path)).find((name) => hasMatch(name, unseen));
  });

  function undo(event: MouseEvent): void {
    event.stopPropagation();
    if (isRepeated(event)) return;
    reviewer.open(change);
    undoChange(change);
  }
</script>

{#snippet undoButton()}
  {#if canUndo(change)}
    <button class="button small" tabindex="-1" aria-label="Undo {title}" disabled={restorer.isBusy} onclick={undo}>
      Undo
    </button>
  {/if}
{/snippet}

<!-- svelte-ignore a11y_click_events_have_key_events, a11y_interactive_supports_focus (the list has the focus and the keys) -->
<div
  class={[
    isStep ? "step" : "change",
    { isDamage: damageOf(change) + damage.spoiledBy(change) > 0, isQuiet: change.undone || (isStep && isIdle(change)) },
  ]}
  id={change.id}
  role="treeitem"
  aria-level={isStep ? 2 : 1}
  aria-expanded={steps.length > 0 ? isExpanded : undefined}
  aria-selected={isOpen}
  title="{title}&#10;{moment(change.started, true)}"
  onclick={() => reviewer.open(change)}
>
  <div class={["title", { command: change.kind === "command", clip: isStep }]}><Marked text={title} /></div>
  {#if isStep}
    {#if isIdle(change) && change.outcome === "refused"}<span class="tag">Refused</span>{/if}
    <Amount {change} />
    {@render undoButton()}
  {:else}
    <div class="detail">
      {#if change.kind === "checkpoint"}
        <b class="kind"><Flag size={12} />Checkpoint</b>
      {:else if change.kind === "note"}
        <b class="kind"><StickyNote size={12} />Note</b>
      {:else}
        <Who agent={change.agent} />
      {/if}
      <span class="clip muted figures"><Marked text={details} /></span>
      {#if !isMark(change)}<Amount {change} {steps} />{/if}
      {#if change.kind !== "prompt" && change.kind !== "other"}{@render undoButton()}{/if}
    </div>
    {#if found}<div class="clip cut-start muted found"><bdi><Marked text={found} /></bdi></div>{/if}
  {/if}
</div>

<style>
  .change {
    margin: 1px 8px;
    padding: 8px 8px 6px 10px;
    border-radius: 8px;
  }

  .step {
    display: flex;
    align-items: center;
    gap: 8px;
    height: 30px;
    margin-top: 1px;
    padding: 0 4px 0 8px;
    border-radius: 6px;
  }

  .change:hover,
  .step:hover {
    background: var(--hover);
  }

  .step.isDamage {
    background: var(--removed-line);
    color: var(--removed);
  }

  .change[aria-selected="true"],
  .step[aria-selected="true"] {
    background: var(--accent-wash);
    box-shadow: var(--focus-ring, none);
  }

  .change .title {
    display: -webkit-box;
    overflow: hidden;
    font-weight: 600;
    line-height: 18px;
    overflow-wrap: anywhere;
    -webkit-box-orient: vertical;
    -webkit-line-clamp: 2;
    line-clamp: 2;
  }

  .title.command {
    font-size: 12px;
    font-weight: 450;
  }

  .step.isDamage :global(.gone) {
    padding: 0;
    background: none;
  }

  .isQuiet .title {
    color: var(--muted);
  }

  .detail,
  .kind {
    display: flex;
    align-items: center;
    gap: 6px;
    height: 22px;
    font-size: 12px;
  }

  .kind {
    flex: none;
    gap: 4px;
    color: var(--accent-text);
    font-weight: 600;
  }

  .found {
    font-size: 12px;
  }

  .button.small {
    height: 22px;
    padding: 0 7px;
    color: var(--text);
  }

  /* The command matters more than its size, which the review has. */
  @media (max-width: 1100px) {
    .step :global(:is(.plus, .minus, .gone, .muted)) {
      display: none;
    }
  }
</style>
