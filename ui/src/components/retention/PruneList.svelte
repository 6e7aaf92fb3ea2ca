<!-- What would go and what is spared, store by store. -->
<script lang="ts">
  import ChevronDown from "@lucide/svelte/icons/chevron-down";
  import ChevronRight from "@lucide/svelte/icons/chevron-right";
  import { SvelteSet } from "svelte/reactivity";

  import { moment, number, sentence, size, visible, within } from "../../lib/format";
  import type { StorePrune, Verdict } from "../../lib/wire";
  import { library } from "../../state/library.svelte";
  import { amount } from "../../state/retention.svelte";
  import StoreDot from "../common/StoreDot.svelte";
  import VirtualList from "../common/VirtualList.svelte";

  /** With more rows than this, the stores start folded, so that none is buried under another's list. */
  const FEW_ROWS = 8;

  const { stores, ticked }: { stores: StorePrune[]; ticked: SvelteSet<string> } = $props();
  const toggled = new SvelteSet<string>();

  type Judged = Pick<Verdict, "time" | "title" | "project" | "reason">;

  const verdicts = (store: StorePrune): Judged[] => [
    ...store.spared,
    ...store.remove,
    ...store.versions.map(({ time, project, path, size: bytes }) => ({
      time,
      project,
      title: `A version of ${within(project, path)}, ${size(bytes)}`,
      reason: null,
    })),
  ];
  const startsOpen = $derived(stores.length === 1 || stores.flatMap(verdicts).length <= FEW_ROWS);
  const isOpen = (store: StorePrune): boolean => startsOpen !== toggled.has(store.path);
  const rows = $derived(
    stores.flatMap((store): { store: StorePrune; verdict?: Judged }[] => [
      { store },
      ...(isOpen(store) ? verdicts(store).map((verdict) => ({ store, verdict })) : []),
    ]),
  );

  function toggle(set: SvelteSet<string>, path: string): void {
    if (!set.delete(path)) set.add(path);
  }

  function tally({ remove, spared, versions, bytes }: StorePrune): string {
    const going = remove.length + versions.length > 0 && `${amount(remove.length, versions.length)} · ${size(bytes)}`;
    return [going, spared.length > 0 && `${number(spared.length)} kept`].filter(Boolean).join(" · ");
  }
</script>

<VirtualList label="Snapshots past the limits" items={rows} rowHeight={38}>
  {#snippet row({ store, verdict })}
    {const isChosen = $derived(store.own || ticked.has(store.path))}
    {#if verdict}
      <span class={["tag verdict", { kept: verdict.reason, gone: !verdict.reason && isChosen }]}>
        {verdict.reason ? "Kept" : isChosen ? "Remove" : "Can go"}
      </span>
      <div class="what" title={verdict.reason && sentence(verdict.reason)}>
        <div class="clip">
          <span class="muted figures">{moment(verdict.time)}</span>
          {visible(verdict.title)}{#if !store.project}<span class="muted">
              · {library.projectName(verdict.project)}
            </span>{/if}
        </div>
        {#if verdict.reason}<div class="clip muted remark">{sentence(verdict.reason)}</div>{/if}
      </div>
    {:else}
      <label class="store" title={library.place(store.path)}>
        <input
          type="checkbox"
          checked={isChosen && store.remove.length + store.versions.length > 0}
          disabled={store.own || store.remove.length === 0}
          onchange={() => toggle(ticked, store.path)}
        />
        <StoreDot kind={store.kind} />
        <div class="what">
          <div class="clip"><b>{library.storeTitle(store.kind)}</b></div>
          <div class="clip muted remark">
            {store.own
              ? "Pruned automatically. A restore cannot be undone once its snapshot goes"
              : library.place(store.path)}
          </div>
        </div>
      </label>
      <button class="link fold figures" aria-expanded={isOpen(store)} onclick={() => toggle(toggled, store.path)}>
        {tally(store)}
        {#if isOpen(store)}<ChevronDown size={14} />{:else}<ChevronRight size={14} />{/if}
      </button>
    {/if}
  {/snippet}
</VirtualList>

<style>
  .store {
    display: flex;
    flex: 1;
    align-items: center;
    gap: 9px;
    min-width: 0;
  }

  b {
    font-weight: 600;
  }

  .fold {
    display: flex;
    align-items: center;
    gap: 3px;
    font-size: 12px;
  }

  .verdict {
    width: 62px;
    margin-left: 24px;
  }

  .what {
    min-width: 0;
    line-height: 1.3;
  }

  .what .clip {
    white-space: nowrap;
  }

  .remark {
    font-size: 11.5px;
  }
</style>
