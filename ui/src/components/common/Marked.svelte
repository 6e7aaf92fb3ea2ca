<!-- A name or label, with what the search matches in it marked. -->
<script lang="ts">
  import { stretches } from "../../lib/matches";
  import { timeline } from "../../state/timeline.svelte";

  const { text }: { text: string } = $props();
</script>

{#each stretches(text, timeline.terms) as stretch, position (position)}
  {#if stretch.isMatch}<mark>{stretch.text}</mark>{:else}{stretch.text}{/if}
{/each}

<style>
  mark {
    border-radius: 3px;
    background: var(--match);
    color: var(--text);
  }
</style>
