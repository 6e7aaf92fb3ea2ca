<!-- One agent, the true state of its hook, and the button that changes it. -->
<script lang="ts">
  import { visible, when } from "../../lib/format";
  import type { HookStatus } from "../../lib/wire";
  import { protector } from "../../state/protector.svelte";

  const { hook }: { hook: HookStatus } = $props();
  const { agent, title, found, installed, broken, outdated, untested, last_ran, problem } = $derived(hook);
  const installs = $derived(!installed || broken || outdated);
  const state = $derived.by(() => {
    if (problem) return visible(problem);
    if (!installed) return found ? "Its edits and commands are not saved first" : "Not found on this computer";
    const ran = last_ran ? `last ran ${when(last_ran)}` : "has not run yet; restart it if it is open";
    return `Saving before each edit and command · ${ran}`;
  });
</script>

<div class="panel-row agent" role="group" aria-label={title}>
  <span class={["light", { on: installed && !problem, troubled: problem }]}></span>
  <div class="words">
    <h4>
      {title}
      {#if untested}<span class="tag" title="Its hook follows {title}’s documentation, and has never been tried in it">
          Untested
        </span>{/if}
    </h4>
    <p class={problem ? "trouble selectable" : "muted"}>{state}</p>
  </div>
  {#if installed && installs}
    <button class="button small" disabled={protector.isBusy} onclick={() => protector.planHook(agent, false)}>
      Turn off…
    </button>
  {/if}
  <button
    class="button small"
    id="hook-{agent}"
    disabled={protector.isBusy}
    onclick={() => protector.planHook(agent, installs)}
  >
    {installs ? (installed ? "Repair…" : "Turn on…") : "Turn off…"}
  </button>
</div>

<style>
  .trouble {
    color: var(--warning);
  }

  .tag {
    margin-left: 4px;
  }

  .button {
    min-width: 78px;
  }
</style>
