<!-- What a revert would make of each file, after the conflicts that the user has to settle. -->
<script lang="ts">
  import { visible, within } from "../../lib/format";
  import type { Choice, Conflict, Preview } from "../../lib/wire";
  import { restorer } from "../../state/restorer.svelte";
  import Patch from "../common/Patch.svelte";

  const SIDES: [Choice, string][] = [
    ["old", "Go back to this"],
    ["now", "Keep this, as it is now"],
  ];

  const { preview }: { preview: Preview } = $props();
  const textOf = (conflict: Conflict, side: Choice): string =>
    conflict[side]
      .replace(/\n$/, "")
      .split("\n")
      .map((line) => visible(line.replaceAll("\t", "    ")))
      .join("\n");
</script>

<!-- svelte-ignore a11y_no_noninteractive_tabindex (it has to be scrollable by keyboard) -->
<div class="preview" role="region" aria-label="Preview" tabindex="0">
  {#each preview.conflicts as conflict (conflict.id)}
    {const place = $derived(
      `${within(preview.project, conflict.path)}${conflict.line ? `, line ${conflict.line}` : ""}`,
    )}
    <h3>
      <span class={["tag", conflict.choice ? "kept" : "doubtful"]}>{conflict.choice ? "Settled" : "Conflict"}</span>
      <span class="clip">{place}</span><span class="muted remark">was changed again later</span>
    </h3>
    <div class="conflict" role="radiogroup" aria-label="Conflict in {place}">
      {#each SIDES as [side, label] (side)}
        <button role="radio" aria-checked={conflict.choice === side} onclick={() => restorer.choose(conflict.id, side)}>
          <b><span class="mark"></span>{label}</b>
          <pre class={{ muted: !conflict[side] }}>{conflict[side] ? textOf(conflict, side) : "(no lines)"}</pre>
        </button>
      {/each}
    </div>
  {/each}
  {#each preview.patches as { path, patch } (path)}
    <h3>
      <span class="clip">{within(preview.project, path)}</span><span class="muted remark">will change like this</span>
    </h3>
    <Patch name={path} {patch} isUndo />
  {/each}
</div>

<style>
  .preview {
    flex: 1 1 auto;
    min-height: 0;
    overflow-y: auto;
    border-block: 1px solid var(--line);
    margin-top: -1px;
    outline-offset: -2px;
  }

  h3 {
    display: flex;
    align-items: center;
    gap: 7px;
    margin: 0;
    padding: 12px 20px 8px;
    font-size: 13px;
    font-weight: 600;
  }

  .remark {
    flex: none;
    font-weight: 400;
  }

  .conflict {
    display: grid;
    grid-template-columns: repeat(auto-fit, minmax(min(240px, 100%), 1fr));
    gap: 10px;
    padding: 0 20px 6px;
  }

  button {
    display: flex;
    flex-direction: column;
    align-items: stretch;
    gap: 6px;
    padding: 9px 11px;
    border: 1px solid var(--control-line);
    border-radius: 8px;
  }

  button:hover {
    background: var(--hover);
  }

  button[aria-checked="true"] {
    border-color: var(--accent);
    background: var(--accent-faint);
  }

  b {
    display: flex;
    align-items: center;
    gap: 7px;
    font-weight: 600;
  }

  .mark {
    width: 14px;
    height: 14px;
    border: 1.5px solid var(--faint);
    border-radius: 50%;
  }

  [aria-checked="true"] .mark {
    border: 4.5px solid var(--accent);
  }

  pre {
    max-height: 180px;
    margin: 0;
    overflow-y: auto;
    font: 12px/18px var(--mono);
    font-variant-ligatures: none;
    white-space: pre-wrap;
    overflow-wrap: anywhere;
  }
</style>
