<!-- Shows the current message, with its action if it has one. -->
<script lang="ts">
  import TriangleAlert from "@lucide/svelte/icons/triangle-alert";
  import X from "@lucide/svelte/icons/x";

  import { visible } from "../../lib/format";
  import { restorer } from "../../state/restorer.svelte";
  import { toasts } from "../../state/toasts.svelte";
</script>

<div class={["place", { isUrgent: toasts.current?.isFailure }]} aria-live="polite">
  {#if toasts.current}
    {const { text, isFailure, action } = $derived(toasts.current)}
    <div class="toast" role={isFailure ? "alert" : undefined}>
      {#if isFailure}<span class="warning"><TriangleAlert size={16} /></span>{/if}
      <span class="selectable">{visible(text)}</span>
      {#if action}<button class="link" disabled={restorer.isBusy} onclick={action.run}>{action.label}</button>{/if}
      <button class="close" aria-label="Dismiss" onclick={toasts.dismiss}><X size={14} /></button>
    </div>
  {/if}
</div>

<style>
  .place {
    position: fixed;
    inset: auto 16px 54px calc(var(--sidebar-width) + 16px);
    z-index: 10;
    display: flex;
    justify-content: center;
    pointer-events: none;
  }

  /* Only a failure may cover a dialog. */
  .isUrgent {
    z-index: 40;
  }

  .toast {
    display: flex;
    align-items: center;
    gap: 14px;
    max-width: 680px;
    padding: 10px 12px 10px 16px;
    border: 1px solid rgb(255 255 255 / 0.14);
    border-radius: 9px;
    background: #232731;
    box-shadow: var(--shadow);
    color: #fff;
    pointer-events: auto;
  }

  .link {
    color: #b1c1ff;
    font-weight: 600;
  }

  .warning {
    display: flex;
    color: #e9ba54;
  }

  .close {
    display: flex;
    color: #9ca5b5;
  }
</style>
