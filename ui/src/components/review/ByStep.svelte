<!-- Names the command of a prompt that changed some files, if one alone did. -->
<script lang="ts">
  import { visible } from "../../lib/format";
  import type { Review, ReviewedFile } from "../../lib/wire";

  const { files, review, otherwise }: { files: ReviewedFile[]; review: Review; otherwise?: string } = $props();
  const step = $derived.by(() => {
    const id = files[0]?.steps[0];
    const isAlone = files.every(({ steps }) => steps.length === 1 && steps[0] === id);
    return isAlone ? review.steps.find((step) => step.id === id && step.kind === "command") : undefined;
  });
</script>

{#if step}<span class="clip muted by">
    by <code class="command">{visible(step.title)}</code>
  </span>{:else if otherwise}<span class="muted by">{otherwise}</span>{/if}
