<!-- Shows a restore's plan, and asks before it is applied. -->
<script lang="ts">
  import History from "@lucide/svelte/icons/history";
  import MessageSquare from "@lucide/svelte/icons/message-square";
  import TriangleAlert from "@lucide/svelte/icons/triangle-alert";

  import { contains, count, moment, number, quoted, sentence, visible, within } from "../../lib/format";
  import { type PlanRow, planRows } from "../../lib/planRows";
  import type { Preview } from "../../lib/wire";
  import { library } from "../../state/library.svelte";
  import { restorer, type Review, tickedIn } from "../../state/restorer.svelte";
  import Fidelity from "../common/Fidelity.svelte";
  import Modal from "../common/Modal.svelte";
  import StoreDot from "../common/StoreDot.svelte";
  import Tick from "../common/Tick.svelte";
  import VirtualList from "../common/VirtualList.svelte";
  import RevertPreview from "./RevertPreview.svelte";

  const REMOVALS = [
    ["remove_extra", "Delete extra rows"],
    ["purge", "Drop added tables and columns"],
  ] as const;

  const { isInline = false }: { isInline?: boolean } = $props();

  /** It changes something, but no file. */
  function hasOnlyFoldersOrRefs(preview: Preview): boolean {
    const { write, delete: deleted, create_folders, delete_folders, chmod_folders, refs } = preview;
    return (
      write.length + deleted.length === 0 && [create_folders, delete_folders, chmod_folders, refs].flat().length > 0
    );
  }

  function title({ preview, isFinish, before }: Review): string {
    const subject = visible(preview.subject);
    if (isFinish) return `Finish the ${preview.action} of ${subject}?`;
    if (preview.action !== "restore")
      return `${preview.action === "undo" ? "Undo" : "Redo"} the restore of ${subject}?`;
    if (isInline && preview.conflicts.length > 0) return "Some of this was changed again later. Choose what stays.";
    if (preview.basis?.type === "change")
      return isInline ? "Check this before it is undone" : `Undo ${quoted(preview.basis.title)}?`;
    if (before) return `Go back to before ${quoted(before)}?`;
    if (preview.write.length > 0 || hasOnlyFoldersOrRefs(preview)) return `Restore ${subject}?`;
    return preview.delete.length > 0 ? `Delete ${subject}?` : "Nothing to restore";
  }

  function confirmation(review: Review): string {
    const { preview, isFinish } = review;
    if (isFinish) return "Finish";
    if (preview.basis?.type === "change") return "Undo this";
    if (preview.action !== "restore") return preview.action === "undo" ? "Undo" : "Redo";
    const written = tickedIn(review).write.length;
    const deleted = tickedIn(review).delete.length;
    if (deleted === 0) return written > 1 ? `Restore ${count(written, "file")}` : "Restore";
    return written > 0 ? `Restore ${number(written)}, delete ${number(deleted)}` : `Delete ${count(deleted, "file")}`;
  }

  function caution({ preview, isRenewed }: Review): string | null {
    if (isRenewed)
      return "Files changed on disk after the last plan was made, so nothing was written. This is the new plan.";
    if (preview.changed.length === 0) return null;
    const since = preview.action === "restore" ? "you looked" : "that restore";
    return `${count(preview.changed.length, "file")} changed since ${since}. Those changes are saved first too.`;
  }

  /** In a review the user has just ticked the files, so only what is unexpected is listed again. */
  function isNews({ verb, remark }: PlanRow): boolean {
    return !isInline || remark !== undefined || ["skip", "keep", "git"].includes(verb);
  }

  function setOpen(open: boolean): void {
    if (!open && !restorer.isBusy) restorer.review = null;
  }
</script>

