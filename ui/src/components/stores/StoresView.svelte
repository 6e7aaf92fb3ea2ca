<!-- Every store: whose it is, where, how large, how long it lasts, and what is wrong with it. -->
<script lang="ts">
  import Archive from "@lucide/svelte/icons/archive";
  import Plus from "@lucide/svelte/icons/plus";

  import { asFailure, backend } from "../../lib/backend";
  import { count, size } from "../../lib/format";
  import { coalesced, unlessEqual } from "../../lib/tasks";
  import type { Failure, StoreDetail } from "../../lib/wire";
  import { library } from "../../state/library.svelte";
  import { navigation } from "../../state/navigation.svelte";
  import Notice from "../common/Notice.svelte";
  import VaultCap from "../settings/VaultCap.svelte";
  import StoreRow from "./StoreRow.svelte";

  let stores = $state.raw<StoreDetail[] | null>(null);
  let failure = $state.raw<Failure | null>(null);

  const reload = coalesced(async () => {
    try {
      const loaded = await backend.stores();
      stores = unlessEqual(stores, loaded);
      failure = null;
    } catch (thrown) {
      failure = asFailure(thrown);
    }
  });

  $effect(() => {
    void library.overview;
    void reload();
  });

  const bytes = $derived(stores?.reduce((sum, store) => sum + store.bytes, 0) ?? 0);
</script>

<header>
  <h2>Sources and storage</h2>
  <span class="clip muted figures">{stores?.length ? `${count(stores.length, "store")} · ${size(bytes)}` : ""}</span>
  <button class="button" onclick={() => navigation.setOpen("folders", true)}>Folders to search…</button>
  <button class="button" disabled={library.isSearching} onclick={library.searchAgain}>Search again</button>
  <button class="button" onclick={() => library.chooseStore().then(reload)}><Plus size={14} />Add a place…</button>
</header>
<div class="limit"><span class="muted">Storage limit for Backtrail’s own copies</span><VaultCap /></div>
{#if failure}
  <Notice title="Cannot list the stores" isFailure>
    {failure.message}
    {#snippet actions()}<button class="button" onclick={reload}>Try again</button>{/snippet}
  </Notice>
{:else if !stores}
  <Notice title="Loading the stores…" isLoading />
{:else if stores.length === 0}
  <Notice title="No stores found" icon={Archive}>
    A store is where an agent or editor keeps its copies. If one of yours keeps them somewhere unusual, add that place.
  </Notice>
{:else}
  <!-- svelte-ignore a11y_no_noninteractive_tabindex (it scrolls) -->
  <div class="scroller" role="region" aria-label="Stores" tabindex="0">
    <table>
      <thead>
        <tr class="muted">
          <th>Tool and place</th>
          <th class="amount">Snapshots</th>
          <th class="amount">Size</th>
          <th class="span">Span</th>
          <th class="expiry">Expires</th>
        </tr>
      </thead>
      {#each stores as store (store.path)}<StoreRow {store} onchange={reload} />{/each}
    </table>
  </div>
{/if}

<style>
  header {
    display: flex;
    flex: none;
    align-items: center;
    gap: 8px;
    height: 52px;
    padding: 0 16px;
    border-bottom: 1px solid var(--line);
  }

  h2 {
    flex: none;
    font-size: 15px;
    font-weight: 620;
  }

  header span {
    flex: 1;
  }

  .limit {
    display: flex;
    flex: none;
    align-items: center;
    gap: 8px;
    height: 44px;
    padding: 0 16px;
    border-bottom: 1px solid var(--line);
  }

  .scroller {
    flex: 1;
    overflow-y: auto;
    outline-offset: -2px;
  }

  table {
    width: 100%;
    border-spacing: 0;
    table-layout: fixed;
  }

  th {
    position: sticky;
    top: 0;
    padding: 8px 0 8px 16px;
    border-bottom: 1px solid var(--line);
    background: var(--panel);
    font-size: 12px;
    font-weight: 600;
    text-align: left;
  }

  .amount {
    width: 80px;
    text-align: right;
  }

  .span {
    width: 17%;
    padding-left: 28px;
  }

  .expiry {
    width: 29%;
  }
</style>
