<!-- Stands above the snapshots that were taken under one prompt. -->
<script lang="ts">
  import MessageSquare from "@lucide/svelte/icons/message-square";

  import { visible } from "../../lib/format";
  import type { TimelineRow } from "../../lib/wire";

  import Marked from "../common/Marked.svelte";

  const { snapshot }: { snapshot: TimelineRow } = $props();
  const text = $derived(visible(snapshot.label ?? "A prompt"));
</script>

<div class="prompt">
  <span class="muted sign"><MessageSquare size={14} /></span>
  <span class="clip text" title={text}><Marked {text} /></span>
</div>

<style>
  .prompt {
    display: flex;
    align-items: center;
    gap: 7px;
    height: 32px;
    margin: 6px 8px 0;
    padding: 0 4px 0 9px;
    border-radius: 7px 7px 7px 0;
    background: var(--panel);
    box-shadow: inset 0 0 0 1px var(--line);
  }

  .sign {
    display: flex;
  }

  .text {
    flex: 1;
    font-weight: 560;
  }
</style>
