<!-- The slider and its preview. Moving it removes and saves nothing. -->
<script lang="ts">
  import RotateCcw from "@lucide/svelte/icons/rotate-ccw";
  import TriangleAlert from "@lucide/svelte/icons/triangle-alert";

  import { count, number, size } from "../../lib/format";
  import { library } from "../../state/library.svelte";
  import { navigation } from "../../state/navigation.svelte";
  import { retention, span } from "../../state/retention.svelte";
  import DaysSlider from "./DaysSlider.svelte";

  const { outlook, limits, saved, failure } = $derived(retention);
  const sooner = $derived(outlook?.tools.find((tool) => tool.sooner));
  const cut = $derived(library.overview?.problems.find(({ kind }) => kind === "cut_short"));
  const used = $derived(library.overview?.stores.reduce((sum, store) => sum + store.bytes, 0) ?? 0);
  /** It starts with what the dialog does if nothing in it is ticked. */
  const effect = $derived.by(() => {
    if (!outlook) return "Counting…";
    const { snapshots, bytes, spared, other_snapshots, other_bytes } = outlook;
    return [
      snapshots > 0 || bytes > 0 ? `Would free ${size(bytes)}` : "Would remove nothing",
      spared > 0 && `${number(spared)} kept`,
      other_snapshots > 0 && `other tools’ ${size(other_bytes)} can go too`,
    ]
      .filter(Boolean)
      .join("; ");
  });
</script>

{#if failure}
  <span class="clip warning" title={failure.message}>Nothing is being pruned: {failure.message}</span>
{:else if limits && saved}
  <div class="retention" role="group" aria-label="Retention">
    <!-- Whatever comes and goes is left of the slider, so that it never moves from under the pointer. -->
    {#if retention.isDraft}
      {const back = $derived(`Not applied yet. Go back to ${span(saved.days).toLowerCase()}`)}
      <span class={["clip", { stale: !retention.isOutlookCurrent }]} id="outlook" role="status" title={effect}>
        {effect}
      </span>
      <button class="button icon" aria-label={back} title={back} onclick={() => retention.preview()}>
        <RotateCcw size={14} />
      </button>
      {#if sooner}
        {const warning = $derived(
          `The ${sooner.title} plugin deletes its own snapshots sooner, after ${span(sooner.days)}`,
        )}
        <button class="button icon warning" aria-label={warning} title={warning} onclick={() => retention.review()}>
          <TriangleAlert size={14} />
        </button>
      {/if}
    {:else if cut}
      <button
        class="link clip warning"
        id="cut-short"
        title={cut.message}
        onclick={() => navigation.setOpen("settings", true)}
      >
        The storage limit has cut {library.projectName(cut.path)} short
      </button>
    {/if}
    <DaysSlider days={limits.days} />
    {#if limits.keep > 0}<b class="keep">or {count(limits.keep, "version")}</b>{/if}
    <button
      class={["button small", retention.isDraft ? "primary" : "quiet"]}
      id="review"
      title="Review what is kept"
      onclick={() => retention.review()}
    >
      {retention.isDraft ? "Review…" : size(used)}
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

  .keep {
    flex: none;
    color: var(--text);
    font-weight: 600;
  }

  #review {
    width: 72px;
    padding: 0;
  }

  .quiet {
    border-color: transparent;
    background-color: transparent;
    font-weight: 400;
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
