<!-- The timeline: changes by day, and the open prompt's steps beneath it. -->
<script lang="ts">
  import History from "@lucide/svelte/icons/history";
  import { tick, untrack } from "svelte";

  import { canUndo, idleSummary, isIdle } from "../../lib/changes";
  import { dayHeading } from "../../lib/format";
  import { type Move, moveFor } from "../../lib/keys";
  import { Size } from "../../lib/size.svelte";
  import { Queue } from "../../lib/tasks";
  import type { Change, ChangeGroup } from "../../lib/wire";
  import { changes } from "../../state/changes.svelte";
  import { library } from "../../state/library.svelte";
  import { navigation } from "../../state/navigation.svelte";
  import { reviewer } from "../../state/reviewer.svelte";
  import { selection } from "../../state/selection.svelte";
  import { timeline } from "../../state/timeline.svelte";
  import { toasts } from "../../state/toasts.svelte";
  import Notice from "../common/Notice.svelte";
  import NoMatch from "../NoMatch.svelte";
  import SnapshotFiles from "../timeline/SnapshotFiles.svelte";
  import ChangeRow from "./ChangeRow.svelte";

  /** Drawing a review for each letter would hold up the results. */
  const TYPING_PAUSE_MS = 120;
  const NEAR_AN_END = 300;
  const ROWS_IN_A_PAGE = 8;

  let scroller = $state<HTMLElement>();
  let filesPlace = $state<HTMLElement>();
  let scrollTop = $state(0);
  /** The prompt whose idle steps are shown. */
  let unfolded = $state<string>();
  let isSliding = false;
  const size = new Size();
  const moves = new Queue();

  const groups = $derived(changes.groups ?? []);
  const isSearch = $derived(Boolean(changes.loadedFilter?.search));
  const openGroup = $derived(
    groups.find(({ change, steps }) => [change, ...steps].some(({ id }) => id === reviewer.id)),
  );

  function stepsOf(group: ChangeGroup): Change[] {
    if (group !== openGroup && !isSearch) return [];
    const showsAll = unfolded === group.change.id;
    const isFound = ({ title }: Change): boolean => timeline.terms.some((term) => title.toLowerCase().includes(term));
    const steps = group.steps.filter((step) => showsAll || !isIdle(step) || step.id === reviewer.id || isFound(step));
    return group === openGroup ? steps : steps.slice(0, 3);
  }

  const rows = (): Change[] => groups.flatMap((group) => [group.change, ...stepsOf(group)]);

  // Rows come and go above the ones being read, which must stay where they are.
  let anchor: { row: HTMLElement; top: number } | undefined;
  $effect.pre(() => {
    void [groups, openGroup];
    untrack(() => {
      const top = scroller?.scrollTop ?? 0;
      const isInView = (row: HTMLElement | null): row is HTMLElement =>
        row !== null && row.offsetTop >= top && row.offsetTop < top + size.height;
      const row = [
        document.getElementById(reviewer.id ?? ""),
        ...(scroller?.querySelectorAll<HTMLElement>(".change") ?? []),
      ].find(isInView);
      anchor = row && (top > 0 || changes.offset > 0) ? { row, top: row.offsetTop - top } : undefined;
    });
  });
  $effect(() => {
    void [groups, openGroup];
    if (scroller && anchor?.row.isConnected) scroller.scrollTop = anchor.row.offsetTop - anchor.top;
  });

  // A new filter starts at its first result. A change that was asked for by name stays open, whatever is listed.
  let listedFor = untrack(() => (reviewer.id ? JSON.stringify(changes.filter) : ""));
  $effect(() => {
    const filter = JSON.stringify(changes.loadedFilter);
    // A restore is the repair of some damage, so undoing it is not offered unasked.
    const first = (!isSearch && groups.find(({ change }) => canUndo(change) && change.kind !== "restore")) || groups[0];
    if (filter !== JSON.stringify(changes.filter)) return;
    untrack(() => {
      const isNew = filter !== listedFor;
      listedFor = filter;
      if (isNew) {
        moves.drop();
        if (scroller) scroller.scrollTop = 0;
      }
      if (isNew || (!reviewer.isUsersChoice && (!reviewer.id || library.isSearching)))
        reviewer.open(first?.change ?? null, false, isSearch ? TYPING_PAUSE_MS : 0);
    });
  });

  $effect(() => {
    if (document.activeElement === document.body) scroller?.focus();
  });
  $effect(() => {
    void [groups, size.height];
    untrack(onscroll);
  });
  $effect(() => {
    const id = reviewer.id;
    if (id && scroller) untrack(() => document.getElementById(id)?.scrollIntoView({ block: "nearest" }));
  });

  function onscroll(): void {
    if (!scroller) return;
    scrollTop = scroller.scrollTop;
    const wantsOlder = changes.hasOlder && scroller.scrollHeight - scrollTop - scroller.clientHeight < NEAR_AN_END;
    const wantsNewer = changes.offset > 0 && scrollTop < NEAR_AN_END;
    if (isSliding || (!wantsOlder && !wantsNewer)) return;
    isSliding = true;
    void (wantsOlder ? changes.older() : changes.newer()).then(() => (isSliding = false));
  }

  async function go(move: Move, dropped: AbortSignal): Promise<void> {
    const here = (): number => rows().findIndex(({ id }) => id === reviewer.id);
    if ("step" in move && selection.fileIndex >= 0 && selection.chooseFileAt(selection.fileIndex + move.step)) return;
    const by = "step" in move ? move.step : move.to;
    if (by === Infinity) await changes.toOldest();
    else if (by === 0) await changes.toNewest();
    else if (here() + by >= rows().length && changes.hasOlder) await changes.older();
    else if (here() + by < 0 && changes.offset > 0) await changes.newer();
    await tick();
    const target = rows()[by === 0 ? 0 : Math.max(0, Math.min(rows().length - 1, here() + by))];
    if (target && !dropped.aborted) reviewer.open(target);
  }

  function onkeydown(event: KeyboardEvent): void {
    const move = event.target === scroller && moveFor(event, 0, ROWS_IN_A_PAGE, Infinity);
    if (!move) return;
    event.preventDefault();
    moves.add((dropped) => go(move, dropped)).catch(toasts.fail);
  }
