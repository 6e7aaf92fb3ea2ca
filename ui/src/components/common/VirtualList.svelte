<!-- A scrolling list of equally tall rows, of which only those in view are drawn. -->
<script lang="ts" generics="Item">
  import type { Snippet } from "svelte";

  import { evenRows } from "../../lib/layout";
  import { Size } from "../../lib/size.svelte";

  interface Props {
    label: string;
    items: Item[];
    rowHeight: number;
    row: Snippet<[Item]>;
  }

  const { label, items, rowHeight, row }: Props = $props();
  let scrollTop = $state(0);
  const size = new Size();
  const { height } = $derived(size);
  const shown = $derived(evenRows(items.length, rowHeight, scrollTop - height, scrollTop + 2 * height));
</script>

<!-- svelte-ignore a11y_no_noninteractive_tabindex (it has to be scrollable by keyboard) -->
<div
  class="scroller"
  role="region"
  aria-label={label}
  tabindex="0"
  style:--content="{items.length * rowHeight + 14}px"
  {@attach size.measure}
  onscroll={(event) => (scrollTop = event.currentTarget.scrollTop)}
>
  <ul style:height="{items.length * rowHeight}px">
    {#each shown as index (index)}
      {const item = $derived(items[index])}
      <li
        style:top="{index * rowHeight}px"
        style:height="{rowHeight}px"
        aria-posinset={index + 1}
        aria-setsize={items.length}
      >
        {#if item}{@render row(item)}{/if}
      </li>
    {/each}
  </ul>
</div>

<style>
  .scroller {
    min-height: min(var(--content), 160px, 22vh);
    max-height: 400px;
    padding: 6px 0;
    overflow-y: auto;
    border-block: 1px solid var(--line);
    outline-offset: -2px;
    background: var(--panel);
  }

  ul {
    position: relative;
  }

  li {
    position: absolute;
    inset-inline: 20px;
    display: flex;
    align-items: center;
    gap: 10px;
  }
</style>
