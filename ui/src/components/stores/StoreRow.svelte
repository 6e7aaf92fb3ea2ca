<!-- One store in the Stores view, with its problems. -->
<script lang="ts">
  import Info from "@lucide/svelte/icons/info";
  import TriangleAlert from "@lucide/svelte/icons/triangle-alert";

  import { day, number, size, visible, within } from "../../lib/format";
  import type { StoreDetail } from "../../lib/wire";
  import { library } from "../../state/library.svelte";
  import { navigation } from "../../state/navigation.svelte";
  import { timeline } from "../../state/timeline.svelte";

  const PROBLEMS_SHOWN_AT_FIRST = 2;
  const MOST_PROBLEMS_SHOWN = 200;

  const { store, onchange }: { store: StoreDetail; onchange: () => void } = $props();

  let showsAll = $state(false);
  const problems = $derived(store.problems.slice(0, showsAll ? MOST_PROBLEMS_SHOWN : PROBLEMS_SHOWN_AT_FIRST));
  const span = $derived([...new Set([store.oldest, store.newest].flatMap((time) => (time ? day(time) : [])))]);
  const daysLeft = $derived(store.expires && Math.ceil((Date.parse(store.expires) - Date.now()) / 86_400_000));

  function showSnapshots(): void {
    timeline.clearFilters();
    navigation.show("snapshots");
    timeline.store = store.kind;
    timeline.project = store.project ?? undefined;
  }
</script>

<tbody data-store={store.kind} style:--store={library.storeColour(store.kind)}>
  <tr>
    <td>
      <div class="tool">
        <span class="dot"></span>
        <b class="clip">{visible(store.tool)}</b>
        {#if store.project}<span class="clip muted">{library.projectName(store.project)}</span>{/if}
        {#if store.added_as}
          {const place = $derived(store.added_as)}
          <button
            class="link"
            title="Stop reading {library.place(place)}"
            onclick={() => library.removeStore(place).then(onchange)}
          >
            Remove
          </button>
        {/if}
      </div>
      <div class="clip muted selectable small place" title={visible(store.path)}>{library.place(store.path)}</div>
    </td>
    <td class="amount figures">
      <button class="link" aria-label="Show its {number(store.snapshots)} snapshots" onclick={showSnapshots}>
        {number(store.snapshots)}
      </button>
    </td>
    <td class="amount figures">{size(store.bytes)}</td>
    <td class="span figures">{span.join(" – ") || "–"}</td>
    <td class="expiry">
      {#if typeof daysLeft === "number" && store.expires}
        <div class={{ soon: daysLeft <= 3 }}>
          {daysLeft > 0 ? `The oldest on ${day(store.expires)}` : "Any time now"}
        </div>
      {/if}
      <div class="muted small">{visible(store.lifetime)}</div>
    </td>
  </tr>
  {#if problems.length > 0}
    <tr>
      <td colspan="5" class="problems small">
        {#each problems as { kind, path, message } (path + message)}
          <p class={["selectable", kind === "unused" ? "muted" : "soon"]}>
            {#if kind === "unused"}<Info size={13} />{:else}<TriangleAlert size={13} />{/if}
            <span>{path === store.path ? "" : `${within(store.path, path)}: `}{visible(message)}</span>
          </p>
        {/each}
        {#if store.problems.length > problems.length}
          <button class="link" disabled={showsAll} onclick={() => (showsAll = true)}>
            {number(store.problems.length - problems.length)} more{showsAll ? ", which backtrail stores lists" : ""}
          </button>
        {/if}
      </td>
    </tr>
  {/if}
</tbody>

<style>
  td {
    padding: 10px 0 10px 16px;
    vertical-align: top;
  }

  tr:last-child td {
    border-bottom: 1px solid var(--line);
  }

  .tool {
    display: flex;
    align-items: center;
    gap: 7px;
  }

  .dot {
    border-radius: 2.5px;
  }

  b {
    font-weight: 600;
  }

  .small {
    font-size: 12px;
  }

  .place {
    padding-left: 16px;
  }

  .amount {
    text-align: right;
    white-space: nowrap;
  }

  .span {
    padding-left: 28px;
  }

  .expiry {
    padding-right: 16px;
  }

  .soon {
    color: var(--warning);
  }

  .problems {
    padding: 0 16px 10px 32px;
  }

  p {
    display: flex;
    gap: 6px;
  }

  p :global(svg) {
    margin-top: 2px;
  }
</style>
