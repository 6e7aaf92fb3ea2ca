<!-- The change to an agent's settings, before it is made. -->
<script lang="ts">
  import type { HookPlan } from "../../lib/wire";
  import { library } from "../../state/library.svelte";
  import { protector } from "../../state/protector.svelte";
  import Modal from "../common/Modal.svelte";

  const { plan, installs }: { plan: HookPlan; installs: boolean } = $props();
  const close = (): null => (protector.hookChange = null);
</script>

<Modal
  bind:open={() => true, close}
  title="{installs ? 'Install' : 'Remove'} the hook"
  description="This changes {library.place(plan.file)} as shown, and nothing else."
>
  <div class="patch selectable">
    {#each plan.patch.trimEnd().split("\n").slice(1) as line, index (index)}
      <pre class={{ plus: line.startsWith("+"), minus: line.startsWith("-") }}>{line}</pre>
    {/each}
  </div>
  {#snippet footer()}
    <button class="button" onclick={close}>Cancel</button>
    <button class="button primary" onclick={() => protector.applyHook()}>{installs ? "Install" : "Remove"}</button>
  {/snippet}
</Modal>

<style>
  .patch {
    overflow-y: auto;
    border-block: 1px solid var(--line);
  }

  pre {
    margin: 0;
    padding: 1px 20px;
    font-size: 12px;
    white-space: pre-wrap;
    overflow-wrap: anywhere;
  }

  .plus {
    background: var(--added-line);
  }

  .minus {
    background: var(--removed-line);
  }
</style>
