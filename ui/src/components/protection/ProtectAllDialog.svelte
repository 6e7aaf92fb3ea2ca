<!-- All that protecting everything changes, before it is done. -->
<script lang="ts">
  import { visible } from "../../lib/format";
  import type { ProtectAllPlan } from "../../lib/wire";
  import { library } from "../../state/library.svelte";
  import { protector } from "../../state/protector.svelte";
  import Modal from "../common/Modal.svelte";
  import Patch from "../common/Patch.svelte";

  const { plan }: { plan: ProtectAllPlan } = $props();
  let startsAtLogin = $state(true);

  function close(): void {
    if (!protector.isBusy) protector.allPlan = null;
  }
</script>

<Modal
  bind:open={() => true, close}
  title="Protect everything?"
  description="Copies stay on this computer. You can turn each part off again under Protection."
>
  <div class="parts">
    {#if plan.hooks.length > 0}<h3>Save before each edit and command of</h3>{/if}
    {#each plan.hooks as { agent, file, patch } (agent)}
      <details>
        <summary>
          <b>{library.agentTitle(agent)}</b> <span class="muted">adds a hook to {library.place(file)}</span>
        </summary>
        <div class="patch"><Patch name={file} {patch} /></div>
      </details>
    {/each}
    {#each plan.refusals as refusal (refusal)}<p class="refusal selectable">{visible(refusal)}</p>{/each}
    {#if plan.projects.length > 0 || plan.later_projects}<h3>Save every change, whoever makes it, in</h3>{/if}
    {#each plan.projects as project (project)}
      <p class="clip"><b>{library.projectName(project)}</b> <span class="muted">{library.place(project)}</span></p>
    {/each}
    {#if plan.later_projects}<p>Each project that an agent works in from now on</p>{/if}
  </div>
  {#snippet footer()}
    <label><input type="checkbox" bind:checked={startsAtLogin} />Keep recording after each login</label>
    <button class="button" disabled={protector.isBusy} onclick={close}>Cancel</button>
    <button class="button primary" disabled={protector.isBusy} onclick={() => protector.protectAll(startsAtLogin)}>
      {#if protector.isBusy}<span class="spinner"></span>Saving the first copies…{:else}Protect everything{/if}
    </button>
  {/snippet}
</Modal>

<style>
  .parts {
    padding: 2px 20px 16px;
    overflow-y: auto;
    border-block: 1px solid var(--line);
  }

  h3 {
    margin: 14px 0 4px;
    color: var(--muted);
    font-size: 12px;
    font-weight: 600;
  }

  summary,
  p {
    padding: 3px 0;
  }

  b {
    font-weight: 600;
  }

  .patch {
    margin: 4px 0 8px;
    overflow: hidden;
    border: 1px solid var(--line);
    border-radius: 7px;
  }

  .refusal {
    color: var(--warning);
  }

  label {
    display: flex;
    flex: 1;
    align-items: center;
    gap: 8px;
  }
</style>
