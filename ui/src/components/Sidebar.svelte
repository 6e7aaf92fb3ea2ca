<script lang="ts">
  import Plus from "@lucide/svelte/icons/plus";

  import icon from "../../../icons/backtrail.svg";
  import { number, size } from "../lib/format";
  import { library } from "../state/library.svelte";
  import { timeline } from "../state/timeline.svelte";

  const { onmanage }: { onmanage: () => void } = $props();

  const projects = $derived(
    (library.overview?.projects ?? [])
      .map((project) => ({ ...project, name: library.projectName(project.path) }))
      // The one that was just damaged comes first.
      .sort((a, b) => Date.parse(b.latest) - Date.parse(a.latest)),
  );
  const kinds = $derived(
    (library.overview?.kinds ?? []).flatMap((kind) => {
      const stores = library.overview?.stores.filter((store) => store.kind === kind.kind) ?? [];
      return stores.length > 0 ? [{ ...kind, bytes: stores.reduce((sum, store) => sum + store.bytes, 0) }] : [];
    }),
  );
</script>

<nav aria-label="Projects and stores">
  <h1><img src={icon} alt="" width="22" height="22" />Backtrail</h1>
  <button class="item" aria-pressed={!timeline.project && !timeline.store} onclick={() => timeline.clearFilters()}>
    <span class="clip">Timeline</span>
    {#if library.total > 0}<span class="tally figures">{number(library.total)}</span>{/if}
  </button>

  <h2>Projects</h2>
  <div class="projects">
    {#each projects as { path, name, snapshots } (path)}
      <button
        class="item"
        title={library.place(path)}
        aria-pressed={timeline.project === path}
        onclick={() => (timeline.project = timeline.project === path ? undefined : path)}
      >
        <span class="clip">{name}</span>
        <span class="tally figures">{number(snapshots)}</span>
      </button>
    {/each}
  </div>
  <button class="item add" onclick={onmanage}><Plus size={14} />Add a folder</button>

  {#if kinds.length > 0}<h2>Stores</h2>{/if}
  {#each kinds as { kind, title, bytes } (kind)}
    <button
      class="item"
      {title}
      aria-pressed={timeline.store === kind}
      onclick={() => (timeline.store = timeline.store === kind ? undefined : kind)}
    >
      <span class="dot" data-store={kind}></span>
      <span class="clip">{title}</span>
      <span class="tally size figures">{size(bytes)}</span>
    </button>
  {/each}
</nav>

<style>
  nav {
    display: flex;
    flex-direction: column;
    padding: 0 10px 10px;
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
    min-height: 0;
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

  .add {
    gap: 4px;
    padding-left: 6px;
    color: var(--accent-text);
  }

  .dot {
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
