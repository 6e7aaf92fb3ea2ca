<script lang="ts">
  import { onMount } from "svelte";

  import { backend } from "../../lib/backend";
  import { size } from "../../lib/format";
  import type { VaultUse } from "../../lib/wire";
  import { toasts } from "../../state/toasts.svelte";

  const GIB = 2 ** 30;
  const OFFERED = [1, 2, 5, 10, 50].map((gibibytes) => gibibytes * GIB);

  let vault = $state.raw<VaultUse | null>(null);
  const caps = $derived([...OFFERED.filter((cap) => cap !== vault?.cap), vault?.cap ?? 0].filter(Boolean));

  function load(cap?: number): void {
    backend.vaultUse(cap).then((now) => (vault = now), toasts.fail);
  }

  onMount(load);
</script>

{#if vault}
  <span class="used">{size(vault.bytes)} used</span>
  <select class="field" id="vault-cap" value={vault.cap} onchange={(event) => load(Number(event.currentTarget.value))}>
    {#each caps.sort((a, b) => a - b) as cap (cap)}
      <option value={cap}>At most {cap % GIB ? size(cap) : `${cap / GIB} GiB`}</option>
    {/each}
    <option value={0}>No cap</option>
  </select>
{/if}

<style>
  .used {
    flex: 1;
  }
</style>
