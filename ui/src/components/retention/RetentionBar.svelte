<!-- The slider and its preview. Moving it removes and saves nothing. -->
<script lang="ts">
  import RotateCcw from "@lucide/svelte/icons/rotate-ccw";
  import TriangleAlert from "@lucide/svelte/icons/triangle-alert";

  import { count, size } from "../../lib/format";
  import { Size } from "../../lib/size.svelte";
  import { retention, span } from "../../state/retention.svelte";
  import DaysSlider from "./DaysSlider.svelte";

  const ROOM_FOR_A_SENTENCE = 270;

  const { outlook, limits, saved, failure } = $derived(retention);
  const sooner = $derived(outlook?.tools.find((tool) => tool.sooner));
  const room = new Size();
  const effect = $derived.by(() => {
    if (!outlook) return "";
    if (outlook.snapshots === 0) return "would remove nothing";
    const going = count(outlook.snapshots, "snapshot");
    const bytes = size(outlook.bytes);
    return room.width < ROOM_FOR_A_SENTENCE ? `${going}, ${bytes} to go` : `would remove ${going} and free ${bytes}`;
  });
</script>

{#if failure}
  <span class="clip warning" title={failure.message}>Retention is paused: {failure.message}</span>
{:else if limits && saved}
  <div class="retention" role="group" aria-label="Retention">
    <DaysSlider days={limits.days} />
    {#if limits.keep > 0}<b class="keep">or {count(limits.keep, "version")}</b>{/if}
    <span
      class={["clip effect", { stale: !retention.isOutlookCurrent }]}
      id="outlook"
      role="status"
      title={effect}
      {@attach room.measure}
    >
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

  .keep {
    flex: none;
    color: var(--text);
    font-weight: 600;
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