{#if restorer.review}
  {const review = $derived(restorer.review)}
  {const { preview, purge } = $derived(review)}
  {const rows = $derived(planRows(preview, (kind) => library.storeTitle(kind)).filter(isNews))}
  {const warning = $derived(caution(review))}
  {const unsettled = $derived(preview.conflicts.filter(({ choice }) => !choice).length)}
  {const hasPreview = $derived(preview.conflicts.length + preview.patches.length > 0)}
  {const files = $derived([...preview.write, ...preview.delete])}
  {const ticked = $derived(tickedIn(review))}
  {const tally = $derived(ticked.write.length + ticked.delete.length)}
  {const hasTicks = $derived(review.unticked && (files.length > 1 || review.unticked.size > 0))}
  {const isIdle = $derived(
    preview.action === "restore" && !review.isFinish && tally + unsettled === 0 && !hasOnlyFoldersOrRefs(preview),
  )}
  {const promise = $derived(
    isIdle ? "No file would change." : "Whatever is replaced or deleted is saved first, so you can undo this.",
  )}
  <Modal
    bind:open={() => true, setOpen}
    title={title(review)}
    isWide={hasPreview}
    {isInline}
    description="In {library.place(preview.project)}. {promise}"
  >
    {#if preview.snapshot}
      <p class="origin">
        <StoreDot kind={preview.snapshot.store} />

        <b class="figures">{moment(preview.snapshot.time)}</b>
        <span class="clip">{visible(preview.snapshot.title)}</span>
      </p>
    {/if}
    {#if preview.basis?.type === "time"}
      <p class="origin"><History size={15} />As it was <b class="figures">{moment(preview.basis.time, true)}</b></p>
    {:else if preview.basis?.type === "latest"}
      <p class="origin"><History size={15} />The last copy of each file</p>
    {:else if preview.basis?.type === "rescue"}
      <p class="origin"><History size={15} />The best copy of each file that looks lost</p>
    {:else if preview.basis?.type === "prompt"}
      <p class="origin">
        <MessageSquare size={15} />Before <b class="clip">{visible(preview.basis.text ?? "the prompt")}</b>
      </p>
    {/if}
    {#each preview.warnings.filter(({ path }) => path === preview.project || preview.tables.some(({ database }) => database === path)) as { reason }, index (index)}
      <p class="caution"><TriangleAlert size={15} />{sentence(reason)}</p>
    {/each}
    {#if warning}<p class="caution" role="alert"><TriangleAlert size={15} />{warning}</p>{/if}
    {#if hasTicks}
      <label class="all muted">
        <Tick
          label="Every file"
          value={tally === files.length || (tally > 0 && "some")}
          disabled={restorer.isBusy}
          ontick={(isOn) => restorer.tick(files, isOn)}
        />
        {number(tally)} of {count(files.length, "file")}. Untick what is to stay as it is now.
      </label>
    {/if}
    {#if rows.length > 0}
      <VirtualList label="Plan" items={rows} rowHeight={rows.some((row) => row.remark) ? 36 : 28}>
        {#snippet row({ verb, path, isFolder, table, part, remark, grade })}
          {const place = $derived(
            contains(preview.project, path) ? within(preview.project, path) : library.place(path),
          )}
          {#if hasTicks && !isFolder && !["skip", "keep", "git"].includes(verb)}
            <Tick
              label="{verb} {place}"
              value={!review.unticked?.has(path)}
              disabled={restorer.isBusy}
              ontick={(isOn) => restorer.tick([path], isOn)}
            />
          {:else if hasTicks}
            <span class="no-tick"></span>
          {/if}
          <span
            class={[
              "tag verb",
              verb,
              { kept: verb === "create", gone: verb === "delete" || verb === "drop", doubtful: verb === "skip" },
            ]}
          >
            {verb}
          </span>
          <div class="what" title={remark}>
            {#if table}
              <div class="clip selectable"><b>{visible(table)}</b> <span class="muted">in {place}</span></div>
            {:else}
              <div class={["clip selectable", { "cut-start": !part }]} title={part ?? place}>
                <bdi>{part ? visible(part) : place}{isFolder ? "/" : ""}</bdi>
              </div>
            {/if}
            {#if remark}<div class="clip muted remark">{remark}</div>{/if}
          </div>
          <Fidelity of={grade} />
        {/snippet}
      </VirtualList>
    {/if}
    {#if hasPreview}<RevertPreview {preview} />{/if}
    {#snippet footer()}
      <div class="options">
        {#if restorer.isBusy && restorer.progress?.total}
          <progress value={restorer.progress.done} max={restorer.progress.total} aria-label={restorer.progress.phase}
          ></progress>
          <span class="muted phase">{restorer.progress.phase}…</span>
        {:else if unsettled > 0}
          <span class="muted">Choose a side for {count(unsettled, "conflict")}.</span>
        {:else if review.tables}
          {const tables = $derived(review.tables)}
          {#if tables.scope.rows.length === 0}
            {#each REMOVALS as [option, label] (option)}
              <label>
                <input
                  type="checkbox"
                  checked={tables.scope[option] || tables.scope.purge}
                  disabled={restorer.isBusy || (tables.scope.purge && option !== "purge")}
                  onchange={() =>
                    restorer.restoreTables({ ...tables, scope: { ...tables.scope, [option]: !tables.scope[option] } })}
                />
                {label}
              </label>
            {/each}
          {/if}
        {:else if purge || (purge === false && preview.left.length > 0)}
          <label>
            <input
              type="checkbox"
              checked={purge}
              disabled={restorer.isBusy}
              onchange={() => restorer.setPurge(!purge)}
            />
            {preview.basis?.type === "prompt" ? "Also delete files that it created" : "Also delete files added since"}
          </label>
        {/if}
      </div>
      <button class="button" disabled={restorer.isBusy} onclick={() => setOpen(false)}>Cancel</button>
      <button
        class={[
          "button primary",
          {
            danger:
              preview.action === "restore" &&
              !isInline &&
              (ticked.delete.length > 0 ||
                preview.tables.some(({ action, deleted }) => deleted > 0 || action === "drop")),
          },
        ]}
        disabled={restorer.isBusy || isIdle || unsettled > 0}
        onclick={() => restorer.confirm()}
      >
        {confirmation(review)}
      </button>
    {/snippet}
  </Modal>
{/if}

<style>
  .origin {
    display: flex;
    align-items: center;
    gap: 8px;
    padding: 0 20px 14px;
    white-space: nowrap;
  }

  b {
    font-weight: 600;
  }

  .caution {
    display: flex;
    align-items: center;
    gap: 8px;
    padding: 9px 20px;
    border-top: 1px solid var(--line);
    background: var(--warning-wash);
    color: var(--warning);
  }

  .caution :global(svg) {
    flex: none;
  }

  .verb {
    width: 62px;
    text-transform: capitalize;
  }

  .git,
  .replace,
  .change,
  .alter {
    background: var(--accent-wash);
    color: var(--accent-text);
  }

  .what {
    flex: 1;
    min-width: 0;
    line-height: 1.3;
  }

  .remark {
    font-size: 11.5px;
  }

  .options,
  label {
    display: flex;
    flex: 1;
    align-items: center;
    gap: 7px;
  }

  label {
    flex: none;
    margin-right: 8px;
  }

  .all {
    gap: 10px;
    margin: 0;
    padding: 0 20px 10px;
  }

  .no-tick {
    flex: none;
    width: 16px;
  }

  progress {
    accent-color: var(--accent);
  }

  .phase {
    text-transform: capitalize;
  }
</style>
