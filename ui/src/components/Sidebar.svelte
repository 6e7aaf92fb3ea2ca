<!-- The sidebar, which chooses the view, the project and the kind of store. -->
<script lang="ts">
  import Keyboard from "@lucide/svelte/icons/keyboard";
  import Plus from "@lucide/svelte/icons/plus";
  import Search from "@lucide/svelte/icons/search";
  import Settings from "@lucide/svelte/icons/settings";
  import Shield from "@lucide/svelte/icons/shield";

  import icon from "../../../icons/backtrail.svg";
  import { number, size } from "../lib/format";
  import { moveFor } from "../lib/keys";
  import { files } from "../state/files.svelte";
  import { library } from "../state/library.svelte";
  import { navigation, VIEWS } from "../state/navigation.svelte";
  import { protector } from "../state/protector.svelte";
  import { restorer } from "../state/restorer.svelte";
  import { timeline } from "../state/timeline.svelte";
  import StoreDot from "./common/StoreDot.svelte";

  const views = Object.keys(VIEWS) as (keyof typeof VIEWS)[];
  const tallies = $derived({
    timeline: library.total,
    deleted: files.deleted,
    pinned: library.overview?.pinned,
    restores: restorer.log?.length,
    stores: library.overview?.stores.length,
    inside: undefined,
  });

  const projects = $derived(
    (library.overview?.projects ?? [])
      .map((project) => ({ ...project, name: library.projectName(project.path) }))
      // The most recently changed project comes first, as it is the likeliest to be damaged.
      .sort((a, b) => Date.parse(b.latest) - Date.parse(a.latest)),
  );
  const kinds = $derived(
    (library.overview?.kinds ?? []).flatMap((kind) => {
      const stores = library.overview?.stores.filter((store) => store.kind === kind.kind) ?? [];
      return stores.length > 0 ? [{ ...kind, bytes: stores.reduce((sum, store) => sum + store.bytes, 0) }] : [];
    }),
  );

  function show(view: keyof typeof VIEWS): void {
    // A second click shows all of it.
    if (view === navigation.view) timeline.clearFilters();
    navigation.show(view);
  }

  function toggle(filter: "project" | "store", value: string): void {
    navigation.leaveForFilter();
    timeline[filter] = timeline[filter] === value ? undefined : value;
  }

  /** The sidebar is one stop for Tab, and the arrows move within it. */
  function onkeydown(event: KeyboardEvent & { currentTarget: HTMLElement }): void {
    const buttons = [...event.currentTarget.querySelectorAll("button")];
    const current = buttons.findIndex((button) => button === event.target);
    const move = moveFor(event, current, 10, buttons.length);
    if (!move) return;
    event.preventDefault();
    buttons[Math.max(0, Math.min(buttons.length - 1, "to" in move ? move.to : current + move.step))]?.focus();
  }
</script>

<!-- svelte-ignore a11y_no_noninteractive_element_interactions (the keys come from its buttons) -->
<nav aria-label="Views, projects and stores" {onkeydown}>
  <h1><img src={icon} alt="" width="22" height="22" />Backtrail</h1>
  {#each views as view, position (view)}
    {const isShown = $derived(view === navigation.view)}
    <button
      class="item"
      id="view-{view}"
      tabindex={isShown || (position === 0 && navigation.view === "brought") ? 0 : -1}
      aria-pressed={isShown}
      onclick={() => show(view)}
    >
      <span class="clip">{VIEWS[view]}</span>
      {#if tallies[view]}<span class="tally figures">{number(tallies[view])}</span>{/if}
    </button>
  {/each}

  <h2>Projects</h2>
  <div class="projects" style:--rows={projects.length}>
    {#each projects as { path, name, snapshots, missing } (path)}
      <button
        class="item"
        tabindex="-1"
        title="{library.place(path)}{missing ? ' is gone' : ''}"
        aria-pressed={timeline.project === path}
        onclick={() => toggle("project", path)}
      >
        <span class="clip">{name}</span>
        {#if missing}<span class="tag doubtful">gone</span>{/if}
        <span class="tally figures">{number(snapshots)}</span>
      </button>
    {/each}
  </div>
  <button class="item add" tabindex="-1" onclick={() => navigation.setOpen("folders", true)}>
    <Plus size={14} />Add a folder
  </button>
  <button class="item add" tabindex="-1" disabled={protector.isBusy} onclick={() => protector.protect()}>
    <Shield size={14} />Protect a folder
  </button>
  {#if library.overview?.roots.length === 0}
    <button
      class="item add"
      tabindex="-1"
      title="Some tools keep their copies inside each project"
      onclick={library.addHome}
    >
      <Search size={14} />Search my home
    </button>
  {/if}

  {#if kinds.length > 0}<h2>Kinds of store</h2>{/if}
  {#each kinds as { kind, title, bytes } (kind)}
    <button
      class="item"
      tabindex="-1"
      {title}
      aria-pressed={timeline.store === kind}
      onclick={() => toggle("store", kind)}
    >
      <StoreDot {kind} />
      <span class="clip">{title}</span>
      <span class="tally size figures">{size(bytes)}</span>
    </button>
  {/each}

  <div class="foot">
    <button class="item muted" tabindex="-1" onclick={() => navigation.setOpen("settings", true)}>
      <Settings size={15} />Settings
    </button>
    <button
      class="button icon"
      tabindex="-1"
      aria-label="Keys"
      title="Keys (?)"
      onclick={() => navigation.setOpen("keys", true)}
    >
      <Keyboard size={15} />
    </button>
  </div>
</nav>

<style>
  nav {
    display: flex;
    flex-direction: column;
    padding: 0 10px 10px;
    overflow: hidden auto;
    border-right: 1px solid var(--line);
    background: var(--panel);
  }

  h1 {
    display: flex;
    flex: none;
    align-items: center;
    gap: 8px;
    height: 52px;
    padding: 0 7px;
    font-size: 15px;
    font-weight: 650;
    letter-spacing: -0.01em;
  }

  h2 {
    margin: 16px 8px 4px;
    color: var(--muted);
    font-size: 11px;
    font-weight: 600;
    letter-spacing: 0.04em;
    text-transform: uppercase;
  }

  .projects {
    min-height: min(84px, var(--rows) * 28px);
    overflow-y: auto;
  }

  .item {
    display: flex;
    flex: none;
    align-items: center;
    gap: 7px;
    width: 100%;
    height: 28px;
    padding: 0 8px;
    border-radius: 6px;
    outline-offset: -2px;
  }

  .item:hover {
    background: var(--hover);
  }

  .item[aria-pressed="true"] {
    background: var(--accent-wash);
    color: var(--accent-text);
    font-weight: 600;
  }

  .foot {
    display: flex;
    align-items: center;
    margin-top: auto;
    padding-top: 8px;
  }

  .foot .item {
    flex: 1;
    width: auto;
  }

  .add {
    gap: 4px;
    padding-left: 6px;
    color: var(--accent-text);
  }

  nav :global(.dot) {
    border-radius: 2.5px;
  }

  .tally {
    flex: none;
    margin-left: auto;
    color: var(--muted);
    font-size: 12px;
    font-weight: 400;
  }

  @media (max-width: 1280px) {
    .size {
      display: none;
    }
  }
</style>
