<!-- How many of some lost files have a copy of each fidelity, and how many have none. -->
<script lang="ts">
  import { number } from "../../lib/format";

  const { files, rebuilt, approximate, none }: Record<"files" | "rebuilt" | "approximate" | "none", number> = $props();
  const exact = $derived(files - rebuilt - approximate - none);
</script>

<span class="copies">
  {#if exact > 0}<span class="tag kept" title="Byte for byte as the files were">{number(exact)} exact</span>{/if}
  {#if rebuilt > 0}
    <span class="tag" title="An agent’s edits, replayed on an exact copy">{number(rebuilt)} rebuilt</span>
  {/if}
  {#if approximate > 0}
    <span class="tag doubtful" title="Probably right, but nothing proves it. Check these after restoring.">
      {number(approximate)} approximate
    </span>
  {/if}
  {#if none > 0}<span class="tag">{number(none)} with no copy</span>{/if}
</span>

<style>
  .copies {
    display: flex;
    flex: none;
    flex-wrap: wrap;
    justify-content: end;
    gap: 4px 8px;
  }

  @media (max-width: 1150px) {
    .copies {
      flex-direction: column;
      align-items: end;
    }
  }
</style>
