<script lang="ts">
  import SearchX from "@lucide/svelte/icons/search-x";

  import { timeline } from "../state/timeline.svelte";
  import Notice from "./common/Notice.svelte";

  const { noun }: { noun: string } = $props();
</script>

<Notice title="No {noun} matches" icon={SearchX}>
  Try fewer words, or a longer time.
  {#snippet actions()}<button class="button" onclick={() => timeline.clearFilters()}>Show everything</button>{/snippet}
</Notice>
