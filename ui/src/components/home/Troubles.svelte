<!-- The cards on Home for what keeps Backtrail itself from saving or restoring. They stay until that is mended. -->
<script lang="ts">
  import { visible } from "../../lib/format";
  import { library } from "../../state/library.svelte";
  import { navigation } from "../../state/navigation.svelte";
  import { protector } from "../../state/protector.svelte";
  import { repair } from "../../state/repair.svelte";

  const { ownDamage } = $derived(library);
  const agents = $derived(protector.safeguards?.agents ?? []);
  const projects = $derived(protector.safeguards?.projects ?? []);
  const trouble = $derived(
    [
      ...agents.map(({ title, problem }) => ({ name: title, problem })),
      ...projects.map(({ path, problem }) => ({ name: library.projectName(path), problem })),
    ].find(({ problem }) => problem),
  );
</script>

{#snippet card(title: string, detail: string, label: string, onclick: () => void)}
  <div class="panel-row trouble" role="group" aria-label={title}>
    <div class="words">
      <h4>{title}</h4>
      <p class="muted selectable">{visible(detail)}</p>
    </div>
    <button class="button" {onclick}>{label}</button>
  </div>
{/snippet}

{#if ownDamage}
  {@render card(
    "Backtrail cannot read all of its own history.",
    "A repair saves all that can still be read, and keeps the damaged file. It changes none of your own files.",
    "Repair",
    repair.start,
  )}
{:else if trouble?.problem}
  {@render card(`The protection of ${trouble.name} needs attention.`, trouble.problem, "See Protection", () =>
    navigation.show("protection"),
  )}
{/if}

<style>
  .trouble {
    background: var(--warning-wash);
    overflow-wrap: anywhere;
  }
</style>
