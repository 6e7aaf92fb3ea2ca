<!-- Asks before the text of a prompt or a command is erased. -->
<script lang="ts">
  import { visible } from "../../lib/format";
  import type { LabelPlan } from "../../lib/wire";
  import { library } from "../../state/library.svelte";
  import { protector } from "../../state/protector.svelte";
  import Modal from "../common/Modal.svelte";

  const { plan, noun }: { plan: LabelPlan; noun: string } = $props();
  const close = (): null => (protector.forgettingLabel = null);
</script>

<Modal
  bind:open={() => true, close}
  title="Erase this {noun}’s text from history?"
  description="Use this if the text holds a secret. It goes wherever Backtrail shows it, and cannot be brought back. The saved files stay, so you can still undo what the {noun} did."
>
  <div class="selectable">
    <p class={{ command: noun === "command" }}>{visible(plan.label)}</p>
    {#if plan.still_held.length > 0}<p class="muted">It will still be here:</p>{/if}
    {#each plan.still_held as { path, reason }, index (index)}
      <p>{library.place(path)} <span class="muted">· {reason}</span></p>
    {/each}
  </div>
  {#snippet footer()}
    <button class="button" onclick={close}>Cancel</button>
    <button class="button primary danger" disabled={protector.isBusy} onclick={() => protector.forgetLabel()}>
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
