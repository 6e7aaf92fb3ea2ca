<!-- Asks for a checkpoint's details. Every field is optional, so Enter saves at once. -->
<script lang="ts">
  import { library } from "../../state/library.svelte";
  import { protector } from "../../state/protector.svelte";
  import Modal from "../common/Modal.svelte";

  const { project }: { project: string } = $props();
  const typed = $state({ label: "", tags: "", paths: "" });
  const close = (): null => (protector.checkpointing = null);
  const listOf = (text: string): string[] =>
    text
      .split(",")
      .map((item) => item.trim())
      .filter(Boolean);

  function onsubmit(event: SubmitEvent): void {
    event.preventDefault();
    const details = { label: typed.label.trim() || null, tags: listOf(typed.tags), paths: listOf(typed.paths) };
    void protector.checkpoint(project, details);
  }
</script>

<Modal
  bind:open={() => true, close}
  title="Checkpoint of {library.projectName(project)}"
  description="Saves its files as they are now. It is kept until you prune it yourself."
>
  <form id="checkpoint" {onsubmit} autocomplete="off" spellcheck="false">
    <label class="muted" for="label">Label</label>
    <input class="field" id="label" data-first bind:value={typed.label} placeholder="Before the refactor" />
    <label class="muted" for="tags">Tags</label>
    <input class="field" id="tags" bind:value={typed.tags} placeholder="release, working" />
    <label class="muted" for="paths">Only</label>
    <input
      class="field"
      id="paths"
      bind:value={typed.paths}
      placeholder="The whole project, or paths such as src, .env"
    />
  </form>
  {#snippet footer()}
    <button class="button" onclick={close}>Cancel</button>
    <button class="button primary" form="checkpoint" disabled={protector.isBusy}>
      {#if protector.isBusy}<span class="spinner"></span>{/if}Save
    </button>
  {/snippet}
</Modal>

<style>
  form {
    display: grid;
    grid-template-columns: 44px minmax(0, 1fr);
    align-items: center;
    gap: 10px;
    padding: 16px 20px;
    border-block: 1px solid var(--line);
  }
</style>
