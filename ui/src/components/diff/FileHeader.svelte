<!-- The file's name, and what can be done with the version on show. -->
<script lang="ts">
  import Pin from "@lucide/svelte/icons/pin";

  import { baseName, visible } from "../../lib/format";
  import type { FileDiff } from "../../lib/wire";
  import { isReady, mainAction, openActions, togglePin, versionIn, widerRestores } from "../../state/actions";
  import { library } from "../../state/library.svelte";
  import { restorer } from "../../state/restorer.svelte";
  import Marked from "../common/Marked.svelte";
  import Menu from "../common/Menu.svelte";

  const { diff }: { diff: FileDiff } = $props();

  const { snapshot } = $derived(versionIn(diff));
  const subject = $derived([diff.path, diff.old.snapshot?.id, diff.new.snapshot?.id].join());
  const main = $derived(mainAction(diff));
  const folders = $derived(
    diff.name === diff.path ? [] : [library.projectName(diff.project), ...diff.name.split("/").slice(0, -1)],
  );
  let isPinning = $state(false);

  async function pin(): Promise<void> {
    if (!snapshot || !isReady() || isPinning) return;
    isPinning = true;
    await togglePin(snapshot);
    isPinning = false;
  }
</script>

<header>
  <h2 class="selectable" title={visible(diff.path)}>
    {#if folders.length > 0}<span class="clip muted folders">{visible(folders.join(" / "))}</span><span
        class="muted slash"
      >
        /
      </span>{/if}
    <b class="clip"><Marked text={folders.length > 0 ? baseName(diff.path) : library.place(diff.path)} /></b>
  </h2>
  <button
    class="button"
    id="pin"
    aria-label="Pin this moment"
    aria-pressed={snapshot?.pinned}
    title={snapshot?.pinned ? "Unpin this moment" : "Keep all files saved with this version for good"}
    onclick={pin}
  >
    {#if isPinning}<span class="spinner"></span>{:else}<Pin
        size={14}
        fill={snapshot?.pinned ? "currentColor" : "none"}
      />{/if}
    <span class="word">{snapshot?.pinned ? "Pinned" : "Pin"}</span>
  </button>
  <!-- An open menu keeps its items, so it has to close when they are another version's. -->
  {#key subject}
    <Menu label="Open this version" items={openActions(diff)}>Open</Menu>
    <Menu label="More" items={widerRestores(diff)} disabled={restorer.isBusy}>More</Menu>
  {/key}
  <button
    class={["button", { primary: versionIn(diff).state === "present" || !main.run }]}
    id="restore"
    disabled={!main.run}
    aria-disabled={!isReady() || !main.run}
    onclick={main.run}
  >
    {main.label}
  </button>
</header>

<style>
  header {
    display: flex;
    flex: none;
    flex-wrap: wrap;
    order: -1;
    align-items: center;
    gap: 8px;
    padding: 12px 16px 4px;
  }

  h2 {
    display: flex;
    flex: 1 1 130px;
    min-width: 0;
    font-size: 15px;
    font-weight: 400;
  }

  .folders {
    flex-shrink: 1000;
    min-width: 0.6em;
  }

  .slash {
    margin: 0 0.28em;
  }

  b {
    font-weight: 620;
  }

  #pin[aria-pressed="true"] {
    color: var(--accent-text);
  }

  @media (max-width: 1200px) {
    .word {
      display: none;
    }
  }

  @media (max-width: 1000px) {
    h2 {
      flex-basis: 100%;
    }

    header {
      gap: 4px 6px;
      padding-top: 6px;
    }

    header :global(.button) {
      gap: 3px;
      height: 28px;
      padding: 0 7px;
      font-size: 12px;
    }

    #restore {
      margin-left: auto;
    }
  }
</style>
