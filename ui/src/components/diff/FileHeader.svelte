<!-- The file's name, and what can be done with the version on show. -->
<script lang="ts">
  import type { RestoreOptions } from "../../lib/backend";
  import { baseName, foldersBetween, moment, visible, within } from "../../lib/format";
  import type { FileDiff } from "../../lib/wire";
  import { library } from "../../state/library.svelte";
  import { restorer } from "../../state/restorer.svelte";
  import { selection } from "../../state/selection.svelte";
  import Menu, { type MenuItem } from "../common/Menu.svelte";

  const { diff }: { diff: FileDiff } = $props();

  const version = $derived(diff.old.snapshot ? diff.old : diff.new);
  const isAgainstDisk = $derived(!diff.old.snapshot || !diff.new.snapshot);
  const isReady = $derived(selection.isCurrent && !restorer.isBusy);
  const folders = $derived(
    diff.name === diff.path ? [] : [library.projectName(diff.project), ...diff.name.split("/").slice(0, -1)],
  );

  function restore(options: RestoreOptions): void {
    if (version.snapshot && isReady) void restorer.restore(version.snapshot, options);
  }

  const file = $derived({ paths: [diff.path], oneFile: true });

  /** With no options, there is nothing to do, and the label says why. */
  const main = $derived.by((): { label: string; options?: RestoreOptions } => {
    if (version.state === "unavailable") return { label: "Unavailable" };
    if (isAgainstDisk && diff.status === "identical") return { label: "Same as on disk" };
    if (version.state !== "present") return { label: "Delete this file…", options: { ...file, purge: true } };
    if (diff.save_as_only) return { label: "Save as…", options: { ...file, elsewhere: true } };
    if (diff.disk === null)
      return { label: `Restore the ${version === diff.old ? "left" : "right"} side…`, options: file };
    return { label: "Restore this version", options: { ...file, shown: diff.disk } };
  });

  // The version on show need not be from the snapshot that is open on the timeline.
  const detail = $derived(version.snapshot ? `as of ${moment(version.snapshot.time)}` : undefined);
  const more: MenuItem[] = $derived([
    ...(version.state === "present"
      ? [{ label: "Save this version as…", run: () => restore({ ...file, elsewhere: true }) }]
      : []),
    ...foldersBetween(diff.project, diff.path).map((folder) => ({
      label: `Restore the folder ${within(diff.project, folder)}…`,
      detail,
      run: () => restore({ paths: [folder] }),
    })),
    { label: "Restore the whole snapshot…", detail, run: () => restore({}) },
    { label: "Restore the snapshot elsewhere…", detail, run: () => restore({ elsewhere: true }) },
  ]);
</script>

<header>
  <h2 class="selectable" title={visible(diff.path)}>
    {#if folders.length > 0}<span class="clip muted folders">{visible(folders.join(" / "))}</span><span
        class="muted slash"
      >
        /
      </span>{/if}
    <b class="clip">{folders.length > 0 ? baseName(diff.path) : library.place(diff.path)}</b>
  </h2>
  <Menu label="More ways to restore" items={more} disabled={restorer.isBusy}>More</Menu>
  <button
    class="button primary"
    id="restore"
    disabled={!main.options}
    aria-disabled={!isReady || !main.options}
    onclick={() => main.options && restore(main.options)}
  >
    {main.label}
  </button>
</header>

<style>
  header {
    display: flex;
    flex: none;
    align-items: center;
    gap: 8px;
    padding: 12px 16px 4px;
  }

  h2 {
    display: flex;
    flex: 1;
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
</style>