</script>

{#if changes.failure}
  <Notice title="Cannot list the changes" isFailure>
    {changes.failure.message}
    {#snippet actions()}<button class="button" onclick={changes.reload}>Try again</button>{/snippet}
  </Notice>
{:else if !changes.groups || (groups.length === 0 && library.isSearching && !timeline.isFiltered)}
  <Notice title="Looking for changes…" isLoading />
{:else if groups.length === 0 && (isSearch || timeline.range || timeline.agent !== undefined)}
  <NoMatch noun="change" />
{:else if groups.length === 0}
  <Notice title="No changes yet" icon={History}>
    Each prompt, command and edit appears here once Backtrail has a copy from before it.
    {#snippet actions()}<button class="button" onclick={() => navigation.show("protection")}>
        See what is protected
      </button>{/snippet}
  </Notice>
{:else}
  <div
    class="tree"
    id="changes"
    role="tree"
    tabindex="0"
    aria-label="Changes"
    aria-activedescendant={openGroup && (reviewer.id ?? undefined)}
    bind:this={scroller}
    {@attach size.measure}
    {onscroll}
    {onkeydown}
    onclickcapture={() => moves.drop()}
  >
    {#each groups as group, index (group.change.id)}
      {const { change } = $derived(group)}
      {const day = $derived(dayHeading(change.started))}
      {const previous = $derived(groups[index - 1])}
      {const steps = $derived(stepsOf(group))}
      {const idle = $derived(group === openGroup ? group.steps.filter((step) => !steps.includes(step)) : [])}
      {#if !previous || dayHeading(previous.change.started) !== day}<div class="day" aria-hidden="true">{day}</div>{/if}
      <ChangeRow {change} steps={group.steps} />
      {#if steps.length + idle.length > 0}
        <div class="steps" role="group">
          {#each steps as step (step.id)}<ChangeRow change={step} isStep />{/each}
          {#if idle.length > 0}
            <button class="idle muted" aria-expanded="false" onclick={() => (unfolded = change.id)}>
              {idleSummary(idle)}
            </button>
          {/if}
        </div>
      {:else if group === openGroup && change.kind === "checkpoint"}
        {const from = $derived(scrollTop - (filesPlace?.offsetTop ?? 0))}
        <div bind:this={filesPlace}>
          <SnapshotFiles from={from - NEAR_AN_END} to={from + size.height + NEAR_AN_END} indent={12} />
        </div>
      {/if}
    {/each}
  </div>
{/if}

<style>
  .tree {
    position: relative;
    padding-bottom: 12px;
    overflow-anchor: none;
    scroll-padding: 36px 0 8px;
  }

  .day {
    position: sticky;
    top: 0;
    z-index: 1;
    padding: 12px 18px 5px;
    background: var(--surface);
    color: var(--muted);
    font-size: 12px;
    font-weight: 600;
  }

  .steps {
    margin: 2px 8px 8px 26px;
    padding-left: 5px;
    border-left: 2px solid var(--line);
  }

  .idle {
    width: 100%;
    height: 28px;
    padding: 0 8px;
    border-radius: 6px;
    outline-offset: -2px;
  }

  .idle:hover {
    background: var(--hover);
  }
</style>
