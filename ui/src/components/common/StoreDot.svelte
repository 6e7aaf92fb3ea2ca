<!-- A dot in the colour of a kind of store. -->
<script lang="ts">
  import { library } from "../../state/library.svelte";

  const { kind }: { kind: string } = $props();
</script>

<span class="dot" data-store={kind} style:--store={library.storeColour(kind)}></span>
