<!-- The lines beneath a list's open row. Only those in view are drawn. -->
<script lang="ts" generics="Item">
  import type { Snippet } from "svelte";
  import type { HTMLAttributes } from "svelte/elements";

  import { evenRows, FILE_HEIGHT } from "../../lib/layout";

  interface Props {
    items: Item[];
    /** The part that is in view, in pixels from the first line. */
    from: number;
    to: number;
    /** The position of the chosen line, or -1. */
    chosen: number;
    onchoose: (item: Item) => void;
    height?: number;
    /** Further attributes for an item's line, such as its title. */
    attributes: (item: Item) => HTMLAttributes<HTMLDivElement>;
    children: Snippet<[Item]>;
  }

  const { items, from, to, chosen, onchoose, height = FILE_HEIGHT, attributes, children }: Props = $props();
</script>

<div role="none" style:position="relative" style:height="{items.length * height}px">
  {#each evenRows(items.length, height, from, to) as position (position)}
    {const item = $derived(items[position])}
    {#if item}
      {const { class: classes, ...others } = $derived(attributes(item))}
      <div
        class={["line", classes]}
        id="line-{position}"
        role="treeitem"
        aria-level={2}
        aria-selected={position === chosen}
        style:top="{position * height}px"
        style:height="{height}px"
        onclick={() => onchoose(item)}
        {...others}
      >
        {@render children(item)}
      </div>
    {/if}
  {/each}
</div>
