<!-- Text with line numbers and syntax colours: one text alone, or two with their changes marked. -->
<script lang="ts">
  import ArrowRight from "@lucide/svelte/icons/arrow-right";
  import ChevronsUpDown from "@lucide/svelte/icons/chevrons-up-down";
  import Undo2 from "@lucide/svelte/icons/undo-2";
  import { untrack } from "svelte";
  import { SvelteSet } from "svelte/reactivity";

  import { count } from "../../lib/format";
  import { isPlain } from "../../lib/keys";
  import { evenRows } from "../../lib/layout";
  import { layOut, marksIn, type Piece, rowOfHunk, type Side } from "../../lib/rows";
  import { Size } from "../../lib/size.svelte";
  import type { Colours } from "../../lib/syntax";
  import type { Hunk } from "../../lib/wire";
  import CodeRow from "./CodeRow.svelte";

  const ROW_HEIGHT = 22;
  const OVERSCAN = 200;
  const RULER = "0".repeat(100);

  interface Props {
    /** The file's name, which decides the language for syntax colours. */
    name: string;
    left: string;
    /** The right text. It is the same as the left if there is only one text. */
    right?: string;
    hunks?: Hunk[];
    isSplit?: boolean;
    isFolded?: boolean;
    /** Set for a text that was deleted or added as a whole. */
    tint?: "removed" | "added";
    /** The change that was last stepped to; -1 for none yet. */
    current?: number;
    /** A line of the left text to scroll to and mark, counted from 1. */
    line?: number;
    /** Puts back the change with this index. */
    onrestore?: (hunk: number) => void;
  }

  let {
    name,
    left,
    right = left,
    hunks = [],
    isSplit = false,
    isFolded = true,
    tint,
    current = $bindable(-1),
    line,
    onrestore,
  }: Props = $props();

  let scroller = $state<HTMLElement>();
  let scrollTop = $state(0);
  /** Where an arrow was last clicked. The arrows stay away until the pointer has left there, lest the next one land under it. */
  let clickedAt = $state.raw<MouseEvent | null>(null);
  const size = new Size();
  const ruler = new Size();
  const { width, height } = $derived(size);
  const opened = new SvelteSet<number>();
  const colours = $state<Record<Side, Colours | undefined>>({ left: undefined, right: undefined });

  // These are derived as plain values, so that reloading a diff with the same text triggers no work.
  const [fileName, leftText, rightText] = $derived([name, left, right]);
  const texts = $derived({ left: leftText, right: rightText });
  const columns = $derived(isSplit ? [0, 1] : [0]);
  /** The gutter's width in characters: room for the longest line number and the sign. */
  const gutter = $derived(
    (onrestore ? 7 - Number(isSplit) : 5) +
      Math.max(2, ...[leftText, rightText].map((text) => String(text.split("\n").length).length)),
  );
  const letters = $derived(
    ruler.width && Math.max(8, Math.floor(width / columns.length / (ruler.width / RULER.length)) - gutter - 1),
  );
  /** Where `line` starts in the left text. */
  const marked = $derived(line ? leftText.split("\n", line - 1).reduce((at, text) => at + text.length + 1, 0) : -1);
  const rows = $derived(
    letters
      ? layOut({
          ...texts,
          hunks,
          isSplit,
          width: letters,
          isFolded: (at, end) => isFolded && !opened.has(at) && !(at <= marked && marked < end),
        })
      : [],
  );
  const shown = $derived(evenRows(rows.length, ROW_HEIGHT, scrollTop - OVERSCAN, scrollTop + height + OVERSCAN));

  function colourSide(side: Side, text: string): () => void {
    const job = new AbortController();
    const language = fileName;
    colours[side] = undefined;
    void import("../../lib/syntax")
      .then(({ colour }) => colour(language, text, job.signal))
      .then((found) => job.signal.aborted || (colours[side] = found));
    return () => job.abort();
  }
  const isOneText = $derived(leftText === rightText);
  $effect.pre(() => (isOneText ? undefined : colourSide("left", leftText)));
  $effect.pre(() => colourSide("right", rightText));

  /** Where in the left text the view starts. It survives a new width or layout, and an agent's edits to the right. */
  let place = 0;
  $effect.pre(() => {
    void [fileName, leftText];
    place = 0;
    current = -1;
    opened.clear();
  });
  $effect(() => {
    const laidOut = rows;
    untrack(() => {
      if (laidOut[Math.floor(scrollTop / ROW_HEIGHT)]?.at === place && place > 0) return;
      scrollTo(
        Math.max(
          0,
          laidOut.findIndex((row) => row.at >= place),
        ) * ROW_HEIGHT,
      );
    });
  });

  const isLaidOut = $derived(rows.length > 0);
  $effect(() => {
    void leftText;
    if (isLaidOut && marked >= 0)
      untrack(() => scrollTo(rows.findIndex((row) => row.at >= marked) * ROW_HEIGHT - height / 3));
  });

  function scrollTo(position: number): void {
    if (!scroller) return;
    scroller.scrollTop = position;
    onscroll();
  }

  function onscroll(): void {
    scrollTop = scroller?.scrollTop ?? 0;
    place = rows[Math.floor(scrollTop / ROW_HEIGHT)]?.at ?? place;
  }

  export function step(by: 1 | -1): void {
    if (hunks.length === 0) return;
    current = (Math.min(Math.max(current, 0), hunks.length - 1) + by + hunks.length) % hunks.length;
    scrollTo(rowOfHunk(rows, hunks, current) * ROW_HEIGHT - height / 3);
  }

  /** Acts only on a change that is on screen, so the first press may only scroll to it. */
  export function restoreCurrent(): void {
    if (hunks.length === 0) return;
    current = Math.min(Math.max(current, 0), hunks.length - 1);
    const top = rowOfHunk(rows, hunks, current) * ROW_HEIGHT;
    if (top >= scrollTop && top < scrollTop + height) onrestore?.(current);
    else scrollTo(top - height / 3);
  }

  function hunkAt(index: number): number | undefined {
    return rows[index]?.pieces.find((piece) => piece)?.hunk;
  }

  function tintOf({ hunk, side }: Piece): Props["tint"] {
    return hunk === undefined ? tint : side === "left" ? "removed" : "added";
  }

  function onpointermove({ clientX, clientY }: PointerEvent): void {
    if (clickedAt && Math.hypot(clientX - clickedAt.clientX, clientY - clickedAt.clientY) > ROW_HEIGHT / 2)
      clickedAt = null;
  }

  function unfold(at: number): void {
    opened.add(at);
    scroller?.focus();
  }

  function onkeydown(event: KeyboardEvent): void {
    const rowsDown = isPlain(event) && { j: 2, k: -2 }[event.key];
    if (rowsDown) scrollTo(scrollTop + rowsDown * ROW_HEIGHT);
  }

  /** Rejoins the lines that were wrapped to fit. */
  function oncopy(event: ClipboardEvent): void {
    const selected = getSelection()?.getRangeAt(0).cloneContents().querySelectorAll(".row") ?? [];
    if (selected.length < 2) return;
    const lines = Array.from(
      selected,
      (row, index) => (index > 0 && !row.matches(".isContinued") ? "\n" : "") + row.textContent,
    );
    event.clipboardData?.setData("text/plain", lines.join(""));
    event.preventDefault();
  }
