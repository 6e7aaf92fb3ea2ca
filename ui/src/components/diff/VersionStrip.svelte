<!-- A file's distinct versions, oldest first.  -->
<script lang="ts">
  import { count, moment, visible } from "../../lib/format";
  import { Size } from "../../lib/size.svelte";
  import type { Version } from "../../lib/wire";
  import { library } from "../../state/library.svelte";
  import { selection } from "../../state/selection.svelte";

  let track = $state<HTMLElement>();
  const size = new Size();
  const versions = $derived(selection.versions.toReversed());
  const chosen = $derived(selection.versionIndex < 0 ? -1 : versions.length - 1 - selection.versionIndex);

  $effect(() => {
    const dot = track?.querySelectorAll("button")[chosen];
    if (!track || !dot) return;
    track.scrollLeft = dot.offsetLeft - size.width / 2;
    if (track.contains(document.activeElement)) dot.focus({ preventScroll: true });
  });

  function describe(version: Version): string {
    const state = { present: "", absent: "no file", unavailable: "unavailable", unknown: "" }[version.state];

    return [
      moment(version.time, true),
      visible(version.title),
      state,
      version.how && version.fidelity,
      version.same_as_disk && "same as on disk",
    ]
      .filter(Boolean)
      .join(" · ");
  }

  function onkeydown(event: KeyboardEvent): void {
    const target = { ArrowLeft: chosen - 1, ArrowRight: chosen + 1, Home: 0, End: versions.length - 1 }[event.key];
    if (target === undefined) return;
    event.preventDefault();
    if (versions[target]) selection.chooseVersion(versions[target]);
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
        onclick={() => selection.chooseVersion(version)}
      >
        <span class="dot"></span>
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

  @media (max-width: 1100px) {
    .now {
      display: none;
    }
  }
</style>
