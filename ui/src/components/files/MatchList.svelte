<!-- The files that have a version containing the typed text. The open file lists those versions. -->
<script lang="ts">
  import FileText from "@lucide/svelte/icons/file-text";
  import SearchX from "@lucide/svelte/icons/search-x";
  import TextSearch from "@lucide/svelte/icons/text-search";
  import { untrack } from "svelte";

  import { baseName, count, moment, momentInSentence, visible } from "../../lib/format";
  import { FILE_HEIGHT } from "../../lib/layout";
  import type { Match } from "../../lib/wire";
  import { grep } from "../../state/grep.svelte";
  import { library } from "../../state/library.svelte";
  import { selection } from "../../state/selection.svelte";
  import { timeline } from "../../state/timeline.svelte";
  import Fidelity from "../common/Fidelity.svelte";
  import Marked from "../common/Marked.svelte";
  import Notice from "../common/Notice.svelte";
  import Outline from "../common/Outline.svelte";
  import StoreDot from "../common/StoreDot.svelte";
  import TreeLines from "../common/TreeLines.svelte";
  import TreeRow from "../common/TreeRow.svelte";

  /** Each search reads every version, so it waits for a pause in the typing. */
  const PAUSE_MS = 200;

  const open = $derived(grep.files.findIndex(([newest]) => newest?.path === selection.file));
  const versions = $derived(grep.files[open] ?? []);
  const line = $derived(versions.findIndex(({ snapshot }) => snapshot === selection.view?.left?.id));
  const unsearched = $derived(grep.report?.skipped.length ?? 0);

  $effect(() => {
    const { search, ...filter } = timeline.filter;
    untrack(() => selection.clear());
    const timer = search ? setTimeout(() => void grep.start(search, filter), PAUSE_MS) : undefined;
    return () => {
      clearTimeout(timer);
      grep.clear();
    };
  });
  $effect(() => {
    if (grep.files.length > 0 && !selection.file) untrack(() => show(grep.files[0]?.[0]));
  });
  $effect(() => untrack(() => document.querySelector<HTMLElement>("#search")?.focus()));

  function show(match: Match | undefined): boolean {
    if (match) void selection.openFile(match.path, { id: match.snapshot, project: match.project }, match.line);
    return match !== undefined;
  }

  function fate({ on_disk, gone_by }: Match): string {
    if (on_disk) return "still there";
    return gone_by ? `gone by ${momentInSentence(gone_by)}` : "gone now";
  }
</script>

{#if grep.failure}
  <Notice title="Cannot search" isFailure>{visible(grep.failure.message)}</Notice>
{:else if !timeline.filter.search}
  <Notice title="Search inside every version" icon={TextSearch}>
    Type a line or a name that you have lost, to see which versions have it and when it went. A capital letter makes the
    search exact.
  </Notice>
{:else if grep.files.length === 0 && grep.report && !grep.report.cancelled}
  <Notice title="No version contains it" icon={SearchX}>
    {count(grep.report.files, "file")} searched{timeline.project ? ` in ${library.projectName(timeline.project)}` : ""}.
    {#if unsearched > 0}{count(unsearched, "file")} had a version that cannot be read.{/if}
  </Notice>
{:else}
  <Outline
    label="Matches"
    total={grep.files.length}
    {open}
    {line}
    openHeight={versions.length * FILE_HEIGHT + 6}
    onopen={(index) => void show(grep.files[index]?.[0])}
    online={(position) => show(versions[position])}
  >
    {#snippet row(index)}
      {const newest = $derived(grep.files[index]?.[0])}
      {#if newest}
        <TreeRow
          class="match"
          {index}
          total={grep.files.length}
          isOpen={index === open}
          title={library.place(newest.path)}
          onclick={() => show(newest)}
        >
          <span class="sign"><FileText size={16} /></span>
          <div class="words">
            <div class="heading">
              <span class="clip title">{visible(baseName(newest.path))}</span>
              <span class={["tag figures", { gone: !newest.on_disk }]}>{fate(newest)}</span>
            </div>
            <div class="clip detail muted">{library.projectName(newest.project)}/{visible(newest.name)}</div>
          </div>
        </TreeRow>
      {/if}
    {/snippet}
    {#snippet lines(from, to)}
      <div class="version-lines" role="group">
        <TreeLines
          items={versions}
          {from}
          {to}
          chosen={line}
          onchoose={show}
          attributes={({ store }) => ({ title: library.storeTitle(store) })}
        >
          {#snippet children(match)}
            <StoreDot kind={match.store} />
            <span class="time figures">{moment(match.time)}</span>
            <Fidelity of={match} />
            <span class="clip muted excerpt"><Marked text={visible(match.excerpt ?? "(not text)")} /></span>
          {/snippet}
        </TreeLines>
      </div>
    {/snippet}
  </Outline>
  <div class="state muted" role="status">
    {#if grep.report}
      <span class="clip">
        {grep.report.cancelled ? "Stopped. " : ""}In {count(grep.files.length, "file")} of {grep.report.files}.
        {#if unsearched > 0}{count(unsearched, "file")} had a version that cannot be read.{/if}
      </span>
    {:else}
      <span class="spinner"></span><span class="clip">Searching…</span>
      <button class="button small" id="stop" onclick={() => grep.stop()}>Stop</button>
    {/if}
  </div>
{/if}

<style>
  .heading,
  .state {
    display: flex;
    align-items: center;
    gap: 8px;
  }

  .title,
  .state .clip {
    flex: 1;
  }

  .state {
    flex: none;
    height: 38px;
    padding: 0 16px;
    border-top: 1px solid var(--line);
    font-size: 12px;
  }

  .excerpt {
    font: 11.5px var(--mono);
  }
</style>
