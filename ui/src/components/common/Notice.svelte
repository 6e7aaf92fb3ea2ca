<!-- Fills a pane that has nothing else to show: empty, loading or failed. -->
<script lang="ts">
  import TriangleAlert from "@lucide/svelte/icons/triangle-alert";
  import type { Component, Snippet } from "svelte";

  interface Props {
    title: string;
    icon?: Component<{ size: number }>;
    isLoading?: boolean;
    isFailure?: boolean;
    children?: Snippet;
    actions?: Snippet;
  }

  const { title, icon, isLoading = false, isFailure = false, children, actions }: Props = $props();
  const Icon = $derived(isFailure ? TriangleAlert : icon);
</script>

<div class={["notice", { isLoading }]} role={isFailure ? "alert" : "status"}>
  <span class={["badge", { isFailure }]}>
    {#if Icon}<Icon size={20} />{:else}<span class="spinner"></span>{/if}
  </span>
  <h2>{title}</h2>
  {#if children}<p class="muted selectable">{@render children()}</p>{/if}
  {#if actions}<div class="actions">{@render actions()}</div>{/if}
</div>

<style>
  .notice {
    display: flex;
    flex: 1;
    flex-direction: column;
    align-items: center;
    justify-content: center;
    gap: 4px;
    height: 100%;
    min-height: 0;
    padding: 20px 24px 36px;
    text-align: center;
  }

  /* The notice appears after a delay, so that a short wait does not make it flash. */
  .isLoading {
    animation: appear 0.15s 0.25s both;
  }

  @keyframes appear {
    from {
      opacity: 0;
    }
  }

  .badge {
    display: grid;
    flex: none;
    place-items: center;
    width: 44px;
    height: 44px;
    margin-bottom: 8px;
    border-radius: 12px;
    background: var(--accent-faint);
    color: var(--accent-text);
  }

  .isFailure {
    background: var(--warning-wash);
    color: var(--warning);
  }

  h2 {
    font-size: 14px;
    font-weight: 600;
  }

  p {
    width: 100%;
    max-width: 420px;
  }

  .actions {
    display: flex;
    flex-wrap: wrap;
    justify-content: center;
    gap: 8px;
    margin-top: 12px;
  }
</style>
