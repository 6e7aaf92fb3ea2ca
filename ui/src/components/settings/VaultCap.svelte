<!-- Shows the vault's size, and chooses its cap. -->
<script lang="ts">
  import { onMount } from "svelte";

  import { backend } from "../../lib/backend";
  import { size } from "../../lib/format";
  import type { VaultUse } from "../../lib/wire";
  import { toasts } from "../../state/toasts.svelte";

  const GIB = 2 ** 30;
  const OFFERED = [2 * GIB, 5 * GIB, 20 * GIB, 0];

  let vault = $state.raw<VaultUse | null>(null);

  function show(request: Promise<VaultUse>): void {
    request.then((now) => (vault = now), toasts.fail);
  }

  onMount(() => show(backend.vaultUse()));
</script>

{#if vault}
  <span class="clip">{size(vault.bytes)}{OFFERED.includes(vault.cap) ? " used" : ` of ${size(vault.cap)}`}</span>
  {#each OFFERED as cap (cap)}
    {const isChosen = $derived(cap === vault.cap)}
    <button
      class={["button small", { primary: isChosen }]}
      aria-pressed={isChosen}
      onclick={() => show(backend.setVaultCap(cap))}
    >
      {cap ? size(cap) : "No limit"}
    </button>
  {/each}
{/if}

<style>
  span {
    flex: 1;
  }
</style>
