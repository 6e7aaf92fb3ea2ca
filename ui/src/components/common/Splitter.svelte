<!-- The edge of a pane, which can be dragged. A double click lets the pane follow the window again. -->
<script lang="ts">
  import { geometry, type Pane } from "../../state/geometry.svelte";

  const KEY_STEP = 16;

  /** The pane to resize. The left edge of the splitter's parent must be that pane's left edge. */
  const { pane, label }: { pane: Pane; label: string } = $props();
  let edge: HTMLElement;
  let isDragging = $state(false);

  function onpointerdown(event: PointerEvent): void {
    if (event.button !== 0) return;
    edge.setPointerCapture(event.pointerId);
    isDragging = true;
  }

  function onpointermove(event: PointerEvent): void {
    const left = edge.parentElement?.getBoundingClientRect().left ?? 0;
    if (isDragging) geometry.resize(pane, Math.round(event.clientX - left));
  }

  function selectNoText(event: MouseEvent): void {
    event.preventDefault();
  }

  function onkeydown(event: KeyboardEvent): void {
    const step = { ArrowLeft: -KEY_STEP, ArrowRight: KEY_STEP }[event.key];
    if (step) geometry.resize(pane, edge.offsetLeft + step);
  }
</script>

<!-- svelte-ignore a11y_no_noninteractive_tabindex, a11y_no_noninteractive_element_interactions (a separator that can be moved is a control) -->
<div
  class={["splitter", { isDragging }]}
  id="{pane}-edge"
  role="separator"
  tabindex="0"
  aria-orientation="vertical"
  aria-label={label}
  aria-valuenow={geometry.widths[pane] ?? undefined}
  aria-valuemax={innerWidth}
  style:left="var(--{pane}-width)"
  bind:this={edge}
  {onpointerdown}
  {onpointermove}
  onmousedown={selectNoText}
  onlostpointercapture={() => (isDragging = false)}
  ondblclick={() => geometry.resize(pane, null)}
  {onkeydown}
></div>

<style>
  .splitter {
    position: absolute;
    inset-block: 0;
    z-index: 2;
    width: 7px;
    border-inline: 2px solid transparent;
    outline: none;
    transform: translateX(-3px);
    cursor: col-resize;
    touch-action: none;
  }

  .splitter:is(:hover, :focus-visible, .isDragging) {
    background: var(--accent) padding-box;
  }
</style>
