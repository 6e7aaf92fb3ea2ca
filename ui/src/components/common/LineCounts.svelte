<!-- The numbers of lines added and removed. -->
<script lang="ts">
  import { number, STATUSES } from "../../lib/format";
  import type { Status } from "../../lib/wire";

  const { of }: { of: { status: Status; added: number | null; removed: number | null } } = $props();
</script>

<span class="counts figures">
  {#if of.added}<span class="added">+{number(of.added)}</span>{/if}
  {#if of.removed}<span class="removed">−{number(of.removed)}</span>{/if}
  {#if !of.added && !of.removed}<span class="muted">{STATUSES[of.status].words}</span>{/if}
</span>

<style>
  .counts {
    display: flex;
    flex: none;
    gap: 5px;
    font-size: 12px;
  }

  .added {
    color: var(--added);
  }

  .removed {
    color: var(--removed);
  }
</style>
