<!-- The slider and its preview. Moving it removes and saves nothing. -->
<script lang="ts">
  import RotateCcw from "@lucide/svelte/icons/rotate-ccw";
  import TriangleAlert from "@lucide/svelte/icons/triangle-alert";

  import { count, size } from "../../lib/format";
  import { retention, span } from "../../state/retention.svelte";
  import DaysSlider from "./DaysSlider.svelte";

  const { outlook, limits, saved, failure } = $derived(retention);
  const sooner = $derived(outlook?.tools.find((tool) => tool.sooner));
  const effect = $derived.by(() => {
    if (!outlook) return "";
    if (outlook.snapshots === 0) return "would remove nothing";
    return `would remove ${count(outlook.snapshots, "snapshot")} and free ${size(outlook.bytes)}`;
  });
</script>

{#if failure}
  <span class="clip warning" title={failure.message}>Retention is paused: {failure.message}</span>
{:else if limits && saved}
  <div class="retention" role="group" aria-label="Retention">
    <DaysSlider days={limits.days} />
    <span class={["clip effect", { stale: !retention.isOutlookCurrent }]} id="outlook" role="status" title={effect}>
      {effect}
    </span>
    <span class="extras">
      {#if sooner}
        {const warning = $derived(
          `The ${sooner.title} plugin deletes its own snapshots sooner, after ${span(sooner.days)}`,
        )}
        <button class="button icon warning" aria-label={warning} title={warning} onclick={() => retention.review()}>
          <TriangleAlert size={14} />
        </button>
      {/if}
      {#if retention.isDraft}
        {const back = $derived(`Not applied yet. Go back to ${span(saved.days).toLowerCase()}`)}
        <button class="button icon" aria-label={back} title={back} onclick={() => retention.preview()}>
          <RotateCcw size={14} />
        </button>
      {/if}
    </span>
    <button class={["button small", { primary: retention.isDraft }]} id="review" onclick={() => retention.review()}>
      Review…
    </button>
  </div>
{/if}

<style>
  .retention {
    display: flex;
    align-items: center;
    gap: 6px;
    min-width: 0;
  }

  /* Fixed widths, so that the slider never moves from under the pointer. */
  .effect {
    flex: 0 1 290px;
    width: 290px;
  }

  .extras {
    display: flex;
    flex: none;
    justify-content: flex-end;
    width: 52px;
  }

  #review {
    width: 72px;
    color: var(--text);
  }

  #review.primary {
    color: #fff;
  }

  .stale {
    opacity: 0.4;
    transition: opacity 0s 0.15s;
  }

  .warning,
  .button.warning {
    color: var(--warning);
  }
</style>
