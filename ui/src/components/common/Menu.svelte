<!-- A button that opens a drop-down menu. -->
<script lang="ts">
  import ChevronDown from "@lucide/svelte/icons/chevron-down";
  import { DropdownMenu } from "bits-ui";
  import type { Snippet } from "svelte";

  import MenuItems, { type MenuItem } from "./MenuItems.svelte";

  interface Props {
    /** The trigger's name for a screen reader. */
    label: string;
    class?: string;
    align?: "start" | "end";
    disabled?: boolean;
    items: MenuItem[];
    children: Snippet;
  }

  const { label, class: className = "button", align = "end", disabled = false, items, children }: Props = $props();
  /** The items as they were when the menu opened, so that none moves from under the pointer. */
  let shown = $state.raw<MenuItem[]>([]);
  let open = $state(false);
</script>

<DropdownMenu.Root bind:open onOpenChange={(isOpen) => isOpen && (shown = items)}>
  <DropdownMenu.Trigger class={className} aria-label={label} {disabled}>
    {@render children()}
    <ChevronDown size={14} />
  </DropdownMenu.Trigger>
  <DropdownMenu.Portal>
    <DropdownMenu.Content
      class="menu"
      {align}
      sideOffset={5}
      collisionPadding={10}
      preventScroll={false}
      onkeydown={(event) => event.key === "Tab" && (open = false)}
    >
      <MenuItems items={shown} />
    </DropdownMenu.Content>
  </DropdownMenu.Portal>
</DropdownMenu.Root>
