<!-- The top bar: the search, the filters, and Undo and Redo. -->
<script lang="ts">
  import Redo2 from "@lucide/svelte/icons/redo-2";
  import Search from "@lucide/svelte/icons/search";
  import Undo2 from "@lucide/svelte/icons/undo-2";

  import { moment, visible } from "../lib/format";
  import { isForThePage, listElement } from "../lib/keys";
  import type { LoggedRestore } from "../lib/wire";
  import { library } from "../state/library.svelte";
  import { navigation } from "../state/navigation.svelte";
  import { restorer } from "../state/restorer.svelte";
  import { timeline } from "../state/timeline.svelte";
  import Menu from "./common/Menu.svelte";
  import type { MenuItem } from "./common/MenuItems.svelte";

  const PERIODS = { "Last hour": 1, "Last 24 hours": 24, "Last 7 days": 7 * 24, "Last 30 days": 30 * 24 };

  let searchBox: HTMLInputElement;
  // An interrupted restore is settled from its banner.
  const { undo, redo } = $derived(
    restorer.undoState.interrupted.some(({ number }) => number === restorer.undoState.undo?.number)
      ? { undo: null, redo: null }
      : restorer.undoState,
  );
  const periods: MenuItem[] = $derived([
    { label: "Any time", isChosen: !timeline.range, run: () => timeline.setPeriod(undefined) },
    ...Object.entries(PERIODS).map(([label, hours]) => ({
      label,
      isChosen: timeline.range?.label === label,
      run: () => {
        navigation.leaveForFilter();
        timeline.setPeriod({ label, since: new Date(Date.now() - hours * 3_600_000).toISOString() });
      },
    })),
    {
      label: "Choose on a chart",
      isChosen: navigation.hasChart,
      startsGroup: true,
      run: () => {
        navigation.showsChart = !navigation.hasChart;
        navigation.leaveForFilter();
      },
    },
  ]);

  const tools: MenuItem[] = $derived(
    [undefined, ...(library.overview?.tools ?? [])].map((tool) => ({
      label: tool ? visible(tool) : "All tools",
      isChosen: timeline.tool === tool,
      run: () => (timeline.tool = tool),
    })),
  );

  const kinds: MenuItem[] = $derived(
    [
      undefined,
      ...(library.overview?.kinds
        .map(({ kind }) => kind)
        .filter((kind) => library.overview?.stores.some((store) => store.kind === kind)) ?? []),
    ].map((store) => ({
      label: store ? library.storeTitle(store) : "All stores",
      store,
      isChosen: timeline.store === store,
      run: () => (timeline.store = store),
    })),
  );

  const agentName = (agent: string | undefined): string =>
    agent === undefined ? "All agents" : library.agentTitle(agent);
  const agents: MenuItem[] = $derived(
    [undefined, ...library.agents, ""].map((agent) => ({
      label: agentName(agent),
      isChosen: timeline.agent === agent,
      run: () => {
        navigation.leaveForFilter();
        timeline.agent = agent;
      },
    })),
  );

  function search(text: string): void {
    navigation.leaveForFilter();
    timeline.search = text;
  }

  function describe(verb: string, restore: LoggedRestore | null): string {
    if (!restore) return `Nothing to ${verb.toLowerCase()}`;
    return `${verb} the restore of ${visible(restore.subject)} in ${library.projectName(restore.project)} (${moment(restore.time)})`;
  }

  function reverse(restore: LoggedRestore | null): void {
    if (restore) void restorer.reverse(restore.number);
  }

  function onkeydown(event: KeyboardEvent): void {
    if (!isForThePage(event)) return;
    const isChord = event.ctrlKey || event.metaKey;
    if (event.key === "/" || (isChord && ["f", "k"].includes(event.key))) searchBox.select();
    else if (isChord && event.key.toLowerCase() === "z" && !event.repeat) reverse(event.shiftKey ? redo : undo);
    else return;
    event.preventDefault();
  }

  function onSearchKey(event: KeyboardEvent): void {
    if (event.key === "Escape" && timeline.search) timeline.search = "";
    else if (["Escape", "Enter", "ArrowDown"].includes(event.key)) {
      searchBox.blur();
      listElement()?.focus();
    }
  }
</script>

<svelte:window {onkeydown} />

<header>
  <label class="search">
    <Search size={15} />
    <input
      id="search"
      bind:this={searchBox}
      bind:value={() => timeline.search, search}
      onkeydown={onSearchKey}
      aria-label="Search"
      placeholder={navigation.view === "inside"
        ? "Text to find in every version"
        : "Search prompts, commands, files and their contents, or drop a file here"}
      spellcheck="false"
      autocomplete="off"
    />
    <span class="hint" aria-hidden="true">{navigator.userAgent.includes("Mac") ? "⌘" : "Ctrl"} K</span>
  </label>
  {#if navigation.view === "timeline" || !navigation.isFilterable}
    <Menu label="Agent: {agentName(timeline.agent)}" items={agents}>
      <span class={["clip tool", { narrowed: timeline.agent !== undefined }]}>{agentName(timeline.agent)}</span>
    </Menu>
  {:else if navigation.listsSnapshots}
    <Menu label="Store: {timeline.store ?? 'all'}" items={kinds}>
      <span class={["clip tool", { narrowed: timeline.store }]}>
        {timeline.store ? library.storeTitle(timeline.store) : "All stores"}
      </span>
    </Menu>
    <Menu label="Tool: {timeline.tool ?? 'all'}" items={tools}>
      <span class={["clip tool", { narrowed: timeline.tool }]}>{visible(timeline.tool ?? "All tools")}</span>
    </Menu>
  {/if}
  <Menu label="Time: {timeline.range?.label ?? 'any'}" items={periods}>
    <span class={{ narrowed: timeline.range }}>{timeline.range?.label ?? "Any time"}</span>
  </Menu>
  <button
    class="button icon"
    id="undo"
    aria-label={describe("Undo", undo)}
    disabled={!undo || restorer.isBusy}
    title={describe("Undo", undo)}
    onclick={() => reverse(undo)}
  >
    <Undo2 size={16} />
  </button>
  <button
    class="button icon"
    id="redo"
    aria-label={describe("Redo", redo)}
    disabled={!redo || restorer.isBusy}
    title={describe("Redo", redo)}
    onclick={() => reverse(redo)}
  >
    <Redo2 size={16} />
  </button>
</header>

<style>
  header {
    display: flex;
    flex: none;
    align-items: center;
    gap: 8px;
    height: 52px;
    padding: 0 16px;
    border-bottom: 1px solid var(--line);
  }

  .search {
    min-width: 0;
    display: flex;
    flex: 1;
    align-items: center;
    gap: 8px;
    height: 32px;
    padding: 0 10px;
    border: 1px solid var(--control-line);
    border-radius: 7px;
    color: var(--muted);
  }

  .search:focus-within {
    border-color: var(--accent);
    box-shadow: 0 0 0 1px var(--accent);
  }

  input {
    width: 100%;
    outline: none;
    color: var(--text);
    text-overflow: ellipsis;
  }

  input::placeholder {
    color: var(--muted);
  }

  .hint {
    flex: none;
    color: var(--faint);
    font-size: 12px;
  }

  #redo {
    margin-left: -6px;
  }

  .tool {
    max-width: 120px;
  }

  .narrowed {
    color: var(--accent-text);
    font-weight: 600;
  }
</style>
