<!-- The virtual list of snapshots, grouped by day and by prompt. -->
<script lang="ts">
  import Pin from "@lucide/svelte/icons/pin";
  import { tick, untrack } from "svelte";

  import { dayHeading } from "../../lib/format";
  import { type Move, moveFor } from "../../lib/keys";
  import { DAY_HEIGHT, FILE_HEIGHT, Layout, SNAPSHOT_HEIGHT } from "../../lib/layout";
  import { Size } from "../../lib/size.svelte";
  import { Queue } from "../../lib/tasks";
  import type { Snapshot } from "../../lib/wire";
  import { library } from "../../state/library.svelte";
  import { selection } from "../../state/selection.svelte";
  import { timeline } from "../../state/timeline.svelte";
  import Notice from "../common/Notice.svelte";
  import NoMatch from "../NoMatch.svelte";
  import PromptHeading from "./PromptHeading.svelte";
  import SnapshotFiles, { filesHeight } from "./SnapshotFiles.svelte";
  import SnapshotRow from "./SnapshotRow.svelte";

  const OVERSCAN = 300;

  let scroller = $state<HTMLElement>();
  let scrollTop = $state(0);
  const size = new Size();
  const { height } = $derived(size);
  let wasSearching = true;
  /** Keyboard moves run in order, as one may wait for rows or their count. A click or a new filter drops them. */
  const moves = new Queue();
  let unfinishedMoves = $state(0);

  const selected = $derived(timeline.indexOf(selection.snapshot));
  const selectedFile = $derived(selection.fileIndex);
  const layout = $derived(
    new Layout(timeline.days ?? [], selected < 0 ? null : { index: selected, height: filesHeight() }),
  );
  const rows = $derived(layout.rows(scrollTop - OVERSCAN, scrollTop + height + OVERSCAN));
  const stuckDay = $derived(scrollTop > 0 ? layout.dayAt(scrollTop + DAY_HEIGHT) : undefined);
  const wanted = $derived([rows.snapshots[0]?.index ?? 0, rows.snapshots.at(-1)?.index ?? 0, selected]);

  $effect(() => {
    const indexes = wanted;
    untrack(() => timeline.want(indexes));
  });

  function scrollTo(position: number): void {
    if (!scroller) return;
    scroller.scrollTop = position;
    scrollTop = scroller.scrollTop;
  }

  /** The row that stays where it is on screen when rows come or go above it. */
  let anchor: { snapshot: Snapshot; offset: number } | null = null;
  function anchorAt(index: number): void {
    const snapshot = timeline.at(index);
    anchor = snapshot && scrollTop > 0 ? { snapshot, offset: layout.topOf(index) - scrollTop } : null;
  }
  $effect(() => {
    void layout;
    untrack(() => {
      const index = timeline.indexOf(anchor?.snapshot);
      if (anchor && index >= 0 && layout.topOf(index) - anchor.offset !== scrollTop)
        scrollTo(layout.topOf(index) - anchor.offset);
    });
  });

  function onscroll(): void {
    if (!scroller || scroller.scrollTop === scrollTop) return;
    scrollTop = scroller.scrollTop;
    anchorAt(layout.indexAt(scrollTop));
  }

  /** The search text at the last click. Results for it that arrive later must not change the selection. */
  let searchAtChoice: string | undefined;

  // A new filter starts at the top, with its newest snapshot open unless the open one is among the first.
  $effect(() => {
    const { search } = timeline.loadedFilter;
    untrack(() => {
      moves.drop();
      anchor = null;
      scrollTo(0);
      if (selected < 0 || (search && timeline.filter.search !== searchAtChoice) || layout.topOf(selected) > height) {
        selection.open(null);
        selection.open(timeline.suggestion ?? null, search);
      }
    });
  });

  // While the first search is still finding stores, the newest snapshot so far is the one on show.
  $effect(() => {
    const newest = timeline.suggestion;
    const isSearching = library.isSearching;
    untrack(() => {
      if (!newest || selection.isUsersChoice) return;
      if (isSearching || wasSearching || !selection.snapshot) selection.open(newest, timeline.loadedFilter.search);
    });
    wasSearching = isSearching;
  });

  // The arrow keys work from the start.
  $effect(() => {
    if (document.activeElement === document.body) scroller?.focus();
  });

  function open(index: number): void {
    const snapshot = timeline.at(index);
    if (!snapshot) return;
    anchorAt(index);
    searchAtChoice = timeline.filter.search;
    selection.isUsersChoice = true;
    selection.open(snapshot, timeline.loadedFilter.search);
  }

  function reveal(top: number, rowHeight: number): void {
    scrollTo(Math.min(top - DAY_HEIGHT, Math.max(scrollTop, top + rowHeight + SNAPSHOT_HEIGHT - height)));
  }

  async function goTo(target: number, dropped: AbortSignal): Promise<void> {
    if (target >= timeline.total) await timeline.count();
    if (dropped.aborted) return;
    const index = Math.max(0, Math.min(timeline.total - 1, target));
    if (!timeline.at(index)) {
      reveal(layout.topOf(index), SNAPSHOT_HEIGHT);
      await tick();
      await timeline.want([...wanted, index]);
      if (dropped.aborted) return;
    }
    open(index);
    await tick();
    reveal(layout.topOf(index) - layout.headingOf(index), layout.headingOf(index) + SNAPSHOT_HEIGHT + FILE_HEIGHT);
    anchorAt(index);
  }

  /** Moves through the open snapshot's files, then on to the next snapshot. */
  async function step(by: 1 | -1, dropped: AbortSignal): Promise<void> {
    if (selectedFile < 0 || selected < 0 || !selection.chooseFileAt(selectedFile + by))
      return goTo(selected < 0 ? layout.indexAt(scrollTop + DAY_HEIGHT) : selected + by, dropped);
    reveal(layout.topOf(selected) + SNAPSHOT_HEIGHT + selectedFile * FILE_HEIGHT, FILE_HEIGHT);
    anchorAt(selected);
  }

  function onkeydown(event: KeyboardEvent): void {
    const moveFrom = (row: number): Move | undefined =>
      moveFor(event, row, Math.floor(height / SNAPSHOT_HEIGHT) - 1, Infinity);
    if (!moveFrom(selected)) return;
    event.preventDefault();
    unfinishedMoves++;
    const finished = moves.add(async (dropped) => {
      const move = moveFrom(selected);
      if (move) await ("step" in move ? step(move.step, dropped) : goTo(move.to, dropped));
    });
    void finished.finally(() => unfinishedMoves--);
  }
