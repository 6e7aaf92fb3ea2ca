<!-- A SQLite database's differences: its tables, and a page of the open one's rows. -->
<script lang="ts">
  import ChevronLeft from "@lucide/svelte/icons/chevron-left";
  import ChevronRight from "@lucide/svelte/icons/chevron-right";
  import CircleCheck from "@lucide/svelte/icons/circle-check";
  import Info from "@lucide/svelte/icons/info";
  import RefreshCw from "@lucide/svelte/icons/refresh-cw";
  import Table from "@lucide/svelte/icons/table";
  import { untrack } from "svelte";
  import { SvelteSet } from "svelte/reactivity";

  import { asFailure, backend, refOf } from "../../lib/backend";
  import { count, number, visible } from "../../lib/format";
  import { differingRows, tableSummary } from "../../lib/tables";
  import type { DatabaseDiff, Failure, FileDiff, TableDiff } from "../../lib/wire";
  import { isReady, restoreTables } from "../../state/actions";
  import { restorer } from "../../state/restorer.svelte";
  import Notice from "../common/Notice.svelte";
  import RowGrid from "./RowGrid.svelte";

  const PAGE = 100;

  /** With a change, it shows what that did to the rows, and the change's review undoes it. */
  const { diff, change }: { diff: FileDiff; change?: string } = $props();

  let database = $state.raw<DatabaseDiff | null>(null);
  let failure = $state.raw<Failure | null>(null);
  let chosenName = $state<string>();
  /** A page after the first. */
  let later = $state.raw<{ table: TableDiff; offset: number } | null>(null);
  let isLoading = $state(true);
  let loading = 0;
  const ticked = new SvelteSet<string>();

  const differing = $derived(database?.tables.filter(({ status }) => status !== "identical") ?? []);
  const same = $derived((database?.tables.length ?? 0) - differing.length);
  const table = $derived(later?.table ?? differing.find(({ name }) => name === chosenName) ?? differing[0]);
  const offset = $derived(later?.offset ?? 0);
  const canRestore = $derived(!change && !diff.new.snapshot && !diff.save_as_only);
  const notes = $derived([
    ...(database?.notes ?? []),
    ...(database?.captured.length ? [`Only these tables were captured: ${database.captured.join(", ")}.`] : []),
    ...(table?.notes ?? []),
  ]);

  // This must not run on every event. Reading a database creates and removes files beside it, which would trigger it again.
  const lastRestore = $derived(restorer.log?.[0]?.number);
  $effect(() => {
    void [diff, lastRestore];
    untrack(() => load());
  });

  async function load(page?: { name: string; offset: number }): Promise<void> {
    const [mine, { path, old, new: fresh }] = [++loading, diff];
    if (!old.snapshot) return;
    isLoading = true;
    try {
      const asked = { tables: page ? [page.name] : [], offset: page?.offset ?? 0, limit: PAGE };
      const found = change
        ? await backend.changeTables(change, path, asked)
        : await backend.compareTables(path, refOf(old.snapshot), fresh.snapshot && refOf(fresh.snapshot), asked);
      if (mine !== loading) return;
      later = page && found.tables[0] ? { table: found.tables[0], offset: page.offset } : null;
      if (!page) ticked.clear();
      database = page ? database : found;
      failure = null;
    } catch (thrown) {
      if (mine === loading) failure = asFailure(thrown);
    }
    if (mine === loading) isLoading = false;
  }

  function open(name: string): void {
    chosenName = name;
    later = null;
    ticked.clear();
  }

  /** An extra row is restored by deleting it, which the plan shows. */
  function restoreRows(name: string, rows: string[]): void {
    restoreTables(diff, { tables: [name], rows, remove_extra: true });
  }
</script>

