<!-- A scrolling list of items of any height, of which only those near the view are drawn. -->
<script lang="ts" generics="Item extends { key: string }">
  import { onDestroy, type Snippet } from "svelte";
  import type { Attachment } from "svelte/attachments";

  import { lastWhere } from "../../lib/layout";
  import { Size } from "../../lib/size.svelte";

  const OVERSCAN = 400;

  interface Props {
    label: string;
    items: Item[];
    /** An item's height until it has been drawn. */
    estimate: (item: Item) => number;
    children: Snippet<[Item]>;
  }

  const { label, items, estimate, children }: Props = $props();
  let scroller: HTMLElement;
  let scrollTop = $state(0);
  let heights = $state.raw<Record<string, number>>({});
  const size = new Size();

  /** Where each item starts, and where the last one ends. */
  const tops = $derived.by(() => {
    let top = 0;
    return [0, ...items.map((item) => (top += heights[item.key] ?? estimate(item)))];
  });
  const indexAt = (position: number): number => lastWhere(items.length, (index) => (tops[index] ?? 0) <= position);
  const first = $derived(indexAt(scrollTop - OVERSCAN));
  const end = $derived(Math.min(items.length, indexAt(scrollTop + (size.height || innerHeight) + OVERSCAN) + 1));

  const observer = new ResizeObserver((entries) => {
    const measured = { ...heights };
    const top = indexAt(scrollTop);
    let grownAbove = 0;
    for (const { target, contentRect } of entries) {
      const index = Number((target as HTMLElement).dataset.index);
      const item = items[index];
      if (!item || !target.isConnected) continue;
      if (index < top) grownAbove += contentRect.height - (measured[item.key] ?? estimate(item));
      measured[item.key] = contentRect.height;
    }
    heights = measured;
    // What is being read stays where it is.
    if (grownAbove !== 0) scrollTop = scroller.scrollTop += grownAbove;
  });
  onDestroy(() => observer.disconnect());

  const measure: Attachment = (element) => {
    observer.observe(element);
    return () => observer.unobserve(element);
  };
</script>

<!-- svelte-ignore a11y_no_noninteractive_tabindex (it has to be scrollable by keyboard) -->
<div
  class="stack"
  role="region"
  aria-label={label}
  tabindex="0"
  bind:this={scroller}
  {@attach size.measure}
  onscroll={() => (scrollTop = scroller.scrollTop)}
>
  <div style:padding-top="{tops[first]}px" style:padding-bottom="{(tops.at(-1) ?? 0) - (tops[end] ?? 0) + 64}px">
    {#each items.slice(first, end) as item, position (item.key)}
      <div class="item" data-index={first + position} {@attach measure}>{@render children(item)}</div>
    {/each}
  </div>
</div>

<style>
  .stack {
    flex: 1;
    min-height: 0;
    overflow: hidden scroll;
    overflow-anchor: none;
    outline-offset: -2px;
  }

  .item {
    display: flow-root;
  }
</style>
