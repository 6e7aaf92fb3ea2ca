<!-- One of the engine's sentences, in which a command stands between backticks. -->
<script lang="ts">
  import { visible } from "../../lib/format";

  const { text }: { text: string } = $props();
  const parts = $derived(/^(.*?)`(.*)`(.*)$/s.exec(text)?.slice(1).map(visible));
</script>

{#if parts}{parts[0]}<code class="command">{parts[1]}</code>{parts[2]}{:else}{visible(text)}{/if}
