<!-- A patch's hunks, for reading before they are applied. -->
<script lang="ts">
  import { visible } from "../../lib/format";

  const { patch }: { patch: string } = $props();
  const lines = $derived(patch.replace(/\n$/, "").split(/\r?\n/));
</script>

<div class="selectable">
  {#each lines as line, index (index)}
    {#if line.startsWith("@@")}
      <p class="muted figures">Line {line.match(/\+(\d+)/)?.[1]}</p>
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
</style>
