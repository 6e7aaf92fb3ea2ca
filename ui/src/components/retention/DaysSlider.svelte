<!-- The slider that chooses for how many days snapshots are kept. -->
<script lang="ts">
  import { retention, span } from "../../state/retention.svelte";

  /** A number of days. 0 means forever. */
  const STOPS = [1, 5, 7, 14, 30, 90, 365, 0];

  const { days }: { days: number } = $props();
  // The settings may name a number that is not a stop.
  const position = $derived(
    days === 0 ? STOPS.length - 1 : Math.min(STOPS.length - 2, STOPS.filter((stop) => stop > 0 && stop < days).length),
  );

  function prepare(): void {
    const distance = (stop: number): number => Math.abs(STOPS.indexOf(stop) - position);
    void retention.prepare(STOPS.filter((stop) => stop !== days).sort((a, b) => distance(a) - distance(b)));
  }
</script>

<label>
  <span>Keep history for</span>
  <input
    type="range"
    min="0"
    max={STOPS.length - 1}
    value={position}
    aria-valuetext={span(days)}
    disabled={retention.isApplying}
    style:--filled="{(100 * position) / (STOPS.length - 1)}%"
    onpointerenter={prepare}
    onfocus={prepare}
    oninput={(event) => retention.preview({ days: STOPS[event.currentTarget.valueAsNumber] })}
  />
  <b class="figures">{span(days)}</b>
</label>

<style>
  label {
    display: flex;
    flex: none;
    align-items: center;
    gap: 10px;
  }

  input {
    width: clamp(100px, 11vw, 160px);
    height: 20px;
    border-radius: 10px;
    appearance: none;
  }

  input::-webkit-slider-runnable-track {
    height: 4px;
    border-radius: 2px;
    background: linear-gradient(to right, var(--accent) var(--filled), var(--control-line) 0);
  }

  input::-webkit-slider-thumb {
    width: 16px;
    height: 16px;
    margin-top: -6px;
    border: 2px solid var(--accent);
    border-radius: 50%;
    background: var(--surface);
    appearance: none;
  }

  b {
    width: 4.6em;
    color: var(--text);
    font-weight: 600;
    white-space: nowrap;
  }
</style>
