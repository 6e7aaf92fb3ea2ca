<!-- One piece of damage on Home, with the way to take it back. With no loss, it counts the older deletions. -->
<script lang="ts">
  import X from "@lucide/svelte/icons/x";

  import { count, visible, when } from "../../lib/format";
  import type { Loss } from "../../lib/wire";
  import { cardOf, damage } from "../../state/damage.svelte";
  import { library } from "../../state/library.svelte";
  import { navigation } from "../../state/navigation.svelte";
  import { restorer } from "../../state/restorer.svelte";
  import Copies from "../common/Copies.svelte";
  import Sentence from "../common/Sentence.svelte";

  const { loss, lost = 0, isFirst }: { loss?: Loss; lost?: number; isFirst: boolean } = $props();
  const id = $props.id();

  function review(loss: Loss): void {
    if (loss.change && loss.is_one_change) navigation.showChange(loss.change);
    else void restorer.bringBack(loss);
  }
</script>

<div class="panel-row loss">
  <div class="words" {id}>
    {#if loss}
      <h4 class="selectable"><Sentence text={loss.sentence} /></h4>
      <p class="clip muted">
        {loss.agent ? `${library.agentTitle(loss.agent)}, ` : "This happened "}{when(loss.time)}{loss.prompt
          ? `, during “${visible(loss.prompt)}”`
          : ""}
      </p>
    {:else}
      <h4>{count(lost, "file")} {lost === 1 ? "is" : "are"} no longer on disk.</h4>
      <p class="clip muted">Backtrail has a copy, in case that was a mistake.</p>
    {/if}
  </div>
  {#if loss}
    <Copies files={loss.files} rebuilt={loss.rebuilt} approximate={loss.approximate} none={loss.without_copy} />
  {/if}
  <button
    class={["button", { primary: isFirst }]}
    aria-describedby={id}
    disabled={restorer.isBusy}
    onclick={() => (loss ? review(loss) : navigation.show("lost"))}
  >
    {loss ? "Review and restore" : "See lost files"}
  </button>
  <button
    class="button icon"
    aria-label="Dismiss"
    aria-describedby={id}
    title="Dismiss"
    onclick={() => damage.setDismissed(loss ? cardOf(loss) : `lost ${lost}`, true)}
  >
    <X size={15} />
  </button>
</div>
