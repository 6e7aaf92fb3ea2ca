<!-- Asks which folder should go back, and to when. The plan follows. -->
<script lang="ts">
  import { backend } from "../../lib/backend";
  import { ago, moment } from "../../lib/format";
  import { library } from "../../state/library.svelte";
  import { restorer, type TimeTravel } from "../../state/restorer.svelte";
  import { toasts } from "../../state/toasts.svelte";
  import Menu from "../common/Menu.svelte";
  import Modal from "../common/Modal.svelte";

  const QUICK = { "10 minutes": "10m", "1 hour": "1h", "4 hours": "4h", "1 day": "1d", "1 week": "1w" };

  const { travel }: { travel: TimeTravel } = $props();

  let typed = $derived(travel.when ?? "10m");
  let paths = $derived(travel.scopes[0] ?? []);
  /** What the engine reads the text as: null if it is no time in the past, and undefined until it first answers. */
  let time = $state<string | null>();
  const nameOf = (scope: string[]): string => scope.map((path) => library.place(path)).join(", ");
  const scopes = $derived(
    travel.scopes.map((scope) => ({ label: nameOf(scope), isChosen: scope === paths, run: () => (paths = scope) })),
  );

  $effect(() => {
    const text = typed;
    backend.parseTime(text).then((parsed) => {
      if (text === typed) time = parsed;
    }, toasts.fail);
  });

  function plan(elsewhere: boolean): void {
    // The text is read again, because "10m" has moved on since it was typed.
    backend.parseTime(typed).then((chosen) => {
      if (chosen && restorer.travel) void restorer.restoreAt(paths, chosen, elsewhere);
    }, toasts.fail);
  }

  function onsubmit(event: SubmitEvent): void {
    event.preventDefault();
    plan(false);
  }
</script>

<Modal
  bind:open={() => true, (open) => !open && (restorer.travel = null)}
  title="Go back to a time"
  description="Each file goes back to how it was then. You see the plan before anything changes."
>
  <form {onsubmit}>
    <span class="muted">What</span>
    <div class="choices">
      {#if scopes.length > 1}
        <Menu label="Folder: {nameOf(paths)}" items={scopes}><span class="clip scope">{nameOf(paths)}</span></Menu>
      {:else}
        <b class="clip">{nameOf(paths)}</b>
      {/if}
    </div>
    <label class="muted" for="when">When</label>
    <div class="choices">
      <input
        id="when"
        class="field figures"
        bind:value={typed}
        aria-describedby="when-meaning"
        aria-invalid={time === null}
        spellcheck="false"
        autocomplete="off"
      />
      <span id="when-meaning" class={["clip", time ? "muted" : "fault"]} aria-live="polite">
        {#if time}{moment(time, true)}, {ago(time)}{:else if time === null}A past time, like 10m, 14:30 or 2026-12-24
          14:30{/if}
      </span>
    </div>
    <span></span>
    <div class="choices" role="group" aria-label="How long ago">
      {#each Object.entries(QUICK) as [label, span] (span)}
        <button type="button" class="button small" aria-pressed={typed === span} onclick={() => (typed = span)}>
          {label}
        </button>
      {/each}
    </div>
  </form>
  {#snippet footer()}
    <button class="button elsewhere" disabled={!time || restorer.isBusy} onclick={() => plan(true)}>
      Copy to a folder…
    </button>
    <button class="button" onclick={() => (restorer.travel = null)}>Cancel</button>
    <button class="button primary" disabled={!time || restorer.isBusy} onclick={() => plan(false)}>
      {#if restorer.isBusy}<span class="spinner"></span>{/if}Show the plan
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

  .choices {
    display: flex;
    align-items: center;
    gap: 6px;
  }

  .scope {
    max-width: 440px;
  }

  b {
    font-weight: 600;
  }

  input {
    flex: none;
    width: 168px;
    margin-right: 4px;
  }

  .fault {
    color: var(--warning);
  }

  [aria-pressed="true"] {
    border-color: var(--accent);
    background: var(--accent-wash);
    color: var(--accent-text);
  }

  .elsewhere {
    margin-right: auto;
  }
</style>
