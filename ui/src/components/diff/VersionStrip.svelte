<!-- A file's distinct versions, oldest first. Choosing one puts it on the left. -->
<script lang="ts">
  import { count, moment, visible } from "../../lib/format";
  import { Size } from "../../lib/size.svelte";
  import type { FileDiff, Version } from "../../lib/wire";
  import { library } from "../../state/library.svelte";
  import { selection } from "../../state/selection.svelte";

  const { diff }: { diff: FileDiff } = $props();

  let track = $state<HTMLElement>();
  const size = new Size();
  const versions = $derived(selection.versions.toReversed());
  const chosen = $derived(diff.old.snapshot ? versions.findIndex((version) => version.key === diff.old.version) : -1);

  $effect(() => {
    const dot = track?.querySelectorAll("button")[chosen];
    if (!track || !dot) return;
    track.scrollLeft = dot.offsetLeft - size.width / 2;
    if (track.contains(document.activeElement)) dot.focus({ preventScroll: true });
  });

  function describe(version: Version): string {
    const state = { present: "", absent: "no file", unavailable: "unavailable", unknown: "" }[version.state];
    const held = version.snapshots > 1 && `in ${count(version.snapshots, "snapshot")}`;
    return [moment(version.time, true), visible(version.title), state, held, version.same_as_disk && "same as on disk"]
      .filter(Boolean)
      .join(" · ");
  }

  function onkeydown(event: KeyboardEvent): void {
    const target = { ArrowLeft: chosen - 1, ArrowRight: chosen + 1, Home: 0, End: versions.length - 1 }[event.key];
    if (target === undefined) return;
    event.preventDefault();
    if (versions[target]) selection.chooseSide("left", versions[target]);
  }
</script>

<span class="muted tally figures">{versions.length > 0 ? count(versions.length, "version") : "Versions"}</span>
<div
  class="track"
  role="radiogroup"
  aria-label="Versions, oldest first"
  tabindex="-1"
  bind:this={track}
  {@attach size.measure}
  {onkeydown}
>
  <div class="rail">
    {#each versions as version, index (version.key)}
      <button
        role="radio"
        aria-checked={index === chosen}
        aria-label={describe(version)}
        title={describe(version)}
        tabindex={index === Math.max(0, chosen) ? 0 : -1}
        data-store={version.store}
        style:--store={library.storeColour(version.store)}
        onclick={() => selection.chooseSide("left", version)}
      >
        <span class={["dot", { hollow: version.state !== "present", current: version.same_as_disk }]}></span>
      </button>
    {/each}
  </div>
</div>
<span class="muted now">Now</span>

<style>
  .tally,
  .now {
    flex: none;
    font-size: 12px;
  }

  .tally {
    min-width: 62px;
  }

  .track {
    position: relative;
    flex: 1;
    min-width: 0;
    overflow: auto hidden;
    outline: none;
    scrollbar-width: none;
  }

  .rail {
    display: flex;
    align-items: center;
    justify-content: space-around;
    width: max-content;
    min-width: 100%;
    height: 30px;
    background: linear-gradient(var(--control-line), var(--control-line)) center / 100% 2px no-repeat;
  }

  button {
    display: grid;
    flex: none;
    place-items: center;
    width: 20px;
    height: 20px;
    border-radius: 50%;
  }

  button:hover,
  button[aria-checked="true"] {
    background: var(--surface);
    box-shadow: inset 0 0 0 2px var(--control-line);
  }

  button[aria-checked="true"] {
    box-shadow: inset 0 0 0 2px var(--accent);
  }

  .dot {
    width: 10px;
    height: 10px;
  }

  .hollow {
    border: 2px solid var(--store);
    background: var(--surface);
  }

  /* A diamond marks what is on disk now. */
  .current {
    transform: rotate(45deg);
    border-radius: 2px;
  }

  @media (max-width: 1100px) {
    .now {
      display: none;
    }
  }
</style>
