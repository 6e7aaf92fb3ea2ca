<!-- Shows another tool's own retention, and offers to set it to Backtrail's limit. -->
<script lang="ts">
  import Info from "@lucide/svelte/icons/info";
  import TriangleAlert from "@lucide/svelte/icons/triangle-alert";

  import { count } from "../../lib/format";
  import type { ToolRetention } from "../../lib/wire";
  import { library } from "../../state/library.svelte";
  import { span } from "../../state/retention.svelte";

  interface Props {
    tool: ToolRetention;
    days: number;
    isTicked: boolean;
  }

  let { tool, days, isTicked = $bindable() }: Props = $props();
  const own = $derived(
    tool.days === 0 ? "never deletes its snapshots" : `deletes its own snapshots after ${span(tool.days)}`,
  );
  const effect = $derived(
    days === 0
      ? "The plugin will then delete nothing, in every project."
      : `In every project, the plugin will then delete each folder in .backups that is over ${span(days)} old, even a file’s only copy: ${count(tool.would_delete, "known snapshot")} today. Pins are safe.`,
  );
</script>

<div class="tool">
  <p class={{ sooner: tool.sooner }}>
    {#if tool.sooner}<TriangleAlert size={15} />{:else}<Info size={15} />{/if}
    The {tool.title} plugin {own}{tool.sooner ? ", sooner than Backtrail would" : ""}.
  </p>
  {#if tool.overridden_by}
    <p class="muted more">That is set by {tool.overridden_by}, so change it there.</p>
  {:else if tool.days !== days}
    <label>
      <input type="checkbox" bind:checked={isTicked} />
      <span>
        Set its <code>retentionDays</code> to {days} in {library.place(tool.file)}
        <span class="muted effect">{effect}</span>
      </span>
    </label>
  {/if}
</div>

<style>
  .tool {
    padding: 12px 20px 0;
  }

  p,
  label {
    display: flex;
    gap: 8px;
  }

  p {
    align-items: center;
    color: var(--muted);
  }

  .sooner {
    color: var(--warning);
  }

  .more {
    margin-left: 23px;
  }

  label {
    margin-top: 8px;
    overflow-wrap: anywhere;
  }

  input {
    margin-top: 2px;
  }

  .effect {
    display: block;
    font-size: 12px;
  }
</style>
