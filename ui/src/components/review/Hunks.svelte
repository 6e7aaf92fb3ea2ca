<!-- A file's hunks, before and after, each with a tick. A file that came or went is shown as plain text. -->
<script lang="ts" module>
  export const FEWEST_LETTERS_TO_SPLIT = 84;
</script>

<script lang="ts">
  import { type Section, sectionsOf } from "../../lib/changes";
  import { count } from "../../lib/format";
  import { layOut, marksIn, type Piece, type Side } from "../../lib/rows";
  import type { Colours } from "../../lib/syntax";
  import type { FileDiff, ReviewedFile } from "../../lib/wire";
  import { reviewer } from "../../state/reviewer.svelte";
  import Tick from "../common/Tick.svelte";
  import CodeRow from "../diff/CodeRow.svelte";

  const ROWS_AT_FIRST = 120;
  const MORE_ROWS = 600;

  const { file, diff, letters }: { file: ReviewedFile; diff: FileDiff; letters: number } = $props();
  let mostRows = $state(ROWS_AT_FIRST);
  const colours = $state<Record<Side, Colours | undefined>>({ left: undefined, right: undefined });

  const lone = $derived(diff.old.text === null ? diff.new.text : diff.new.text === null ? diff.old.text : null);
  const texts = $derived({ left: lone ?? diff.old.text ?? "", right: lone ?? diff.new.text ?? "" });
  const isSplit = $derived(lone === null && letters >= FEWEST_LETTERS_TO_SPLIT);
  const gutter = $derived(
    4 + Math.max(2, ...Object.values(texts).map((text) => String(text.split("\n").length).length)),
  );
  const width = $derived(Math.max(8, Math.floor(letters / (isSplit ? 2 : 1)) - gutter - (lone === null ? 1 : 5)));
  const sections: Section[] = $derived(
    lone === null
      ? sectionsOf(diff, isSplit, width)
      : [{ hunk: 0, lines: "", rows: layOut({ ...texts, hunks: [], isSplit, width, isFolded: () => false }) }],
  );
  const shown = $derived.by(() => {
    let left = mostRows;
    const cut = sections.map((section) => ({
      ...section,
      rows: section.rows.slice(0, Math.max(0, (left -= section.rows.length) + section.rows.length)),
    }));
    return { sections: cut.filter(({ rows }) => rows.length > 0), hidden: -left };
  });
  const hasTicks = $derived(
    lone === null &&
      sections.length > 1 &&
      file.change === "modified" &&
      reviewer.canTick(file) &&
      !diff.old.is_link &&
      !diff.new.is_link,
  );

  $effect(() => {
    const job = new AbortController();
    const name = diff.name;
    for (const side of lone === null ? (["left", "right"] as const) : (["right"] as const)) {
      const text = texts[side];
      colours[side] = undefined;
      void import("../../lib/syntax")
        .then(({ colour }) => colour(name, text, job.signal))
        .then((found) => job.signal.aborted || (colours[side] = found));
    }
    return () => job.abort();
  });

  function tintOf({ hunk, side }: Piece): "removed" | "added" | undefined {
    return hunk === undefined ? undefined : side === "left" ? "removed" : "added";
  }
</script>

{#each shown.sections as { hunk, lines, rows }, position (hunk)}
  {const isTicked = $derived(reviewer.isHunkTicked(file, hunk))}
  {#if reviewer.undoneHunks.get(file.path)?.includes(hunk)}
    <div class="hunk muted">{lines} · undone</div>
  {:else if hasTicks}
    <label class="hunk muted">
      <Tick label="Undo {lines.toLowerCase()}" value={isTicked} ontick={() => reviewer.toggleHunk(file, diff, hunk)} />
      {lines} · {isTicked ? "will be undone" : "will be kept"}
    </label>
  {:else if position > 0}
    <div class="hunk muted">{lines}</div>
  {/if}
  <div class={["lines", { isKept: !isTicked && reviewer.canTick(file) }]} style:--gutter="{gutter}ch">
    {#each isSplit ? [0, 1] : [0] as column (column)}
      <div class="column" role="group" aria-label={isSplit ? ["Before", "After"][column] : undefined}>
        {#each rows as row, index (index)}
          {const piece = $derived(row.pieces[column])}
          {#if piece}
            <CodeRow
              {piece}
              text={texts[piece.side]}
              marks={marksIn(piece, texts[piece.side], diff.hunks)}
              colours={colours[piece.side]}
              tint={tintOf(piece)}
              isCurrent={false}
            />
          {:else}
            <div class="gap"></div>
          {/if}
        {/each}
      </div>
    {/each}
  </div>
{/each}
{#if shown.hidden > 0}
  <button class="hunk link" onclick={() => (mostRows += MORE_ROWS)}>
    Show more ({count(shown.hidden, "line")} left)
  </button>
{/if}

<style>
  .hunk {
    display: flex;
    align-items: center;
    gap: 8px;
    width: 100%;
    height: 28px;
    padding: 0 12px;
    border-top: 1px solid var(--line);
    border-radius: 0;
    outline-offset: -2px;
    background: var(--accent-faint);
    font-size: 12px;
  }

  .lines {
    --row-height: 21px;
    display: flex;
    font: 12px / var(--row-height) var(--mono);
    font-variant-ligatures: none;
    tab-size: 4;
    text-rendering: geometricPrecision;
  }

  .isKept {
    opacity: 0.55;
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

  .gap {
    height: var(--row-height);
    background: var(--panel);
  }
</style>
