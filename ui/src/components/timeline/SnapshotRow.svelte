<script lang="ts">
  import { clock, count, moment, visible } from "../../lib/format";
  import { SNAPSHOT_HEIGHT } from "../../lib/layout";
  import type { Snapshot } from "../../lib/wire";
  import { library } from "../../state/library.svelte";
  import { timeline } from "../../state/timeline.svelte";

  interface Props {
    index: number;
    /** Undefined while its page loads. */
    snapshot: Snapshot | undefined;
    isOpen: boolean;
    onopen: () => void;
  }

  const { index, snapshot, isOpen, onopen }: Props = $props();
</script>

{#if snapshot}
  {const { time, store, project, files } = $derived(snapshot)}
  {const title = $derived(visible(snapshot.title))}
  {const source = $derived(snapshot.tool === "pre-restore" ? "Pre-restore" : library.storeTitle(store))}
  <!-- svelte-ignore a11y_click_events_have_key_events, a11y_interactive_supports_focus (the tree has the keys and the focus) -->
  <div
    class="snapshot"
    id="snapshot-{index}"
    role="treeitem"
    aria-level={1}
    aria-posinset={index + 1}
    aria-setsize={timeline.total}
    aria-selected={isOpen}
    aria-expanded={isOpen}
    aria-label="{moment(time)}, {title}, {source}, {library.projectName(project)}, {count(files, 'file')}"
    data-store={store}
    style:height="{SNAPSHOT_HEIGHT - 4}px"
    onclick={onopen}
  >
    <time class="muted figures" datetime={time} title={moment(time, true)}>{clock(time)}</time>
    <span class="dot"></span>
    <div class="words">
      <div class="clip title" {title}>{title}</div>
      <div class="clip muted detail"><b>{source}</b> · {library.projectName(project)} · {count(files, "file")}</div>
    </div>
  </div>
{:else}
  <div class="placeholder" aria-hidden="true"></div>
{/if}

<style>
  .snapshot {
    display: flex;
    gap: 8px;
    margin: 2px 8px;
    padding: 5px 8px 0;
    border-radius: 7px;
  }

  .snapshot[aria-selected="false"]:hover {
    background: var(--hover);
  }

  time {
    flex: none;
    width: 37px;
    font-size: 12px;
    line-height: 20px;
  }

  .dot {
    margin-top: 5.5px;
  }

  [aria-selected="true"] .dot {
    box-shadow:
      0 0 0 2px var(--surface),
      0 0 0 3.5px var(--store);
  }

  .words {
    min-width: 0;
    margin-left: 1px;
  }

  .title {
    font-weight: 500;
    line-height: 20px;
  }

  [aria-selected="true"] .title {
    font-weight: 620;
  }

  .detail {
    font-size: 12px;
  }

  b {
    color: var(--store);
    font-weight: 600;
  }

  .placeholder {
    width: 55%;
    height: 28px;
    margin: 12px 0 0 77px;
    border-radius: 6px;
    background: var(--hover);
  }
</style>
