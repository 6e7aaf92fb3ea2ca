<!-- The sidebar, which chooses the page and the project. -->
<script lang="ts">
  import Keyboard from "@lucide/svelte/icons/keyboard";

  import icon from "../../../icons/backtrail.svg";
  import { number } from "../lib/format";
  import { moveFor } from "../lib/keys";
  import { damage } from "../state/damage.svelte";
  import { library } from "../state/library.svelte";
  import { navigation, type Page, PAGES } from "../state/navigation.svelte";
  import { protector } from "../state/protector.svelte";

  import { timeline } from "../state/timeline.svelte";

  const projects = $derived(
    (library.overview?.projects ?? [])
      .map((project) => ({ ...project, name: library.projectName(project.path) }))
      // The most recently changed project comes first, as it is the likeliest to be damaged.
      .sort((a, b) => Date.parse(b.latest) - Date.parse(a.latest)),
  );
  const lost = $derived(damage.lostIn(timeline.project) + damage.spoiledIn(timeline.project).files);
  /** A project's timeline is marked by the project's own row. */
  const current = $derived(
    navigation.view === "brought" || (navigation.page === "timeline" && timeline.project) ? undefined : navigation.page,
  );
  const recorded = $derived(
    protector.safeguards?.projects.filter((project) => project.protected).map(({ path }) => path) ?? [],
  );

  function show(page: Page): void {
    // Only Lost files carries the project over, as its count does.
    const project = page === "lost" && current !== page ? timeline.project : undefined;
    navigation.show(page);
    timeline.clearFilters();
    timeline.project = project;
  }

  function choose(project: string): void {
    if (navigation.view === "brought") navigation.show("timeline");
    navigation.leaveForFilter();
    timeline.project = timeline.project === project ? undefined : project;
  }

  /** The sidebar is one stop for Tab, and the arrows move within it. */
  function onkeydown(event: KeyboardEvent & { currentTarget: HTMLElement }): void {
    const buttons = [...event.currentTarget.querySelectorAll("button")];
    const focused = buttons.findIndex((button) => button === event.target);
    const move = moveFor(event, focused, 10, buttons.length);
    if (!move) return;
    event.preventDefault();
    buttons[Math.max(0, Math.min(buttons.length - 1, "to" in move ? move.to : focused + move.step))]?.focus();
  }
</script>

{#snippet link(page: Page, tag?: string | false, tone?: string)}
  <button
    class="item"
    id="page-{page}"
    tabindex={page === (current ?? "home") ? 0 : -1}
    aria-pressed={page === current}
    onclick={() => show(page)}
  >
    <span class="clip">{PAGES[page].title}</span>
    {#if tag}<span class={["tag figures", tone]}>{tag}</span>{/if}
  </button>
{/snippet}

<!-- svelte-ignore a11y_no_noninteractive_element_interactions (the keys come from its buttons) -->
<nav aria-label="Pages and projects" {onkeydown}>
  <h1><img src={icon} alt="" width="22" height="22" />Backtrail</h1>
  {@render link("home")}
  {@render link("timeline")}
  {@render link("lost", lost > 0 && number(lost), damage.losses.length > 0 ? "gone" : undefined)}
  {@render link(
    "protection",
    protector.hasTrouble
      ? "Check"
      : protector.isIncomplete && (protector.hooked + protector.recorded > 0 ? "Partly" : "Off"),
    "doubtful",
  )}

  {#if projects.length > 0}<h2>Projects</h2>{/if}
  <div class="projects">
    {#each projects as { path, name, missing } (path)}
      {const lately = $derived(damage.latelyIn(path))}
      {const on = $derived(recorded.includes(path))}
      <button
        class="item"
        tabindex="-1"
        title="{library.place(path)} is {missing ? 'gone' : on ? 'protected' : 'not protected'}"
        aria-pressed={timeline.project === path}
        onclick={() => choose(path)}
      >
        <span class={["light", { on }]}></span>
        <span class="clip">{name}</span>
        {#if missing}<span class="tag doubtful">gone</span>{:else if lately > 0}<span class="tag gone figures">
            {number(lately)} <span class="word">lost</span>
          </span>{/if}
      </button>
    {/each}
  </div>

  {@render link("stores")}
  <div class="foot">
    <button class="item" tabindex="-1" onclick={() => navigation.setOpen("settings", true)}> Settings </button>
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
    overflow: hidden;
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
    flex: 1;
    min-height: 0;
    margin-bottom: 8px;
    overflow-y: auto;
  }

  .item {
    display: flex;
    flex: none;
    align-items: center;
    gap: 7px;
    width: 100%;
    height: 30px;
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
  }

  .foot .item {
    flex: 1;
    width: auto;
  }

  .tag {
    margin-left: auto;
  }

  @media (max-width: 1200px) {
    .word {
      display: none;
    }
  }
</style>
