<!-- Asks before a file's contents are erased from the vault. -->
<script lang="ts">
  import { baseName, count, visible } from "../../lib/format";
  import type { ForgetPlan } from "../../lib/wire";
  import { library } from "../../state/library.svelte";
  import { protector } from "../../state/protector.svelte";
  import Modal from "../common/Modal.svelte";

  const { plan }: { plan: ForgetPlan } = $props();
  const close = (): null => (protector.forgetting = null);
</script>

<Modal
  bind:open={() => true, close}
  title="Erase {visible(baseName(plan.path))} from history?"
  description={plan.versions > 0
    ? `This erases ${count(plan.versions, "version")} of it from Backtrail’s own history, and cannot be undone.`
    : "Backtrail’s own history has nothing of it, so there is nothing to erase."}
>
  {#if plan.restores + plan.still_held.length > 0}
    <div class="selectable">
      {#if plan.restores > 0}<p>{count(plan.restores, "restore")} can then not be undone for it.</p>{/if}
      {#if plan.still_held.length > 0}<p>It will still be here:</p>{/if}
      {#each plan.still_held as { path, reason }, index (index)}
        <p>{library.place(path)} <span class="muted">· {reason}</span></p>
      {/each}
    </div>
  {/if}
  {#snippet footer()}
    <button class="button" onclick={close}>Cancel</button>
    <button
      class="button primary danger"
      disabled={protector.isBusy || !plan.versions}
      onclick={() => protector.forget()}
    >
      Erase for good
    </button>
  {/snippet}
</Modal>

<style>
  div {
    display: grid;
    gap: 6px;
    padding: 16px 20px;
    overflow-y: auto;
    border-block: 1px solid var(--line);
    overflow-wrap: anywhere;
  }
</style>
