<!-- A patch's hunks, for reading before they are applied. -->
<script lang="ts">
  import { visible } from "../../lib/format";

  /** An undo is drawn without red and green, which would be the other way round from its change. */
  const { patch, isUndo = false }: { patch: string; isUndo?: boolean } = $props();
  const lines = $derived(patch.replace(/\n$/, "").split(/\r?\n/));
</script>

<div class={["selectable", { isUndo }]}>
  {#each lines as line, index (index)}
    {#if line.startsWith("@@")}
      {const start = $derived(Number(line.match(/\+(\d+)/)?.[1]))}
      <p class="muted figures">{start > 0 ? `Line ${start}` : "The whole file"}</p>
    {:else}
      <pre class={{ plus: line.startsWith("+"), minus: line.startsWith("-") }}>{line
          .split("\t")
          .map(visible)
          .join("\t")}</pre>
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
    color: var(--muted);
    text-decoration: line-through;
  }
</style>
