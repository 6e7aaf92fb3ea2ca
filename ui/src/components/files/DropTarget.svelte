<!-- The overlay that shows while files are dragged over the window. -->
<script lang="ts">
  import FileClock from "@lucide/svelte/icons/file-clock";

  import { navigation } from "../../state/navigation.svelte";
</script>

{#if navigation.isDragging}
  <div class="drop-target" role="status">
    <FileClock size={36} />
    <h2>Drop to see its history</h2>
    <p class="muted">Nothing is changed or moved.</p>
  </div>
{/if}

<style>
  .drop-target {
    position: fixed;
    inset: 10px;
    z-index: 50;
    display: flex;
    flex-direction: column;
    align-items: center;
    justify-content: center;
    border: 2px dashed var(--accent);
    border-radius: 14px;
    background: color-mix(in srgb, var(--accent-faint) 94%, transparent);
    color: var(--accent-text);
    pointer-events: none;
  }

  h2 {
    margin-top: 12px;
    font-size: 18px;
    font-weight: 620;
  }
</style>
