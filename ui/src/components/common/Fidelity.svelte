<!-- How far a version can be trusted, with how it was got. A store's plain copy needs no word. -->
<script lang="ts">
  import { sentence } from "../../lib/format";
  import type { Grade } from "../../lib/wire";

  const { of }: { of: Grade | null | undefined } = $props();
</script>

{#if of?.how}
  <span
    class={["tag fidelity", { kept: of.fidelity === "exact", doubtful: of.fidelity === "approximate" }]}
    title={sentence(of.how)}
  >
    {of.fidelity}
  </span>
{/if}
