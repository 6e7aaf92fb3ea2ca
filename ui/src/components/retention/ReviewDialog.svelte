<!-- Shows what new retention limits would remove, and asks before anything is removed. -->
<script lang="ts">
  import { SvelteSet } from "svelte/reactivity";

  import { size } from "../../lib/format";
  import type { Limits } from "../../lib/wire";
  import { amount, retention } from "../../state/retention.svelte";
  import Modal from "../common/Modal.svelte";
  import DaysSlider from "./DaysSlider.svelte";
  import PruneList from "./PruneList.svelte";
  import ToolChoice from "./ToolChoice.svelte";

  const MOST_VERSIONS = 1_000_000;

  const { limits }: { limits: Limits } = $props();
  // Nothing is ticked in a new review, whatever was ticked in the last.
  const stores = new SvelteSet<string>();
  const tools = new SvelteSet<string>();

  const { plan, outlook, isApplying } = $derived(retention);
  const isCurrent = $derived(retention.isPlanCurrent && retention.isOutlookCurrent);
  const others = $derived(plan?.stores.filter((store) => !store.own && store.remove.length > 0) ?? []);
  const chosen = $derived(plan?.stores.filter((store) => store.own || stores.has(store.path)) ?? []);
  const going = $derived(chosen.reduce((sum, store) => sum + store.remove.length, 0));
  const versions = $derived(plan?.versions ?? 0);
  const bytes = $derived(chosen.reduce((sum, store) => sum + store.bytes, 0));

  function setOpen(open: boolean): void {
    if (!open) retention.cancel();
  }

  function setKeep({ valueAsNumber }: HTMLInputElement): void {
    retention.preview({ keep: Math.max(0, Math.min(MOST_VERSIONS, Math.floor(valueAsNumber || 0))) });
  }

  function apply(): void {
    const offered = outlook?.tools.filter((tool) => tool.days !== limits.days && tools.has(tool.kind)) ?? [];
    void retention.apply(
      [...stores],
      offered.map((tool) => tool.kind),
    );
  }
</script>

<Modal
  bind:open={() => true, setOpen}
  title="How long to keep history"
  description="Nothing is removed until you apply this. Another tool’s store is pruned only if you tick it, and only this once."
>
  <div class="limits">
    <DaysSlider days={limits.days} />
    <label>
      Versions of a file
      <input
        class="field"
        id="keep"
        type="number"
        min="1"
        placeholder="No limit"
        value={limits.keep || ""}
        disabled={isApplying}
        oninput={(event) => setKeep(event.currentTarget)}
      />
    </label>
  </div>
  {#if plan && plan.stores.length > 0}
    <PruneList stores={plan.stores} ticked={stores} />
  {:else}
    <p class="empty muted" role="status">
      {#if plan}No snapshot is past these limits.{:else}<span class="spinner"></span>Working out what would go…{/if}
    </p>
  {/if}
  {#each outlook?.tools ?? [] as tool (tool.kind)}
    <ToolChoice
      {tool}
      days={outlook?.limits.days ?? limits.days}
      bind:isTicked={
        () => tools.has(tool.kind), (isTicked) => (isTicked ? tools.add(tool.kind) : tools.delete(tool.kind))
      }
    />
  {/each}
  {#snippet footer()}
    <div class="total figures" role="status">
      {#if isApplying}
        <span class="spinner"></span>Removing…
      {:else}
        {going + versions > 0
          ? `Removes ${amount(going, versions)} for good, and frees ${size(bytes)}.`
          : "Removes nothing."}
        {#if others.length > 1 && others.some((store) => !stores.has(store.path))}
          <button class="link" onclick={() => others.forEach((store) => stores.add(store.path))}>Tick all</button>
        {/if}
      {/if}
    </div>
    <button class="button" disabled={isApplying} onclick={() => setOpen(false)}>Cancel</button>
    <button
      class={["button primary", { danger: going + versions > 0 }]}
      disabled={!isCurrent || isApplying}
      onclick={apply}
    >
      Apply
    </button>
  {/snippet}
</Modal>

<style>
  .limits,
  .limits label,
  .total,
  .empty {
    display: flex;
    align-items: center;
    gap: 8px;
  }

  .limits {
    flex-wrap: wrap;
    justify-content: space-between;
    padding: 0 20px 14px;
  }

  .field {
    width: 88px;
    height: 28px;
  }

  .field::-webkit-inner-spin-button {
    display: none;
  }

  .empty {
    justify-content: center;
    padding: 28px 20px;
    border-block: 1px solid var(--line);
    background: var(--panel);
  }

  .total {
    flex: 1;
  }
</style>
