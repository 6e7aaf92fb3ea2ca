<!-- Lists the keyboard shortcuts. -->
<script lang="ts">
  import { navigation } from "../state/navigation.svelte";
  import Modal from "./common/Modal.svelte";

  const CTRL = navigator.userAgent.includes("Mac") ? "⌘" : "Ctrl+";
  const GROUPS: Record<string, [string, ...string[]][]> = {
    Move: [
      ["Through a list", "↑", "↓", "k", "j"],
      ["By a page", "PgUp", "PgDn"],
      ["First and last", "Home", "End"],
      ["Between the panes", "Tab"],
      ["Older and newer version", "←", "→"],
      ["Next and previous change", "n", "p"],
      ["Switch page", "1", "2", "3", "4", "5"],
      ["Search", "/", `${CTRL}K`],
      ["Go back, or clear the filters", "Esc"],
    ],
    Act: [
      ["Undo, restore and other actions", "Enter"],
      ["Tick or untick", "Space"],
      ["Put back the current change", "r"],
      ["Open in the editor", "e"],
      ["Compare in the diff tool", "d"],
      ["Copy the version’s text", "c"],
      ["Undo a restore", `${CTRL}Z`],
      ["Redo it", `${CTRL}Shift+Z`],
      ["History of a file", `${CTRL}O`],
      ["Settings", `${CTRL},`],
      ["This list", "?"],
    ],
  };
</script>

<Modal
  bind:open={() => navigation.isOpen("keys"), (open) => navigation.setOpen("keys", open)}
  title="Keys"
  description="Everything in Backtrail works without a mouse."
>
  <div class="groups">
    {#each Object.entries(GROUPS) as [name, rows] (name)}
      <dl aria-label={name}>
        {#each rows as [effect, ...keys] (effect)}
          <div>
            <dt>{effect}</dt>
            <dd>
              {#each keys as key (key)}<kbd>{key}</kbd>{/each}
            </dd>
          </div>
        {/each}
      </dl>
    {/each}
  </div>
  {#snippet footer()}<button class="button primary" onclick={() => (navigation.dialog = null)}>Done</button>{/snippet}
</Modal>

<style>
  .groups {
    display: grid;
    grid-template-columns: 1fr 1fr;
    gap: 32px;
    padding: 12px 20px;
    overflow-y: auto;
    border-block: 1px solid var(--line);
  }

  dl div,
  dd {
    display: flex;
    align-items: center;
    justify-content: space-between;
    gap: 3px;
    height: 30px;
  }
</style>
