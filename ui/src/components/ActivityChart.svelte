<!-- A bar chart of snapshots over time. Dragging across it chooses a time range. -->
<script lang="ts">
  import X from "@lucide/svelte/icons/x";
  import ZoomIn from "@lucide/svelte/icons/zoom-in";

  import { clock, count, day, period } from "../lib/format";
  import { Size } from "../lib/size.svelte";
  import type { Bar } from "../lib/wire";
  import { library } from "../state/library.svelte";
  import { retention, span as spanOf } from "../state/retention.svelte";
  import { timeline } from "../state/timeline.svelte";

  const LABEL_SPACING = 130;

  const size = new Size();
  /** The bars where the drag, or the keyboard's selection, started and currently ends. */
  let drag = $state.raw<[number, number] | null>(null);
  let keyed: [number, number] | null = null;
  let hovered = $state<number | null>(null);

  const bars = $derived(timeline.activity?.bars ?? []);
  const hourly = $derived(timeline.activity?.hourly ?? false);
  const total = (bar: Bar): number => Object.values(bar.counts).reduce((sum: number, value) => sum + (value ?? 0), 0);
  const tallest = $derived(Math.max(1, ...bars.map(total)));

  /** The first and last bar that the range touches. */
  const marked = $derived.by((): [number, number] | null => {
    if (drag) return [Math.min(...drag), Math.max(...drag)];
    if (!timeline.range || timeline.range === timeline.zoom) return null;
    const since = Date.parse(timeline.range.since);
    const until = Date.parse(timeline.range.until ?? "9999");
    const first = bars.findIndex((bar) => Date.parse(bar.end) > since);
    return first < 0 ? null : [first, bars.findLastIndex((bar) => Date.parse(bar.start) < until)];
  });

  /** Where the retention limit falls, in bars from the left. It is worked out here, so that it keeps up with the slider. */
  const cut = $derived.by(() => {
    if (timeline.pinned) return 0;
    const cutoff = Date.now() - (retention.limits?.days || Infinity) * 86_400_000;
    const index = bars.findIndex((bar) => Date.parse(bar.end) > cutoff);
    const start = Date.parse(bars[index]?.start ?? "");
    const end = Date.parse(bars[index]?.end ?? "");
    if (index < 0) return bars.length;
    return start < cutoff ? index + (cutoff - start) / (end - start) : 0;
  });

  const labels = $derived.by(() => {
    const step = Math.ceil(bars.length / Math.max(1, Math.floor(size.width / LABEL_SPACING)));
    const text = (bar: Bar): string => (hourly ? `${day(bar.start)} ${clock(bar.start)}` : day(bar.start));
    const kept = bars
      .map((bar, index) => ({ index, bar }))
      .filter(({ index }) => index % step === 0 && bars.length - index > step * 0.8);
    return kept.map(({ index, bar }) => ({ index, text: text(bar) }));
  });

  const caption = $derived.by(() => {
    const span = drag ? marked : hovered === null ? null : [hovered, hovered];
    const chosen = span ? bars.slice(span[0], (span[1] ?? 0) + 1) : [];
    const first = chosen[0];
    const last = chosen.at(-1);
    const snapshots = chosen.reduce((sum, bar) => sum + total(bar), 0);
    return first && last ? `${period(first.start, last.end, hourly)} · ${count(snapshots, "snapshot")}` : null;
  });

  const percent = (index: number): string => `${(100 * index) / bars.length}%`;
  const clamp = (index: number): number => Math.max(0, Math.min(bars.length - 1, index));

  function barAt(event: PointerEvent & { currentTarget: HTMLElement }): number {
    const { left, width } = event.currentTarget.getBoundingClientRect();
    return clamp(Math.floor(((event.clientX - left) / width) * bars.length));
  }

  function narrowTo(span: [number, number]): void {
    const first = bars[Math.min(...span)];
    const last = bars[Math.max(...span)];
    if (first && last)
      timeline.range = { label: period(first.start, last.end, hourly), since: first.start, until: last.end };
  }

  function onpointerdown(event: PointerEvent & { currentTarget: HTMLElement }): void {
    if (event.button !== 0) return;
    event.currentTarget.setPointerCapture(event.pointerId);
    drag = [barAt(event), barAt(event)];
  }

  function onpointermove(event: PointerEvent & { currentTarget: HTMLElement }): void {
    hovered = barAt(event);
    if (drag) drag = [drag[0], hovered];
  }

  function onpointerup(): void {
    const span = drag;
    drag = keyed = null;
    if (!span) return;
    const bar = bars[span[0]];
    // A plain click on a gap, or on the one bar that is marked, widens the time again.
    const isMarkedAlready = marked?.[0] === span[0] && marked[1] === span[0];
    if (span[0] === span[1] && (isMarkedAlready || (bar && total(bar) === 0))) timeline.range = timeline.zoom;
    else narrowTo(span);
  }

  function onkeydown(event: KeyboardEvent): void {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (event.key === "Escape" && timeline.range) {
      event.preventDefault();
      timeline.setPeriod(undefined);
    }
    if (!step) return;
    event.preventDefault();
    const [from, to] = (marked && (keyed ?? marked)) ?? [bars.length - 1, bars.length - 1 - step];
    keyed = [event.shiftKey ? from : clamp(to + step), clamp(to + step)];
    narrowTo(keyed);
  }
