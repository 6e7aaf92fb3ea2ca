<!-- Offers to finish or undo each restore that was interrupted. -->
<script lang="ts">
  import TriangleAlert from "@lucide/svelte/icons/triangle-alert";

  import { moment, visible } from "../../lib/format";
  import { library } from "../../state/library.svelte";

  import { restorer } from "../../state/restorer.svelte";
</script>

{#each restorer.undoState.interrupted as { number, action, subject, project, time } (number)}
  <div class="banner" role="alert">
    <span class="sign"><TriangleAlert size={17} /></span>
    <p>
      <strong>The {action} of {visible(subject)} in {library.projectName(project)} was interrupted</strong>
      ({moment(time)}). Every file is whole, and what was replaced is saved.
    </p>
    <button class="button" disabled={restorer.isBusy} onclick={() => restorer.reverse(number, true)}>Undo</button>
    <button class="button primary" disabled={restorer.isBusy} onclick={() => restorer.finish(number)}>Finish</button>
  </div>
{/each}

<style>
  .banner {
    display: flex;
    align-items: center;
    gap: 8px;
    padding: 10px 16px;
    border-bottom: 1px solid var(--line);
    background: var(--warning-wash);
  }

  .sign {
    display: flex;
    color: var(--warning);
  }

  p {
    flex: 1;
    overflow-wrap: anywhere;
  }

  strong {
    font-weight: 600;
  }
</style>
