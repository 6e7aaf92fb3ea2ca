<!-- Explains why a restore of tables was refused, and offers the wider restores that may work. -->
<script lang="ts">
  import { baseName, visible } from "../../lib/format";
  import type { DatabaseRequest, TableScope } from "../../lib/wire";
  import { restorer } from "../../state/restorer.svelte";
  import Modal from "../common/Modal.svelte";

  const { tables, message }: { tables: DatabaseRequest; message: string } = $props();
  const { scope } = $derived(tables);
  const close = (): null => (restorer.refusal = null);
  const retry = (change: Partial<TableScope>): Promise<void> =>
    restorer.restoreTables({ ...tables, scope: { ...scope, rows: [], ...change } });
  // The title says this much already.
  const cause = $derived(message.replace(`Cannot restore ${tables.path}: `, ""));
</script>

<Modal
  bind:open={() => true, close}
  title="That much of {visible(baseName(tables.path))} cannot be restored alone"
  description="Nothing was changed."
>
  <p class="selectable">{visible(cause[0]?.toUpperCase() + cause.slice(1))}</p>
  {#snippet footer()}
    <button class="button" onclick={close}>Cancel</button>
    {#if !scope.purge}
      <button
        class="button"
        onclick={() => retry(scope.remove_extra && scope.rows.length === 0 ? { purge: true } : { remove_extra: true })}
      >
        Also remove what was added…
      </button>
    {/if}
    {#if scope.tables.length > 0}
      <button class="button primary" onclick={() => retry({ tables: [], remove_extra: false })}>
        Restore every table…
      </button>
    {/if}
  {/snippet}
</Modal>

<style>
  p {
    padding: 16px 20px;
    border-block: 1px solid var(--line);
    overflow-wrap: anywhere;
  }
</style>
