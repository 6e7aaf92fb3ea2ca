<!-- How well one project is covered, and the ways to cover it better. -->
<script lang="ts">
  import { budgetUse } from "../../lib/budget";
  import { count, moment, visible, within } from "../../lib/format";
  import type { Protection } from "../../lib/wire";
  import { library } from "../../state/library.svelte";
  import { protector } from "../../state/protector.svelte";
  import Modal from "../common/Modal.svelte";

  const MOST_SHOWN = 200;

  const { coverage }: { coverage: Protection } = $props();
  const { project, protected: protectedAs, polling, last_saved, files, left_out, budget } = $derived(coverage);
  const close = (): null => (protector.coverage = null);
</script>

<Modal
  bind:open={() => true, close}
  title="{library.projectName(project)} is {protectedAs ? '' : 'not '}protected"
  description="In a protected project every change is saved while Backtrail runs, whoever makes it."
>
  <dl>
    <dt class="muted">State</dt>
    <dd>
      {#if !protectedAs}Not saving changes{:else if protectedAs === project}Saving every change{:else}Saving every
        change, as part of {library.place(protectedAs)}{/if}
      {#if polling}<p class="warning">{polling}</p>{/if}
    </dd>
    <dt class="muted">Last saved</dt>
    <dd>{last_saved ? `${moment(last_saved)}, ${count(files, "file")}` : "No full copy yet"}</dd>
    <dt class="muted">Budget</dt>
    <dd>
      {budgetUse(budget)}
      {#if budget.unfit.length > 0}<p class="warning">
          Some did not fit. Raise the budget at the foot of the Protection page to save them.
        </p>{/if}
    </dd>
    <dt class="muted">Left out</dt>
    <dd class="selectable">
      {#each left_out.slice(0, MOST_SHOWN) as { path, reason }, index (index)}
        <p>{visible(within(project, path))} <span class="muted">· {reason}</span></p>
      {:else}
        Nothing
      {/each}
      {#if left_out.length > MOST_SHOWN}<p class="muted">and {count(left_out.length - MOST_SHOWN, "other")}</p>{/if}
    </dd>
  </dl>
  {#snippet footer()}
    {#if protectedAs === project}
      <button class="button" disabled={protector.isBusy} onclick={() => protector.unprotect(project)}>
        Stop protecting
      </button>
    {/if}
    <button class={["button", { primary: protectedAs }]} onclick={close}>Done</button>
    {#if !protectedAs}
      <button class="button primary" disabled={protector.isBusy} onclick={() => protector.protect(project)}>
        Protect
      </button>
    {/if}
  {/snippet}
</Modal>

<style>
  dl {
    display: grid;
    grid-template-columns: max-content minmax(0, 1fr);
    align-items: baseline;
    gap: 12px 24px;
    margin: 0;
    padding: 16px 20px;
    overflow-y: auto;
    border-block: 1px solid var(--line);
  }

  dd {
    margin: 0;
    overflow-wrap: anywhere;
  }

  .warning {
    color: var(--warning);
  }
</style>
