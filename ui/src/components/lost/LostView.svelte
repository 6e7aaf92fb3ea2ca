<!-- The files that are gone, grouped by the change that took them. Each group comes back in one step. -->
<script lang="ts">
  import FileCheck from "@lucide/svelte/icons/file-check";

  import { asFailure, backend } from "../../lib/backend";
  import { count, number, visible, when } from "../../lib/format";
  import { coalesced, unlessEqual } from "../../lib/tasks";
  import type { Failure, LostGroup } from "../../lib/wire";
  import { damage } from "../../state/damage.svelte";
  import { library } from "../../state/library.svelte";
  import { navigation } from "../../state/navigation.svelte";
  import { restorer } from "../../state/restorer.svelte";
  import { timeline } from "../../state/timeline.svelte";
  import Copies from "../common/Copies.svelte";
  import Marked from "../common/Marked.svelte";
  import Notice from "../common/Notice.svelte";
  import Sentence from "../common/Sentence.svelte";
  import LossCard from "../home/LossCard.svelte";
  import NoMatch from "../NoMatch.svelte";

  const FILES_NAMED = 9;
  const GROUPS_AT_ONCE = 40;

  let groups = $state.raw<LostGroup[] | null>(null);
  let failure = $state.raw<Failure | null>(null);
  let mostGroups = $state(GROUPS_AT_ONCE);
  const total = $derived(groups?.reduce((sum, group) => sum + group.total, 0) ?? 0);

  const spoiled = $derived(
    timeline.filter.search || timeline.range ? { losses: [], files: 0 } : damage.spoiledIn(timeline.project),
  );
  const headline = $derived(
    [
      total > 0 && `${count(total, "file")} ${total === 1 ? "is" : "are"} gone from the disk.`,
      spoiled.files > 0 &&
        `${count(spoiled.files, "file")} ${spoiled.files === 1 ? "has lost its" : "have lost their"} changes.`,
    ]
      .filter(Boolean)
      .join(" "),
  );

  const reload = coalesced(async () => {
    try {
      groups = unlessEqual(groups, await backend.lost(timeline.filter, FILES_NAMED));
      failure = null;
    } catch (thrown) {
      failure = asFailure(thrown);
    }
  });

  $effect(() => {
    void [timeline.filter, damage.groups];
    queueMicrotask(reload);
  });

  function titleOf({ change, total, project }: LostGroup): string {
    const what = `${count(total, "file")} in ${library.projectName(project)}`;
    if (!change) return `${what} went while nothing was recording`;
    if (change.kind === "command") return `\`${change.title}\` deleted ${what}`;
    return `${change.kind === "restore" ? "A restore" : library.agentTitle(change.agent)} deleted ${what}`;
  }

  function detailOf({ change, time, prompt }: LostGroup): string {
    if (!change) return `Last saved ${when(time)}`;
    const during = prompt ?? (change.kind === "prompt" && change.title);
    const who = change.kind === "command" ? `${library.agentTitle(change.agent)},` : "This happened";
    return `${who} ${when(time)}${during ? `, during “${visible(during)}”` : ""}`;
  }

  function restore({ change, project }: LostGroup): void {
    void (change ? restorer.restoreDeletedBy(change.id) : restorer.restoreLost({ ...timeline.filter, project }, true));
  }

  function listAll({ project }: LostGroup): void {
    timeline.project = project;
    navigation.show("deleted");
  }
</script>

{#if failure}
  <Notice title="Cannot list the lost files" isFailure>
    {failure.message}
    {#snippet actions()}<button class="button" onclick={reload}>Try again</button>{/snippet}
  </Notice>
{:else if !groups}
  <Notice title="Looking for lost files…" isLoading />
{:else if groups.length === 0 && (timeline.filter.search || timeline.range)}
  <NoMatch noun="lost file" />
{:else if groups.length === 0 && spoiled.files === 0}
  <Notice title="No lost files" icon={FileCheck}>Every file that Backtrail has a copy of is still on disk.</Notice>
{:else}
  <div class="page">
    <h2 id="headline">{headline}</h2>
    <p class="lead muted">
      {library.ownDamage
        ? "Backtrail’s own history is damaged, so not everything may come back."
        : "Backtrail has a copy of each that is named here."} Click a name to read it first.
    </p>
    {#each spoiled.losses as loss, index (index)}<div class="panel group">
        <LossCard {loss} isFirst={false} />
      </div>{/each}
    {#each groups.slice(0, mostGroups) as group, index (`${group.project} ${group.change?.id}`)}
      {const { change, files, total } = $derived(group)}
      <section class="panel group" aria-label={titleOf(group)}>
        <div class="panel-row">
          <div class="words">
            <h4 class="selectable"><Sentence text={titleOf(group)} /></h4>
            <p class="clip muted">{detailOf(group)}</p>
          </div>
          <Copies files={total} rebuilt={group.rebuilt} approximate={group.approximate} none={0} />
          {#if change?.unsaved.length}<span class="tag doubtful">
              {number(change.unsaved.length)} more with no copy
            </span>{/if}
          {#if change}<button class="button" onclick={() => navigation.showChange(change)}>Review</button>{/if}
          <button
            class={["button restore", { primary: index === 0 }]}
            disabled={restorer.isBusy}
            onclick={() => restore(group)}
          >
            {change && change.counts.deleted > total ? "Restore" : `Restore ${count(total, "file")}`}{change ? "" : "…"}
          </button>
        </div>
        <div class="names">
          {#each total > files.length ? files.slice(0, -1) : files as { path, name } (path)}
            <button class="clip cut-start name" title={library.place(path)} onclick={() => navigation.showFile(path)}>
              <bdi><Marked text={visible(name)} /></bdi>
            </button>
          {/each}
          {#if total > files.length}<button class="link" onclick={() => listAll(group)}>
              and {number(total - files.length + 1)} more
            </button>{/if}
        </div>
      </section>
    {/each}
    {#if groups.length > mostGroups}
      <button class="button group" onclick={() => (mostGroups += GROUPS_AT_ONCE)}>Show older</button>
    {/if}
  </div>
{/if}

<style>
  .group {
    margin-top: 16px;
  }

  .names {
    display: grid;
    grid-template-columns: repeat(3, minmax(0, 1fr));
    padding: 6px 8px;
    background: var(--panel);
    font-size: 12px;
  }

  .names button {
    height: 24px;
    padding: 0 8px;
    border-radius: 5px;
  }

  .name:hover {
    background: var(--hover);
  }
</style>
