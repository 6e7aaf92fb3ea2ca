<!-- The project that the view is narrowed to, and what can be done with all of it. -->
<script lang="ts">
  import FolderX from "@lucide/svelte/icons/folder-x";
  import History from "@lucide/svelte/icons/history";

  import Shield from "@lucide/svelte/icons/shield";
  import ShieldCheck from "@lucide/svelte/icons/shield-check";

  import { contains } from "../../lib/format";
  import type { ProjectSummary } from "../../lib/wire";
  import { locate } from "../../state/actions";
  import { library } from "../../state/library.svelte";
  import { protector } from "../../state/protector.svelte";
  import { restorer } from "../../state/restorer.svelte";

  const { project }: { project: ProjectSummary } = $props();
  const { path, missing } = $derived(project);
  const isProtected = $derived(library.overview?.protected.some((top) => contains(top, path)));
</script>

<section class={{ missing }} aria-label="Project">
  {#if missing}
    <span class="sign"><FolderX size={16} /></span>
    <p><b>{library.place(path)} is gone.</b> If it has moved, its history can follow it.</p>
    <button class="button small" disabled={restorer.isBusy} onclick={() => locate(path)}>Locate…</button>
    <button class="button small" disabled={restorer.isBusy} onclick={() => restorer.restoreAt([path], null, true)}>
      Copy to a folder…
    </button>
    <button
      class="button small primary"
      disabled={restorer.isBusy}
      onclick={() => restorer.restoreAt([path], null, false)}
    >
      Rebuild…
    </button>
  {:else}
    <p class="clip"><b>{library.projectName(path)}</b> <span class="muted selectable">{library.place(path)}</span></p>
    <button class="button small" onclick={() => (restorer.travel = { scopes: [[path]] })}>
      <History size={14} />Go back to a time…
    </button>
    <button class="button small" disabled={protector.isBusy} onclick={() => (protector.checkpointing = path)}>
      Checkpoint…
    </button>
    {#if isProtected}
      <button
        class="button small"
        id="coverage"
        disabled={protector.isBusy}
        onclick={() => protector.showCoverage(path)}
      >
        <ShieldCheck size={14} />Protected
      </button>
    {:else}
      <button
        class="button small"
        id="protect"
        title="Save every change from now on."
        disabled={protector.isBusy}
        onclick={() => protector.protect(path)}
      >
        <Shield size={14} />Protect
      </button>
    {/if}
  {/if}
</section>

<style>
  section {
    display: flex;
    flex: none;
    align-items: center;
    gap: 8px;
    min-height: 40px;
    padding: 4px 16px;
    border-bottom: 1px solid var(--line);
    background: var(--panel);
  }

  .missing {
    background: var(--warning-wash);
  }

  .sign {
    display: flex;
    color: var(--warning);
  }

  p {
    flex: 1;
    overflow-wrap: anywhere;
  }

  b {
    margin-right: 3px;
    font-weight: 600;
  }
</style>
