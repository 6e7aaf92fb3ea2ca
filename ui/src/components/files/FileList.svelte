<!-- Files that have history. The open one lists its versions from every store, equal ones folded. -->
<script lang="ts">
  import FileCheck from "@lucide/svelte/icons/file-check";
  import FileText from "@lucide/svelte/icons/file-text";
  import FileX from "@lucide/svelte/icons/file-x";
  import { untrack } from "svelte";

  import { backend } from "../../lib/backend";
  import { baseName, moment, momentInSentence, number, size, visible } from "../../lib/format";
  import { FILE_HEIGHT, VERSION_HEIGHT } from "../../lib/layout";
  import type { FileSummary, Version, VersionLines } from "../../lib/wire";
  import { undeleteAction } from "../../state/actions";
  import { files } from "../../state/files.svelte";
  import { library } from "../../state/library.svelte";
  import { navigation } from "../../state/navigation.svelte";
  import { restorer } from "../../state/restorer.svelte";
  import { selection } from "../../state/selection.svelte";
  import { timeline } from "../../state/timeline.svelte";
  import Who from "../changes/Who.svelte";
  import Fidelity from "../common/Fidelity.svelte";
  import LineCounts from "../common/LineCounts.svelte";
  import Marked from "../common/Marked.svelte";
  import Notice from "../common/Notice.svelte";
  import Outline from "../common/Outline.svelte";

  import TreeLines from "../common/TreeLines.svelte";
  import TreeRow from "../common/TreeRow.svelte";
  import NoMatch from "../NoMatch.svelte";

  const VERSIONS_SHOWN_AT_FIRST = 4;

  const listed = $derived(files.page?.files ?? []);
  const undelete = $derived(undeleteAction());
  const open = $derived(listed.findIndex((file) => file.path === selection.file));
  const all = $derived(selection.versionsOf === selection.file ? selection.versions : []);
  let unfolded = $state<string | null>(null);
  const line = $derived(selection.diff?.path === selection.file ? selection.versionIndex : -1);
  let counted = $state.raw<VersionLines[]>([]);
  // One file's long history must not bury the files beneath it.
  const isFolded = $derived(
    listed.length > 1 && unfolded !== selection.file && all.length > VERSIONS_SHOWN_AT_FIRST + 1,
  );
  const versions = $derived(isFolded ? all.slice(0, Math.max(VERSIONS_SHOWN_AT_FIRST, line + 1)) : all);
  const more = $derived(all.length - versions.length);

  // A new search starts at its first file. A file that merely leaves the list, by being restored, stays on show.
  const [isLoaded, isEmpty] = $derived([files.page !== null, listed.length === 0]);
  $effect(() => {
    if (!isEmpty && !selection.file) untrack(() => openRow(0));
  });
  $effect(() => {
    void [files.loadedQuery, isLoaded];
    untrack(() => {
      if (!isLoaded || open >= 0) return;
      if (listed[0]) void selection.openFile(listed[0].path);
      else selection.clear();
    });
  });

  $effect(() => {
    const path = all.length > 1 && selection.file;
    counted = [];
    // A version without its lines still shows its size.
    if (path)
      backend.versionLines(path).then(
        (lines) => path === selection.file && (counted = lines),
        () => {},
      );
  });

  async function openRow(index: number): Promise<void> {
    await files.reach(index);
    const file = listed[index];
    if (file && index !== open) void selection.openFile(file.path);
  }

  function chooseLine(position: number): boolean {
    const version = versions[position];
    if (version) selection.chooseVersion(version);
    return version !== undefined;
  }

  function placeOf({ project, name, path }: FileSummary): string {
    if (name === path) return library.place(path);
    return visible([library.projectName(project), ...name.split("/").slice(0, -1)].join("/"));
  }

  function remarkOn(version: Version): string {
    if (version.state === "absent") return version.change ? "deleted" : "no file";
    if (version.state !== "present") return "unavailable";
    return version.same_as_disk ? "on disk now" : size(version.size ?? 0);
  }
</script>

