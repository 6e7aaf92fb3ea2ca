<!-- A patch's hunks, for reading before they are applied. -->
<script lang="ts">
  import { visible } from "../../lib/format";
  import type { Colours } from "../../lib/syntax";

  interface Props {
    /** The file's name, which decides the syntax colours. */
    name: string;
    patch: string;
    /** An undo is drawn without red and green, which would be the other way round from its change. */
    isUndo?: boolean;
  }

  const { name, patch, isUndo = false }: Props = $props();
  let colours = $state<Colours>();
  const lines = $derived(patch.replace(/\n$/, "").split(/\r?\n/));
  /** Each line's code without its sign, for the parser. */
  const code = $derived(lines.map((line) => (/^[-+ ]/.test(line) ? line.slice(1) : "")));
  const starts = $derived.by(() => {
    let end = 0;
    return [0, ...code.map((line) => (end += line.length + 1))];
  });

  $effect(() => {
    const [job, file, text] = [new AbortController(), name, code.join("\n")];
    colours = undefined;
    void import("../../lib/syntax")
      .then(({ colour }) => colour(file, text, job.signal))
      .then((found) => job.signal.aborted || (colours = found));
    return () => job.abort();
  });

  function spansOf(line: string, index: number): { words: string; colour?: string }[] {
    const spans: { words: string; colour?: string }[] = [];
    const start = starts[index] ?? 0;
    let done = 0;
    const cutAt = (end: number, colour?: string): void => {
      spans.push({ words: line.slice(done, end).split("\t").map(visible).join("\t"), colour });
      done = end;
    };
    colours?.(start, start + (code[index]?.length ?? 0), (from, to, colour) => {
      cutAt(from - start + 1);
      cutAt(to - start + 1, colour);
    });
    cutAt(line.length);
    return spans;
  }
</script>

<div class={["selectable", { isUndo }]}>
  {#each lines as line, index (index)}
    {#if line.startsWith("@@")}
      {const start = $derived(Number(line.match(/\+(\d+)/)?.[1]))}
      <p class="muted figures">{start > 0 ? `Line ${start}` : "The whole file"}</p>
    {:else}
      <pre
        class={{
          plus: line.startsWith("+"),
          minus: line.startsWith("-"),
        }}>{#each spansOf(line, index) as { words, colour }, place (place)}<span
            style:color={colour && `var(--${colour})`}>{words}</span
          >{/each}</pre>
    {/if}
  {/each}
</div>

<style>
  pre,
  p {
    margin: 0;
    padding: 1px 20px;
  }

  pre {
    font: 12px/20px var(--mono);
    font-variant-ligatures: none;
    white-space: pre-wrap;
    overflow-wrap: anywhere;
    tab-size: 4;
  }

  p {
    background: var(--accent-faint);
    font-size: 11.5px;
    line-height: 20px;
  }

  .plus {
    background: var(--added-line);
  }

  .minus {
    background: var(--removed-line);
  }

  .isUndo .plus {
    background: var(--accent-wash);
  }

  .isUndo .minus {
    background: var(--hover);
    opacity: 0.7;
    text-decoration: line-through;
  }
</style>
