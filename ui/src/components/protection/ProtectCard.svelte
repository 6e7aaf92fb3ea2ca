<!-- Offers to turn on all the protection that is still off. -->
<script lang="ts">
  import X from "@lucide/svelte/icons/x";

  import { count, listed } from "../../lib/format";
  import { damage } from "../../state/damage.svelte";
  import { library } from "../../state/library.svelte";
  import { protector } from "../../state/protector.svelte";

  const { canDismiss = false }: { canDismiss?: boolean } = $props();
  const effect = $derived.by(() => {
    const agents = protector.safeguards?.open_agents.map((agent) => library.agentTitle(agent)) ?? [];
    const projects = protector.safeguards?.open_projects.length ?? 0;
    const parts = [
      agents.length > 0 && `your files before each edit and command of ${listed(agents)}`,
      projects > 0 && `every change in ${count(projects, "project")}`,
    ];
    return `Saves ${parts.filter(Boolean).join(", and ")}.`;
  });
</script>

<div class="panel offer">
  <div class="panel-row">
    <div class="words">
      <h4>Protect everything</h4>
      <p class="muted">{effect}</p>
    </div>
    <button class="button primary" id="protect-all" disabled={protector.isBusy} onclick={() => protector.planAll()}>
      Turn on…
    </button>
    {#if canDismiss}
      <button
        class="button icon"
        aria-label="Dismiss"
        title="Dismiss"
        onclick={() => damage.setDismissed("protect", true)}
      >
        <X size={15} />
      </button>
    {/if}
  </div>
</div>

<style>
  .offer {
    border-color: color-mix(in srgb, var(--accent) 25%, var(--surface));
    background: var(--accent-faint);
  }
</style>
