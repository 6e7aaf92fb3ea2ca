<!-- Shown when nothing matches the search and the filters. -->
<script lang="ts">
  import SearchX from "@lucide/svelte/icons/search-x";

  import { navigation } from "../state/navigation.svelte";
  import { timeline } from "../state/timeline.svelte";
  import Notice from "./common/Notice.svelte";

  const { noun }: { noun: string } = $props();
</script>

<Notice title="No {noun} matches" icon={SearchX}>
  Try fewer words, or a longer time.
  {#snippet actions()}{#if timeline.filter.search}<button class="button" onclick={() => navigation.show("inside")}>
        Search inside the files
      </button>{/if}<button class="button" onclick={() => timeline.clearFilters()}>Show everything</button>{/snippet}
</Notice>
