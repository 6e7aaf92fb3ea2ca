<!-- Who made a change: an agent, in its colour, or the person. -->
<script lang="ts">
  import { library } from "../../state/library.svelte";

  const { agent }: { agent: string | null } = $props();
</script>

<b style:color={agent ? library.storeColour(agent) : "var(--muted)"}>{library.agentTitle(agent)}</b>

<style>
  b {
    flex: none;
    font-weight: 600;
    white-space: nowrap;
  }
</style>