{#if files.failure}
  <Notice title="Cannot list the files" isFailure>
    {files.failure.message}
    {#snippet actions()}<button class="button" onclick={files.reload}>Try again</button>{/snippet}
  </Notice>
{:else if !files.page}
  <Notice title="Listing the files…" isLoading />
{:else if files.page.total === 0 && (timeline.isFiltered || navigation.view === "brought")}
  <NoMatch noun="file" />
{:else if files.page.total === 0}
  <Notice title={navigation.view === "deleted" ? "No lost files" : "No file has history yet"} icon={FileCheck}>
    Every file that Backtrail has a copy of is still on disk.
  </Notice>
{:else}
  <Outline
    label="Files"
    total={files.page.total}
    {open}
    {line}
    openHeight={Math.max(1, versions.length) * VERSION_HEIGHT + Math.sign(more) * FILE_HEIGHT + 6}
    lineHeight={VERSION_HEIGHT}
    onopen={openRow}
    online={chooseLine}
    onreach={(index) => void files.reach(index + 50)}
  >
    {#snippet row(index)}
      {const file = $derived(listed[index])}
      {#if file}
        <TreeRow
          class="file-entry"
          {index}
          total={files.page?.total ?? 0}
          isOpen={index === open}
          title={library.place(file.path)}
          onclick={() => openRow(index)}
        >
          <span class={["sign", { deleted: file.deleted }]}>
            {#if file.deleted}<FileX size={16} />{:else}<FileText size={16} />{/if}
          </span>
          <div class="words">
            <div class="clip title"><Marked text={baseName(file.path)} /></div>
            <div class="detail muted">
              <span class="clip cut-start"><bdi><Marked text={placeOf(file)} /></bdi></span>
              <span class="when figures">
                · saved {momentInSentence(file.time)}
              </span>
            </div>
          </div>
          {#if file.deleted && navigation.view !== "deleted"}<span class="tag gone">Deleted</span>{/if}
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
          height={VERSION_HEIGHT}
          onchoose={(version) => selection.chooseVersion(version)}
          attributes={({ title, prompt, store }) => ({
            class: "version",
            title: [prompt, title, `Kept by ${library.storeTitle(store)}`]
              .flatMap((text) => (text ? visible(text) : []))
              .join("\n"),
          })}
        >
          {#snippet children(version)}
            {const lines = $derived(counted.find(({ key }) => key === version.key)?.lines)}
            <div class="about">
              <div class="heading">
                <div class="clip what">{visible(version.prompt ?? version.title)}</div>
                <Fidelity of={version} />
              </div>
              <div class="facts">
                {#if version.change}<Who agent={version.agent} />{:else}<span class="clip muted">
                    {library.storeTitle(version.store)}
                  </span>{/if}
                <span class="muted figures moment">{moment(version.time)}</span>
                {#if !lines || version.same_as_disk || version.state !== "present"}<span class="clip muted figures">
                    {remarkOn(version)}
                  </span>{/if}
                {#if lines && version.state === "present"}<LineCounts of={{ ...lines, status: "modified" }} />{/if}
              </div>
            </div>
          {/snippet}
        </TreeLines>
        {#if more > 0}
          <div class="line">
            <button class="link" tabindex="-1" onclick={() => (unfolded = selection.file)}>
              Show {number(more)} older
            </button>
          </div>
        {/if}
      </div>
    {/snippet}
  </Outline>
  {#if undelete}
    <button class="button undelete" tabindex="-1" disabled={restorer.isBusy} onclick={undelete.run}>
      <span class="clip">{undelete.label}</span>
    </button>
  {/if}
{/if}

<style>
  .heading {
    display: flex;
    align-items: center;
    justify-content: space-between;
    gap: 8px;
  }

  .undelete {
    margin: 10px 16px;
  }

  .sign.deleted {
    color: var(--removed);
  }

  .detail {
    display: flex;
    gap: 4px;
  }

  .when {
    flex: none;
  }

  @media (max-width: 1000px) {
    .when {
      display: none;
    }
  }

  .about {
    flex: 1;
    min-width: 0;
  }

  .what {
    font-size: 12.5px;
    font-weight: 500;
  }

  .facts {
    display: flex;
    gap: 6px;
  }

  .moment {
    flex: none;
    margin-right: auto;
  }
</style>
