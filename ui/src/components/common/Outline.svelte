<!-- A virtual list in which one row is open, and shows lines of its own beneath it. -->
<script lang="ts">
  import { type Snippet, tick } from "svelte";

  import { moveFor } from "../../lib/keys";
  import { evenRows, FILE_HEIGHT, SNAPSHOT_HEIGHT as ROW_HEIGHT } from "../../lib/layout";
  import { Size } from "../../lib/size.svelte";

  const OVERSCAN = 300;

  interface Props {
    label: string;
    total: number;
    /** The open row, and the chosen line in it; -1 for none. Their elements' ids are `row-N` and `line-N`. */
    open: number;
    line: number;
    openHeight: number;
    lineHeight?: number;
    onopen: (index: number) => void | Promise<void>;
    /** Chooses that line of the open row, and says whether there is one. */
    online: (line: number) => boolean;
    onreach?: (index: number) => void;
    row: Snippet<[number]>;
    /** Draws the open row's lines. It is given the range in view, in pixels from the first line. */
    lines: Snippet<[number, number]>;
  }

  const {
    label,
    total,
    open,
    line,
    openHeight,
    lineHeight = FILE_HEIGHT,
    onopen,
    online,
    onreach,
    row,
    lines,
  }: Props = $props();
  let scroller: HTMLElement;
  let scrollTop = $state(0);
  const size = new Size();

  const extra = $derived(open < 0 ? 0 : openHeight);
  const topOf = (index: number): number => index * ROW_HEIGHT + (index > open ? extra : 0);
  /** Where a position would be if no row were open. */
  const closed = (position: number): number => position - Math.max(0, Math.min(extra, position - topOf(open)));
  const shown = $derived(
    evenRows(total, ROW_HEIGHT, closed(scrollTop - OVERSCAN), closed(scrollTop + size.height + OVERSCAN) + 1),
  );

  $effect(() => onreach?.(shown.at(-1) ?? 0));
  $effect(() => {
    if (document.activeElement === document.body) scroller.focus();
  });

  /** Where the open row was, so that the keys go on from there when it leaves the list. */
  let lastOpen = 0;
  $effect(() => {
    if (open >= 0) lastOpen = open;
  });

  function reveal(top: number, height: number): void {
    scroller.scrollTop = Math.min(top, Math.max(scrollTop, top + height + ROW_HEIGHT - size.height));
  }

  async function onkeydown(event: KeyboardEvent): Promise<void> {
    const move = moveFor(event, lastOpen, Math.floor(size.height / ROW_HEIGHT) - 1, total);
    if (!move) return;
    event.preventDefault();
    if ("step" in move && line >= 0 && online(line + move.step))
      return reveal(topOf(open) + line * lineHeight, ROW_HEIGHT + lineHeight);
    const target = "to" in move ? move.to : lastOpen + (open < 0 ? Math.min(0, move.step) : move.step);
    const index = Math.max(0, Math.min(total - 1, target));
    if (index !== open) await onopen(index);
    await tick();
    reveal(topOf(index), ROW_HEIGHT + FILE_HEIGHT);
  }
</script>

<div
  class="tree"
  role="tree"
  tabindex="0"
  aria-label={label}
  aria-activedescendant={open < 0 ? undefined : line < 0 ? `row-${open}` : `line-${line}`}
  bind:this={scroller}
  {@attach size.measure}
  onscroll={() => (scrollTop = scroller.scrollTop)}
  {onkeydown}
>
  <div class="rows" role="none" style:height="{total * ROW_HEIGHT + extra + 12}px">
    {#each shown as index (index)}
      <div class="place" role="none" style:top="{topOf(index)}px">
        {@render row(index)}
        {#if index === open}
          {const from = $derived(scrollTop - topOf(index) - ROW_HEIGHT)}
          {@render lines(from - OVERSCAN, from + size.height + OVERSCAN)}
        {/if}
      </div>
    {/each}
  </div>
</div>

<style>
  .rows {
    position: relative;
    margin-top: 4px;
  }

  .place {
    position: absolute;
    inset-inline: 0;
  }
</style>
