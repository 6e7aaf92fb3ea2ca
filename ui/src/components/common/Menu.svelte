<script lang="ts" module>
  export interface MenuItem {
    label: string;
    detail?: string;
    /** Shows that kind of store's dot. */
    store?: string;
    /** Set on every item of a menu that chooses among them. */
    isChosen?: boolean;
    run: () => void;
  }
</script>

<script lang="ts">
  import Check from "@lucide/svelte/icons/check";
  import ChevronDown from "@lucide/svelte/icons/chevron-down";
  import { DropdownMenu } from "bits-ui";
  import type { Snippet } from "svelte";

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
</script>

<DropdownMenu.Root>
  <DropdownMenu.Trigger class={className} aria-label={label} {disabled}>
    {@render children()}
    <ChevronDown size={14} />
  </DropdownMenu.Trigger>
  <DropdownMenu.Portal>
    <DropdownMenu.Content class="menu" {align} sideOffset={5} collisionPadding={10} preventScroll={false}>
      {#each items as item, position (position)}
        <DropdownMenu.Item class="menu-item" onSelect={item.run} aria-current={item.isChosen}>
          {#if item.isChosen !== undefined}<span class="mark">
              {#if item.isChosen}<Check size={14} />{/if}
            </span>{/if}
          {#if item.store}<span class="dot" data-store={item.store}></span>{/if}
          <span class={["clip figures", { whole: item.detail }]}>{item.label}</span>
          {#if item.detail}<span class="clip muted">{item.detail}</span>{/if}
        </DropdownMenu.Item>
      {/each}
    </DropdownMenu.Content>
  </DropdownMenu.Portal>
</DropdownMenu.Root>

<style>
  .mark {
    display: flex;
    flex: none;
    width: 14px;
    color: var(--accent-text);
  }

  .whole {
    flex: none;
    max-width: 300px;
  }
</style>
