<!-- One snapshot on the timeline. -->
<script lang="ts">
  import Pin from "@lucide/svelte/icons/pin";

  import { clock, count, moment, visible, within } from "../../lib/format";
  import { hasMatch } from "../../lib/matches";
  import type { TimelineRow } from "../../lib/wire";
  import { library } from "../../state/library.svelte";
  import { timeline } from "../../state/timeline.svelte";
  import Marked from "../common/Marked.svelte";
  import TreeRow from "../common/TreeRow.svelte";

  interface Props {
    index: number;
    /** Undefined while its page loads. */
    snapshot: TimelineRow | undefined;
    isOpen: boolean;
    onopen: () => void;
  }

  const { index, snapshot, isOpen, onopen }: Props = $props();

  function sourceOf({ trigger, store, agent }: TimelineRow): string {
    if (trigger === "pre_restore") return "Pre-restore";
    return library.storeTitle(store, agent);
  }

  /** The prompt itself stands above the row. */
  function stepName({ tool, before_edit }: TimelineRow): string {
    return tool === "prompt" ? "Before the prompt" : before_edit ? "Before a step" : "After a step";
  }

  /** The text that matched the search, if the rest of the row does not show the match. */
  function evidence({
    found_by,
    project,
    title,
    label,
    tool,
    agent,
    id,
    native_id,
    tags,
  }: TimelineRow): string | undefined {
    const unseen = timeline.terms.filter((term) => !hasMatch(`${title} ${library.projectName(project)}`, [term]));
    const others = [
      found_by && within(project, found_by),
      label,
      ...tags,
      tool,
      agent,
      id,
      native_id,
      library.place(project),
    ];
    return others.flatMap((text) => (text && hasMatch(text, unseen) ? visible(text) : []))[0];
  }
</script>

{#if snapshot}
  {const { time, store, project, files } = $derived(snapshot)}
  {const title = $derived(visible(snapshot.title))}
  {const source = $derived(sourceOf(snapshot))}
  {const held = $derived(
    snapshot.unavailable ? "unavailable" : snapshot.note ? (snapshot.tool ?? "note") : count(files, "file"),
  )}
  {const colour = $derived(library.storeColour(store))}
  {const found = $derived(evidence(snapshot))}
  <TreeRow
    class={["snapshot", { muted: snapshot.unavailable }]}
    {index}
    total={timeline.total}
    {isOpen}
    aria-label="{moment(time)}, {title}, {source}, {library.projectName(project)}, {held}{snapshot.pinned
      ? ', pinned'
      : ''}"
    data-store={store}
    onclick={onopen}
  >
    <time class="muted figures" datetime={time} title={moment(time, true)}>{clock(time)}</time>
    <span class={["dot", { open: isOpen }]} style:--store={colour}></span>
    <div class="words">
      <div class="clip title" {title}><Marked text={snapshot.prompt ? stepName(snapshot) : title} /></div>
      <!-- The names of stores and projects come with the overview. -->
      <div class="clip muted detail" style:visibility={library.overview ? null : "hidden"}>
        <b style:color={colour}>{source}</b> · <Marked text={library.projectName(project)} /> · {#if found}<Marked
            text={found}
          />{:else}{[held, ...snapshot.tags.map((tag) => `#${visible(tag)}`)].join(" · ")}{/if}
      </div>
    </div>
    {#if snapshot.pinned}<span class="pin" title="Pinned"><Pin size={13} fill="currentColor" /></span>{/if}
  </TreeRow>
{:else}
  <div class="placeholder" aria-hidden="true"></div>
{/if}

<style>
  time {
    flex: none;
    width: 37px;
    font-size: 12px;
    line-height: 20px;
  }

  .dot {
    margin-top: 5.5px;
  }

  .dot.open {
    box-shadow:
      0 0 0 2px var(--surface),
      0 0 0 3.5px var(--store);
  }

  .pin {
    display: flex;
    margin-top: 4px;
    color: var(--accent-text);
  }

  .detail {
    white-space: nowrap;
  }

  b {
    font-weight: 600;
  }

  .placeholder {
    width: 55%;
    height: 28px;
    margin: 12px 0 0 77px;
    border-radius: 6px;
    background: var(--hover);
  }
</style>
