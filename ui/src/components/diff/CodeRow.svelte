<!-- One row of one column: a line's number, its sign, and its text with colours and marks. -->
<script lang="ts">
  import { visible } from "../../lib/format";
  import type { Piece } from "../../lib/rows";
  import type { Colours } from "../../lib/syntax";

  interface Props {
    piece: Piece;
    /** The whole text of the piece's side. */
    text: string;
    marks: [number, number][];
    colours: Colours | undefined;
    tint: "removed" | "added" | undefined;
    isCurrent: boolean;
  }

  const { piece, text, marks, colours, tint, isCurrent }: Props = $props();

  const spans = $derived.by(() => {
    const coloured: [number, number, string][] = [];
    colours?.(piece.from, piece.to, (from, to, colour) => coloured.push([from, to, colour]));
    const edges = [piece.from, piece.to, ...marks.flat(), ...coloured.flatMap(([from, to]) => [from, to])];
    const cuts = [...new Set(edges)].filter((cut) => cut >= piece.from && cut <= piece.to).sort((a, b) => a - b);
    return cuts.slice(0, -1).map((cut, index) => {
      const holds = ([from, to]: [number, number, ...string[]]): boolean => from <= cut && cut < to;
      const words = text
        .slice(cut, cuts[index + 1])
        .split("\t")
        .map(visible)
        .join("\t");
      return { words, colour: coloured.find(holds)?.[2], isMarked: marks.some(holds) };
    });
  });
</script>

<div class={["row", tint, { isCurrent, isContinued: piece.number === undefined }]} data-number={piece.number}>
  <span class="text" role={tint && (tint === "added" ? "insertion" : "deletion")} style:margin-left="{piece.indent}ch">
    {#each spans as { words, colour, isMarked }, index (index)}<span
        class={{ isMarked }}
        style:color={colour && `var(--${colour})`}
      >
        {words}
      </span>{/each}
  </span>
</div>

<style>
  .row {
    display: flex;
    height: var(--row-height);
    overflow: hidden;
    white-space: pre;
  }

  /* The style sheet draws these, so that copying the text leaves them out. */
  .row::before {
    content: attr(data-number);
    flex: none;
    order: -2;
    width: calc(var(--gutter) - 3ch);
    color: var(--faint);
    text-align: right;
  }

  .row::after {
    content: "";
    flex: none;
    order: -1;
    width: 3ch;
    text-align: center;
  }

  .removed {
    --word: var(--removed-word);
    background: var(--removed-line);
  }

  .added {
    --word: var(--added-word);
    background: var(--added-line);
  }

  .removed:not(.isContinued)::after {
    content: "−";
    color: var(--removed);
  }

  .added:not(.isContinued)::after {
    content: "+";
    color: var(--added);
  }

  .isCurrent {
    box-shadow: inset 2px 0 var(--accent);
  }

  .isMarked {
    padding-block: 1px;
    background: var(--word);
  }
</style>
