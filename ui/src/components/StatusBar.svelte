<!-- The status bar: what is being searched or protected, and the count of problems. -->
<script lang="ts">
  import TriangleAlert from "@lucide/svelte/icons/triangle-alert";

  import { ago, count, listed, number } from "../lib/format";
  import { library } from "../state/library.svelte";
  import { navigation } from "../state/navigation.svelte";
  import { protector } from "../state/protector.svelte";
  import { restorer } from "../state/restorer.svelte";
  import RetentionBar from "./retention/RetentionBar.svelte";

  const DOING = {
    searching: "Searching",
    reading: "Reading",
    comparing: "Comparing",
    saving: "Saving",
    writing: "Writing",
    checking: "Checking",
    upgrading: "Upgrading your saved history",
  };

  const problems = $derived(library.overview?.problems.length ?? 0);
  const projects = $derived(count(library.overview?.projects.length ?? 0, "project"));
  let now = $state.raw(new Date());
  const protection = $derived.by(() => {
    const { hooked, recorded, safeguards } = protector;
    if (hooked + recorded === 0) return library.total > 0 ? `${projects}, 0 protected` : "Nothing is protected yet";
    const parts = [hooked > 0 && count(hooked, "agent"), recorded > 0 && count(recorded, "project")].filter(
      (part) => part !== false,
    );
    const times = [
      safeguards?.projects.map((project) => project.last_saved),
      safeguards?.agents.map(({ last_ran }) => last_ran),
    ];
    const last = times.flat().sort((a, b) => Date.parse(b ?? "1970") - Date.parse(a ?? "1970"))[0];
    return `Protecting ${listed(parts)}.${last ? ` Last saved ${ago(last, now)}` : ""}`;
  });

  $effect(() => {
    const timer = setInterval(() => (now = new Date()), 30_000);
    return () => clearInterval(timer);
  });
</script>

<footer class="muted figures">
  <span class="state" role="status">
    {#if library.upgraded !== null}
      <span class="spinner"></span>{DOING.upgrading}: {library.upgraded}%. It is safe to quit.
    {:else if restorer.isBusy && restorer.progress}
      {const { phase, done, total } = $derived(restorer.progress)}
      <span class="spinner"></span>{DOING[phase]}: {number(done)} of {count(total ?? done, "file")}
    {:else if !library.overview || (!protector.safeguards && !protector.failure)}
      <span class="spinner"></span>Searching
    {:else if library.isSearching}
      <span class="spinner"></span>Searching · {projects} found
    {:else}
      <span
        class={[
          "light",
          { on: protector.hooked + protector.recorded > 0, troubled: protector.hasTrouble || protector.failure },
        ]}
      ></span>
      <span class="clip" id="status">{protector.failure ? "Cannot tell what is protected" : protection}</span>
    {/if}
  </span>
  {#if library.isSearching && library.progress?.path}
    {#if library.progress.done > 0}<span class="state">· {library.searched}</span>{/if}
    <span class="clip place">· {library.place(library.progress.path)}</span>
  {/if}
  {#if problems > 0}
    <button class="button small problems" onclick={() => navigation.setOpen("problems", true)}>
      <TriangleAlert size={13} />{count(problems, "problem")}
    </button>
  {/if}
  <div class="end"><RetentionBar /></div>
</footer>

<style>
  footer {
    display: flex;
    flex: none;
    align-items: center;
    gap: 4px;
    height: 40px;
    padding: 0 16px 0 18px;
    border-top: 1px solid var(--line);
    background: var(--panel);
    font-size: 12px;
  }

  .state {
    display: flex;
    flex: 0 100 auto;
    min-width: 14px;
    overflow: hidden;
    white-space: nowrap;
    align-items: center;
    gap: 6px;
  }

  .end {
    display: flex;
    min-width: 0;
    margin-left: auto;
    padding-left: 16px;
  }

  .place {
    flex: 1;
  }

  .problems {
    margin-left: 8px;
    color: var(--warning);
  }
</style>
