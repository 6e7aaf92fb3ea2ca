<!-- Shown for dropped files while their history is searched for, and if none is found. -->
<script lang="ts">
  import FileQuestion from "@lucide/svelte/icons/file-question-mark";

  import { baseName } from "../../lib/format";
  import { library } from "../../state/library.svelte";
  import { navigation } from "../../state/navigation.svelte";
  import Notice from "../common/Notice.svelte";

  const brought = $derived(navigation.brought ?? []);
  const name = $derived(
    brought.length === 1 && brought[0] ? baseName(brought[0].path) : `these ${brought.length} items`,
  );
  const listed = (paths: (string | null)[]): string =>
    paths.flatMap((path, index) => (path && paths.indexOf(path) === index ? library.rootName(path) : [])).join(", ");
  const searched = $derived(listed(brought.map((lookup) => lookup.searched)));
  const roots = $derived(listed(library.overview?.roots.map((root) => root.path) ?? []));
  const places = $derived(
    [
      searched && `All of ${searched}`,
      `Each folder above ${brought.length === 1 && brought[0] ? library.place(brought[0].path) : "them"}`,
      roots && `The history that agents and editors keep, and what was found in ${roots}`,
      "Backtrail’s own history",
    ].filter(Boolean),
  );
</script>

{#snippet back()}<button class="button" onclick={() => navigation.goBack()}>Back </button>{/snippet}

{#if navigation.failure}
  <Notice title="Cannot look for its history" isFailure actions={back}>{navigation.failure.message}</Notice>
{:else if !navigation.brought}
  <Notice title="Looking for its history…" isLoading />
{:else}
  <Notice title="No history for {name}" icon={FileQuestion}>
    Nothing has kept a copy. Backtrail looked in:
    <span class="places">
      {#each places as place (place)}<span>{place}</span>{/each}
    </span>
    {#snippet actions()}
      <button class="button primary" onclick={() => navigation.setOpen("folders", true)}>Add a folder</button>
      <button class="button" onclick={() => navigation.showBrought()}>Look again</button>
      {@render back()}
    {/snippet}
  </Notice>
{/if}

<style>
  .places {
    display: block;
    margin-top: 12px;
    border: 1px solid var(--line);
    border-radius: 8px;
    background: var(--panel);
    color: var(--text);
    text-align: left;
  }

  .places span {
    display: block;
    padding: 7px 12px;
  }

  .places span + span {
    border-top: 1px solid var(--line);
  }
</style>
