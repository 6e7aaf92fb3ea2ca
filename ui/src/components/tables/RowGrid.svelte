<!-- One page of the rows that differ. A changed cell has its old value, struck out, above its new. -->
<script lang="ts">
  import KeyRound from "@lucide/svelte/icons/key-round";
  import Undo2 from "@lucide/svelte/icons/undo-2";
  import type { SvelteSet } from "svelte/reactivity";

  import { visible } from "../../lib/format";
  import type { TableDiff } from "../../lib/wire";

  interface Props {
    table: TableDiff;
    /** Rows are named by their keys. */
    ticked: SvelteSet<string>;
    /** Undefined where nothing can be restored. */
    onrestore?: (key: string) => void;
  }

  const { table, ticked, onrestore }: Props = $props();
  const isAllTicked = $derived(table.rows.every(({ key }) => ticked.has(key)));

  function tick(keys: string[], isOn: boolean): void {
    for (const key of keys) ticked[isOn ? "add" : "delete"](key);
  }
</script>

{#snippet value(text: string | null)}
  <span class={["clip", { muted: text === null || text === "NULL" }]} title={text && visible(text)}>
    {visible(text?.replace(/\r?\n/g, "↵") ?? "–")}
  </span>
{/snippet}

<!-- svelte-ignore a11y_no_noninteractive_tabindex (it has to be scrollable by keyboard) -->
<div class="grid" role="region" aria-label="Rows of {visible(table.name)}" tabindex="0">
  <table>
    <thead>
      <tr>
        <th scope="col" class="lead">
          <div>
            {#if onrestore}
              <input
                type="checkbox"
                aria-label="All rows on this page"
                checked={isAllTicked}
                onchange={() =>
                  tick(
                    table.rows.map(({ key }) => key),
                    !isAllTicked,
                  )}
              />
            {/if}
          </div>
        </th>
        {#each table.columns as { name, is_key }, column (column)}
          <th scope="col">
            <div>
              {#if is_key}<KeyRound size={11} aria-label="Key" />{/if}{visible(name)}
            </div>
          </th>
        {/each}
      </tr>
    </thead>
    <tbody>
      {#each table.rows as { key, status, cells }, index (index)}
        <tr class={status}>
          <th scope="row" class="lead">
            <div>
              {#if onrestore}
                {const label = $derived(status === "extra" ? "Delete this row" : "Restore this row")}
                <input
                  type="checkbox"
                  aria-label="Row {visible(key)}"
                  checked={ticked.has(key)}
                  onchange={() => tick([key], !ticked.has(key))}
                />
                <button class="button icon" aria-label={label} title="{label}…" onclick={() => onrestore(key)}>
                  <Undo2 size={14} />
                </button>
              {/if}
              <span class="status">{status}</span>
            </div>
          </th>
          {#each cells as cell, column (column)}
            <td class="selectable">
              {#if cell.changed}
                <del>{@render value(cell.old)}</del><ins>{@render value(cell.new)}</ins>
              {:else}
                {@render value(cell.new ?? cell.old)}
              {/if}
            </td>
          {/each}
        </tr>
      {/each}
    </tbody>
  </table>
</div>

<style>
  .grid {
    flex: 1;
    min-height: 0;
    overflow: auto;
    outline-offset: -2px;
  }

  table {
    min-width: 100%;
    border-spacing: 0;
    font-size: 12px;
  }

  th,
  td {
    height: 30px;
    padding: 3px 12px;
    border-bottom: 1px solid var(--line);
    text-align: left;
    white-space: nowrap;
  }

  th div {
    display: flex;
    align-items: center;
    gap: 5px;
  }

  thead th {
    position: sticky;
    top: 0;
    z-index: 1;
    background: var(--panel);
    color: var(--muted);
    font-weight: 600;
  }

  .lead {
    width: 1px;
    padding-block: 0;
    padding-left: 16px;
  }

  td {
    font-family: var(--mono);
    font-variant-ligatures: none;
  }

  td span {
    display: block;
    max-width: 36ch;
  }

  .status {
    color: var(--warning);
    font-weight: 600;
    text-transform: capitalize;
  }

  .missing {
    background: var(--removed-line);

    & .status {
      color: var(--removed);
    }
  }

  .extra {
    background: var(--added-line);

    & .status {
      color: var(--added);
    }
  }

  del,
  ins {
    display: flex;
    width: fit-content;
    margin: 2px -5px;
    padding: 1px 5px;
    border-radius: 4px;
    background: var(--removed-word);
    text-decoration: none;
  }

  /* Not a minus sign, which would read as part of a number. */
  del span {
    text-decoration: line-through color-mix(in srgb, var(--removed) 60%, transparent);
  }

  ins {
    background: var(--added-word);
  }
</style>
