<!-- Shown when the watched folders hold no snapshots. -->
<script lang="ts">
  import SearchX from "@lucide/svelte/icons/search-x";

  import { library } from "../state/library.svelte";
  import { navigation } from "../state/navigation.svelte";
  import Notice from "./common/Notice.svelte";
</script>

{#if library.isSearching}
  <Notice title="Looking for snapshots…" isLoading>They appear here as they are found.</Notice>
{:else}
  <Notice title="No snapshots found" icon={SearchX}>
    Backtrail looked where Claude Code, OpenCode, Kilo and editors keep their history, and in {library.rootNames} for backups
    inside projects. Dependency and build folders are skipped, unless you add one yourself.
    {#snippet actions()}
      <button class="button primary" onclick={() => navigation.setOpen("folders", true)}>Add a folder</button>
      <button class="button" onclick={library.searchAgain}>Search again</button>
    {/snippet}
  </Notice>
{/if}
