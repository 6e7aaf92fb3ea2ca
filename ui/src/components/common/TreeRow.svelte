<!-- A top-level row of a list. The list itself has the focus and the keys, and names this row by its id. -->
<script lang="ts">
  import type { ClassValue, HTMLAttributes } from "svelte/elements";

  interface Props extends HTMLAttributes<HTMLDivElement> {
    index: number;
    total: number;
    isOpen: boolean;
    class?: ClassValue;
  }

  const { index, total, isOpen, class: classes, children, ...attributes }: Props = $props();
</script>

<div
  class={["entry", classes]}
  id="row-{index}"
  role="treeitem"
  aria-level={1}
  aria-posinset={index + 1}
  aria-setsize={total}
  aria-selected={isOpen}
  aria-expanded={isOpen}
  {...attributes}
>
  {@render children?.()}
</div>
