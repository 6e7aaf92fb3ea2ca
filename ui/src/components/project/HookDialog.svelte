<!-- The change to an agent's settings, before it is made. -->
<script lang="ts">
  import type { HookPlan } from "../../lib/wire";
  import { library } from "../../state/library.svelte";
  import { protector } from "../../state/protector.svelte";
  import Modal from "../common/Modal.svelte";
  import Patch from "../common/Patch.svelte";

  const { plan, installs }: { plan: HookPlan; installs: boolean } = $props();
  const close = (): null => (protector.hookChange = null);
</script>

<Modal
  bind:open={() => true, close}
  title="{installs ? 'Install' : 'Remove'} the hook"
  description="This changes {library.place(plan.file)} as shown, and nothing else. What is there is saved first."
>
  <div class="patch"><Patch name={plan.file} patch={plan.patch} /></div>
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
</style>
