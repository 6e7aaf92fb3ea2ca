<!-- The settings dialog. -->
<script lang="ts">
  import { onMount } from "svelte";

  import { asFailure, backend } from "../../lib/backend";
  import { count } from "../../lib/format";
  import type { Failure, FoundPrograms, Preferences, SettingsView } from "../../lib/wire";
  import { library } from "../../state/library.svelte";
  import { navigation } from "../../state/navigation.svelte";
  import { retention, span } from "../../state/retention.svelte";
  import { toasts } from "../../state/toasts.svelte";
  import Menu from "../common/Menu.svelte";
  import Modal from "../common/Modal.svelte";
  import VaultCap from "./VaultCap.svelte";

  const PROGRAMS = [
    { key: "editor", label: "Editor", list: "editors" },
    { key: "diff_command", label: "Diff tool", list: "diff_tools" },
    { key: "terminal", label: "Terminal", list: undefined },
  ] as const;

  let settings = $state<SettingsView | null>(null);
  let failure = $state.raw<Failure | null>(null);
  let found = $state.raw<FoundPrograms>();
  let saving = Promise.resolve();

  const roots = $derived(library.rootNames || "None");
  const limits = $derived.by(() => {
    const { days, keep } = retention.saved ?? {};
    return days === undefined ? "" : `${span(days)}${keep ? `, at most ${count(keep, "version")} of each file` : ""}`;
  });

  async function load(): Promise<void> {
    try {
      await saving;
      [settings, found] = await Promise.all([backend.settings(), backend.foundPrograms()]);
      failure = null;
    } catch (thrown) {
      settings = null;
      failure = asFailure(thrown);
    }
  }

  /** Saves each change as it is typed, and in order, so that closing the dialog loses nothing. */
  function save(change: Partial<Preferences>): void {
    if (!settings) return;
    const preferences = { ...Object.assign(settings.preferences, change) };
    saving = saving.then(() => backend.setPreferences(preferences)).then(() => undefined, toasts.fail);
  }

  function review(): void {
    navigation.dialog = null;
    retention.review();
  }

  onMount(load);
</script>

<!-- The file may have been edited meanwhile. -->
<svelte:window onfocus={load} />

<Modal
  bind:open={() => true, (open) => navigation.setOpen("settings", open)}
  title="Settings"
  description={settings ? `They are kept in ${library.place(settings.file)}, which you may edit by hand.` : ""}
>
  {#if failure}
    <p class="failure selectable" role="alert">{failure.message}</p>
  {:else if settings}
    <div class="form">
      <span class="muted">Folders to search</span>
      <div class="summary">
        <span class="clip" title={roots}>{roots}</span>
        <button class="button small" onclick={() => navigation.setOpen("folders", true)}>Change…</button>
      </div>
      <span class="muted">Keep history for</span>
      <div class="summary">
        <span class="clip">{limits}</span>
        <button class="button small" onclick={review}>Review…</button>
      </div>
      <span class="muted">Storage limit</span>
      <div class="summary"><VaultCap /></div>
      {#each PROGRAMS as { key, label, list } (key)}
        <label class="muted" for={key}>{label}</label>
        {const commands = $derived((list && found?.[list]) ?? [])}
        {const chosen = $derived(settings.preferences[key])}
        <div class="summary">
          <input
            class="field"
            id={key}
            value={settings.preferences[key]}
            placeholder={commands[0] ?? (list ? "None was found. Type its command" : "The system’s own")}
            spellcheck="false"
            autocomplete="off"
            oninput={(event) => save({ [key]: event.currentTarget.value })}
          />
          {#if commands.length > 0}
            <Menu
              label="{label}: those that were found"
              items={commands.map((command) => ({
                label: command,
                isChosen: command === (chosen || commands[0]),
                run: () => save({ [key]: command }),
              }))}
            >
              Choose
            </Menu>
          {/if}
        </div>
      {/each}
      <span class="muted">Command line</span>
      <div class="summary">
        {#if settings.command}
          <span class="clip" id="command-place">Installed as {library.place(settings.command.path)}</span>
        {:else}
          <span>Your terminal cannot find <code>backtrail</code> yet</span>
          <button class="button small" onclick={() => backend.linkCommand().then(load, toasts.fail)}>
            Add to PATH
          </button>
        {/if}
      </div>
      {#if settings.command?.is_found === false && settings.command.path.includes("/.local/bin/")}
        <p class="muted note selectable" id="path-advice">
          If your terminal does not find it, add this line to your shell’s profile:
          <code>export PATH="$HOME/.local/bin:$PATH"</code>
        </p>
      {/if}
      <span class="muted">Start-up</span>
      <label class="summary">
        <input
          type="checkbox"
          id="start-at-login"
          checked={settings.starts_at_login}
          onchange={(event) => save({ start_at_login: event.currentTarget.checked })}
        />
        <span>Start at login{settings.has_tray ? ", in the tray" : ""}</span>
      </label>
      <p class="muted note">
        {settings.has_tray
          ? "Closing the window leaves Backtrail in the tray."
          : "This desktop shows no tray, so closing the window quits Backtrail."}
      </p>
    </div>
  {/if}
  {#snippet footer()}
    <button class="button file" onclick={() => backend.editSettings().catch(toasts.fail)}>Edit the file</button>
    <button class="button primary" onclick={() => (navigation.dialog = null)}>Done</button>
  {/snippet}
</Modal>

<style>
  .form,
  .failure {
    padding: 16px 20px;
    overflow-y: auto;
    border-block: 1px solid var(--line);
  }

  .form {
    display: grid;
    grid-template-columns: max-content minmax(0, 1fr);
    align-items: center;
    gap: 10px 24px;
  }

  .summary {
    display: flex;
    align-items: center;
    gap: 8px;
    min-height: 28px;
  }

  .summary span,
  .summary .field {
    flex: 1;
  }

  .note {
    grid-column: 2;
    margin-top: -10px;
    font-size: 12px;
  }

  .note code {
    display: block;
  }

  .failure {
    background: var(--warning-wash);
    color: var(--warning);
  }

  .file {
    margin-right: auto;
  }
</style>