</script>

<section aria-label="Snapshots by day">
  {#if timeline.failure}
    <Notice title="Cannot list the snapshots" isFailure>
      {timeline.failure.message}
      {#snippet actions()}<button class="button" onclick={() => timeline.reload()}>Try again</button>{/snippet}
    </Notice>
  {:else if !timeline.days || !timeline.isOfThisView}
    <Notice title="Loading the timeline…" isLoading />
  {:else if timeline.total === 0 && timeline.isFiltered}
    <NoMatch noun="snapshot" />
  {:else if timeline.total === 0 && timeline.pinned}
    <Notice title="Nothing is pinned" icon={Pin}>
      Pin a snapshot to keep it for good. It is copied into Backtrail’s vault, so it outlives the tool that took it.
    </Notice>
  {:else if timeline.total === 0}
    <Notice title="Loading the timeline…" isLoading />
  {:else}
    {#if stuckDay}<div class="day stuck" aria-hidden="true">{dayHeading(stuckDay)}</div>{/if}
    <div
      class="tree"
      id="timeline"
      aria-busy={unfinishedMoves > 0}
      role="tree"
      tabindex="0"
      aria-label="Snapshots"
      aria-activedescendant={selected < 0 ? undefined : selectedFile < 0 ? `row-${selected}` : `line-${selectedFile}`}
      bind:this={scroller}
      {@attach size.measure}
      {onscroll}
      {onkeydown}
      onclickcapture={() => moves.drop()}
    >
      <div class="rows" role="none" style:height="{layout.height + 12}px">
        {#each rows.days as { start, top } (start)}
          <div class="day" aria-hidden="true" style:top="{top}px">{dayHeading(start)}</div>
        {/each}
        {#each rows.prompts as { index, top } (index)}
          {const snapshot = $derived(timeline.at(index))}
          {#if snapshot}<div class="row" role="none" style:top="{top}px"><PromptHeading {snapshot} /></div>{/if}
        {/each}
        {#each rows.snapshots as { index, top } (index)}
          <div class={["row", { step: timeline.at(index)?.prompt }]} role="none" style:top="{top}px">
            <SnapshotRow {index} snapshot={timeline.at(index)} isOpen={index === selected} onopen={() => open(index)} />
            {#if index === selected && !selection.note}
              {const from = $derived(scrollTop - top - SNAPSHOT_HEIGHT)}
              <SnapshotFiles from={from - OVERSCAN} to={from + height + OVERSCAN} />
            {/if}
          </div>
        {/each}
      </div>
    </div>
  {/if}
</section>

<style>
  section {
    position: relative;
    display: flex;
    flex: 1;
    flex-direction: column;
    min-height: 0;
  }

  .rows {
    position: relative;
  }

  .row,
  .day {
    position: absolute;
    inset-inline: 0;
  }

  /* Ties a step to the prompt above it. */
  .step::before {
    content: "";
    position: absolute;
    inset-block: -2px 2px;
    left: 8px;
    border-left: 2px solid var(--line);
  }

  .day {
    height: 36px;
    padding: 13px 16px 0;
    color: var(--muted);
    font-size: 12px;
    font-weight: 600;
  }

  .stuck {
    top: 0;
    right: 10px;
    z-index: 1;
    background: var(--surface);
    pointer-events: none;
  }
</style>
