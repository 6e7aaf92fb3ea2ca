<!-- The status bar: what is being searched or watched, and the count of problems. -->
<script lang="ts">
  import TriangleAlert from "@lucide/svelte/icons/triangle-alert";

  import { count, number } from "../lib/format";
  import { library } from "../state/library.svelte";
  import { navigation } from "../state/navigation.svelte";
  import { restorer } from "../state/restorer.svelte";
  import RetentionBar from "./retention/RetentionBar.svelte";

  const DOING = {
    searching: "Searching",
    comparing: "Comparing",
    saving: "Saving",
    writing: "Writing",
    checking: "Checking",
  };

  const problems = $derived(library.overview?.problems.length ?? 0);
  const projects = $derived(count(library.overview?.projects.length ?? 0, "project"));
  const found = $derived(count(library.total, "snapshot"));
</script>

<footer class="muted figures">
  <span class="state" role="status">
    {#if restorer.isBusy && restorer.progress}
      {const { phase, done, total } = $derived(restorer.progress)}
      <span class="spinner"></span>{DOING[phase]}: {number(done)} of {count(total ?? done, "file")}
    {:else if !library.overview}
      <span class="spinner"></span>Searching
    {:else if library.isSearching}
      <span class="spinner"></span>Searching · {found} found
    {:else}
      <span class="dot"></span>Watching {projects} · {found}
    {/if}
  </span>
  {#if library.isSearching && library.progress?.path}
    {#if library.progress.done > 0}<span class="state">· {count(library.progress.done, "folder")}</span>{/if}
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
    flex: none;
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

  .dot {
    width: 8px;
    height: 8px;
    background: var(--added);
  }

  .problems {
    margin-left: 8px;
    color: var(--warning);
  }
</style>
