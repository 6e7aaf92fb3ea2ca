<!-- The items of a drop-down menu or a context menu. -->
<script lang="ts" module>
  export interface MenuItem {
    label: string;
    detail?: string;
    /** The key that does the same while no menu is open. */
    key?: string;
    /** Shows that kind of store's dot. */
    store?: string;
    /** Set on every item of a menu that chooses among them. */
    isChosen?: boolean;
    startsGroup?: boolean;
    isDanger?: boolean;
    run: () => void;
  }
</script>

<script lang="ts">
  import Check from "@lucide/svelte/icons/check";
  import { DropdownMenu } from "bits-ui";

  import StoreDot from "./StoreDot.svelte";

  const { items }: { items: MenuItem[] } = $props();

  /** The Enter that opened the menu must not, by being held, choose from it. */
  function ignoreHeldEnter(event: KeyboardEvent): void {
    if (event.repeat && event.key === "Enter") event.preventDefault();
  }
</script>

{#each items as item, position (position)}
  {#if item.startsGroup && position > 0}<DropdownMenu.Separator class="menu-separator" />{/if}
  <DropdownMenu.Item
    class={["menu-item", { danger: item.isDanger }]}
    onSelect={item.run}
    onkeydown={ignoreHeldEnter}
    aria-current={item.isChosen}
  >
    {#if item.isChosen !== undefined}<span class="mark">
        {#if item.isChosen}<Check size={14} />{/if}
      </span>{/if}
    {#if item.store}<StoreDot kind={item.store} />{/if}
    <span class={["clip figures", { whole: item.detail }]}>{item.label}</span>
    {#if item.detail}<span class="clip muted">{item.detail}</span>{/if}
    {#if item.key}<kbd>{item.key}</kbd>{/if}
  </DropdownMenu.Item>
{/each}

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

  kbd {
    margin-left: auto;
  }
</style>