<div class="database" aria-busy={isLoading}>
  {#if failure}
    <Notice title="Cannot compare its tables" isFailure>
      {visible(failure.message)}
      {#snippet actions()}<button class="button" onclick={() => load()}>Try again</button>{/snippet}
    </Notice>
  {:else if !database}
    <Notice title="Comparing its tables…" isLoading />
  {:else if !table}
    <Notice title="Every table is the same" icon={CircleCheck}>
      {count(same, "table")} compared, row by row. {visible(notes.join(" "))}
      {#snippet actions()}<button class="button" onclick={() => load()}>Compare again</button>{/snippet}
    </Notice>
  {:else}
    {const { name, rows } = $derived(table)}
    {const total = $derived(differingRows(table))}
    <div class="tables" role="group" aria-label="Tables that differ">
      {#each differing as one (one.name)}
        <button class="table" aria-pressed={one.name === name} onclick={() => open(one.name)}>
          <Table size={14} /><b class="clip">{visible(one.name)}</b>
          <span class="muted figures">{tableSummary(one)}</span>
        </button>
      {/each}
      {#if same > 0}<span class="muted same">{number(same)} the same</span>{/if}
    </div>
    {#if notes.length > 0}<p class="notes selectable"><Info size={14} /><span>{visible(notes.join(" "))}</span></p>{/if}
    {#if rows.length > 0}
      {#key `${name} ${offset}`}
        <RowGrid {table} {ticked} onrestore={canRestore ? (key) => restoreRows(name, [key]) : undefined} />
      {/key}
    {:else}
      <Notice title={table.is_view ? "A view has no rows of its own" : "No row differs"} icon={Table} />
    {/if}
    {#if !change || total > PAGE}<footer>
        {#if total > PAGE}
          <button
            class="button icon"
            aria-label="Previous rows"
            disabled={isLoading || offset === 0}
            onclick={() => load({ name, offset: offset - PAGE })}
          >
            <ChevronLeft size={16} />
          </button>
          <span class="muted figures page">{number(offset + 1)}–{number(offset + rows.length)} of {number(total)}</span>
          <button
            class="button icon"
            aria-label="Next rows"
            disabled={isLoading || offset + PAGE >= total}
            onclick={() => load({ name, offset: offset + PAGE })}
          >
            <ChevronRight size={16} />
          </button>
        {/if}
        <button
          class="button icon again"
          aria-label="Compare again"
          title="Compare again"
          disabled={isLoading}
          onclick={() => load()}
        >
          {#if isLoading}<span class="spinner"></span>{:else}<RefreshCw size={14} />{/if}
        </button>
        {#if canRestore}
          {#if ticked.size > 0}
            <button
              class="button small"
              id="restore-rows"
              disabled={!isReady()}
              onclick={() => restoreRows(name, [...ticked])}
            >
              Restore {count(ticked.size, "row")}…
            </button>
          {/if}
          <button
            class="button small"
            id="restore-table"
            disabled={!isReady()}
            onclick={() => restoreTables(diff, { tables: [name], purge: table.status === "added" })}
          >
            {table.status === "added" ? "Drop" : "Restore"} this {table.is_view ? "view" : "table"}…
          </button>
        {/if}
      </footer>{/if}
  {/if}
</div>

<style>
  .database {
    display: flex;
    flex: 1;
    flex-direction: column;
    min-width: 0;
  }

  .tables,
  .table,
  .notes,
  footer {
    display: flex;
    flex: none;
    align-items: center;
    gap: 6px;
  }

  .tables {
    flex-wrap: wrap;
    max-height: min(112px, 15vh);
    padding: 9px 16px;
    overflow-y: auto;
    border-bottom: 1px solid var(--line);
  }

  @media (max-height: 640px) {
    .tables {
      flex-wrap: nowrap;
      padding-block: 6px;
      overflow-x: auto;
    }
  }

  .table {
    max-width: 100%;
    height: 26px;
    padding: 0 9px;
    border: 1px solid var(--control-line);
    border-radius: 6px;
    font-size: 12px;
    white-space: nowrap;
  }

  .table:hover {
    background: var(--hover);
  }

  .table[aria-pressed="true"] {
    border-color: var(--accent);
    background: var(--accent-wash);
    color: var(--accent-text);
  }

  b {
    font-weight: 600;
  }

  .same,
  .page {
    padding: 0 4px;
    font-size: 12px;
    white-space: nowrap;
  }

  .notes {
    max-height: 25%;
    padding: 7px 16px;
    overflow-y: auto;
    border-bottom: 1px solid var(--line);
    background: var(--accent-faint);
    color: var(--accent-text);
    font-size: 12px;
  }

  .notes :global(svg) {
    flex: none;
  }

  footer {
    height: 42px;
    padding: 0 16px 0 10px;
    border-top: 1px solid var(--line);
    background: var(--panel);
  }

  .again {
    margin-right: auto;
  }
</style>