</script>

<!-- svelte-ignore a11y_no_noninteractive_tabindex, a11y_no_noninteractive_element_interactions (it has to be scrollable by keyboard) -->
<div
  class="code"
  role="region"
  aria-label="Contents"
  tabindex="0"
  style:--row-height="{ROW_HEIGHT}px"
  style:--gutter="{gutter}ch"
  bind:this={scroller}
  {@attach size.measure}
  {onscroll}
  {oncopy}
  {onkeydown}
  {onpointermove}
>
  <div class="ruler" aria-hidden="true" {@attach ruler.measure}>{RULER}</div>
  <div class="sheet" style:height="{rows.length * ROW_HEIGHT + 72}px">
    {#each columns as column (column)}
      <div
        class="column"
        role="group"
        aria-label={isSplit ? ["Left side", "Right side"][column] : undefined}
        style:padding-top="{(shown[0] ?? 0) * ROW_HEIGHT}px"
      >
        {#each shown as index (index)}
          {const row = $derived(rows[index])}
          {const piece = $derived(row?.pieces[column])}
          {#if piece}
            <CodeRow
              {piece}
              text={texts[piece.side]}
              marks={marksIn(piece, texts[piece.side], hunks)}
              colours={colours[isOneText ? "right" : piece.side]}
              tint={tintOf(piece)}
              isCurrent={piece.hunk === current ||
                (row?.at === marked && (piece.side === "left" || piece.hunk === undefined))}
            />
          {:else if row?.folded}
            <button class="fold" tabindex={column === 0 ? 0 : -1} onclick={() => unfold(row.at)}>
              <span class="sign"><ChevronsUpDown size={13} /></span>{count(row.folded, "unchanged line")}
            </button>
          {:else}
            <div class="gap"></div>
          {/if}
        {/each}
      </div>
    {/each}
    {#each onrestore && !clickedAt ? shown : [] as index (index)}
      {const hunk = $derived(hunkAt(index))}
      {#if hunk !== undefined && hunk !== hunkAt(index - 1)}
        <button
          class={["arrow", { isSplit }]}
          tabindex="-1"
          aria-label="Put back change {hunk + 1}"
          title="Put back just this change (r)"
          style:top="{index * ROW_HEIGHT + 1}px"
          onclick={(event) => {
            clickedAt = event;
            onrestore?.(hunk);
          }}
        >
          {#if isSplit}<ArrowRight size={13} strokeWidth={2.4} />{:else}<Undo2 size={13} strokeWidth={2.4} />{/if}
        </button>
      {/if}
    {/each}
  </div>
</div>

<style>
  .code {
    position: relative;
    flex: 1;
    min-width: 0;
    /* Room is always kept for the scrollbar, or the lines would be rewrapped when it appeared. */
    overflow: hidden scroll;
    outline-offset: -2px;
    font: 12px / var(--row-height) var(--mono);
    font-variant-ligatures: none;
    tab-size: 4;
    text-rendering: geometricPrecision;
  }

  .ruler {
    position: absolute;
    visibility: hidden;
  }

  .sheet {
    display: flex;
    min-height: 100%;
  }

  .column {
    flex: 1 1 0;
    min-width: 0;
    -webkit-user-select: text;
    user-select: text;
    cursor: text;
  }

  .column + .column {
    border-left: 1px solid var(--line);
  }

  .arrow {
    position: absolute;
    left: 2px;
    display: grid;
    place-items: center;
    width: 20px;
    height: 20px;
    border: 1px solid var(--control-line);
    border-radius: 5px;
    background: var(--raised);
    color: var(--accent-text);
  }

  .arrow.isSplit {
    left: calc(50% - 7px);
  }

  .arrow:hover {
    border-color: var(--accent);
    background: var(--accent);
    color: #fff;
  }

  .gap {
    height: var(--row-height);
    background: var(--panel);
  }

  .fold {
    display: flex;
    align-items: center;
    width: 100%;
    height: var(--row-height);
    outline-offset: -2px;
    background: var(--accent-faint);
    color: var(--muted);
    font-family: var(--sans);
    white-space: nowrap;
    -webkit-user-select: none;
    user-select: none;
  }

  .fold:hover {
    color: var(--accent-text);
  }

  .sign {
    display: flex;
    flex: none;
    justify-content: flex-end;
    width: var(--gutter);
    padding-right: 3ch;
    font-family: var(--mono);
  }
</style>