</script>

<section aria-label="Activity">
  <div
    class="plot"
    role="slider"
    tabindex="0"
    aria-label="Time range. Drag to narrow it, or use the arrow keys, with Shift to extend."
    aria-valuemin={0}
    aria-valuemax={bars.length}
    aria-valuenow={marked?.[0] ?? 0}
    aria-valuetext={timeline.range?.label ?? "Any time"}
    {@attach size.measure}
    {onpointerdown}
    {onpointermove}
    {onpointerup}
    onpointercancel={() => (drag = null)}
    onpointerleave={() => (hovered = null)}
    {onkeydown}
  >
    {#if marked}
      <div class="range" style:left={percent(marked[0])} style:width={percent(marked[1] - marked[0] + 1)}></div>
    {/if}
    {#each bars as bar, index (bar.start)}
      <div
        class={[
          "slot",
          { outside: marked ? index < marked[0] || index > marked[1] : index + 1 <= cut, hovered: index === hovered },
        ]}
      >
        <!-- Heights follow the square root, so that one busy day does not flatten all the others. -->
        <div class={["bar", { empty: total(bar) === 0 }]} style:height="{100 * Math.sqrt(total(bar) / tallest)}%">
          {#each Object.entries(bar.counts) as [kind, snapshots] (kind)}
            <div data-store={kind} style:--store={library.storeColour(kind)} style:flex-grow={snapshots}></div>
          {/each}
        </div>
      </div>
    {/each}
    {#if cut > 0 && cut < bars.length}
      <div class={["cut", { late: cut > 0.9 * bars.length }]} style:left={percent(cut)}>
        <span>{spanOf(retention.limits?.days ?? 0)}</span>
      </div>
    {/if}
  </div>
  <div class="axis muted" aria-hidden="true">
    {#each labels as { index, text } (index)}<span style:left={percent(index)}>{text}</span>{/each}
    {#if bars.length > 0 && !timeline.zoom?.until}<span class="end">{hourly ? "Now" : "Today"}</span>{/if}
  </div>
  <div class="caption muted figures">
    <span class="words">
      {caption ?? (marked || (cut > 0 && cut < bars.length / 6) ? "" : "Drag to narrow the time")}
    </span>
    {#if timeline.range}
      {#if timeline.zoom !== timeline.range && !hourly}
        <button class="link" onclick={() => (timeline.zoom = timeline.range)}><ZoomIn size={12} />Zoom in</button>
      {/if}
      <button class="link" onclick={() => timeline.setPeriod(undefined)}><X size={12} />Show all time</button>
    {/if}
  </div>
</section>

<style>
  section {
    position: relative;
    display: flex;
    flex: none;
    flex-direction: column;
    height: clamp(78px, 11.5vh, 98px);
    padding: 22px 16px 0;
    border-bottom: 1px solid var(--line);
  }

  /* In a short window the diff needs the room more than the chart does. */
  @media (max-height: 560px) {
    section {
      display: none;
    }
  }

  .plot {
    position: relative;
    display: flex;
    flex: 1;
    min-height: 0;
    border-radius: 4px;
    cursor: crosshair;
    touch-action: none;
  }

  .range {
    position: absolute;
    inset-block: -3px;
    border: 1px solid var(--accent);
    border-radius: 5px;
    background: var(--accent-faint);
  }

  .cut {
    position: absolute;
    inset-block: -4px -2px;
    border-left: 1px dashed var(--removed);
    color: var(--removed);
    font-size: 11px;
    white-space: nowrap;
    pointer-events: none;
  }

  .cut span {
    position: absolute;
    top: -15px;
    left: -1px;
    z-index: 1;
    padding: 0 6px;
    border-radius: 4px;
    background: var(--removed-line);
    transform: translateX(-50%);
  }

  .cut.late span {
    transform: translateX(-100%);
  }

  .slot {
    position: relative;
    display: flex;
    flex: 1;
    align-items: flex-end;
    justify-content: center;
    min-width: 0;
    border-radius: 3px;
  }

  .hovered {
    background: var(--hover);
  }

  .outside {
    opacity: 0.3;
  }

  .bar {
    display: flex;
    flex-direction: column-reverse;
    width: min(70%, 12px);
    min-height: 5px;
    overflow: hidden;
    border-radius: 3px;
  }

  .bar.empty {
    min-height: 2px;
    background: var(--line);
  }

  .bar > div {
    min-height: 2px;
    background: var(--store);
  }

  .axis {
    position: relative;
    height: 25px;
    font-size: 11px;
    line-height: 25px;
  }

  .axis span {
    position: absolute;
    white-space: nowrap;
  }

  .end {
    right: 0;
  }

  .caption {
    position: absolute;
    top: 3px;
    left: 16px;
    right: 16px;
    display: flex;
    font-size: 11px;
  }

  .caption .link {
    display: flex;
    align-items: center;
    gap: 3px;
    margin-left: 14px;
  }

  .words {
    flex: 1;
  }
</style>
