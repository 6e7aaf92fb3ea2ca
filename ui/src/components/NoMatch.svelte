<!-- Shown when nothing matches the search and the filters. -->
<script lang="ts">
  import SearchX from "@lucide/svelte/icons/search-x";

  import { navigation } from "../state/navigation.svelte";
  import { timeline } from "../state/timeline.svelte";
  import Notice from "./common/Notice.svelte";

  const { noun }: { noun: string } = $props();
  const advice = $derived(
    timeline.filter.search
      ? `No name or title has that.${timeline.terms.length > 1 ? " Try fewer words." : ""}`
      : timeline.range
        ? "Try a longer time."
        : timeline.isFiltered
          ? "The filters leave nothing."
          : "There is no copy of anything here.",
  );
</script>

<Notice title="No {noun} matches" icon={SearchX}>
  {advice}
  {#snippet actions()}{#if timeline.filter.search}<button
        class="button primary"
        onclick={() => navigation.show("inside")}
      >
        Search inside the files
      </button>{/if}{#if timeline.isFiltered}<button class="button" onclick={() => timeline.clearFilters()}>
        Show everything
      </button>{/if}{/snippet}
</Notice>
