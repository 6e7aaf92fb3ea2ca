<!-- Shows one side of a diff whose sides cannot be compared line by line. -->
<script lang="ts">
  import Binary from "@lucide/svelte/icons/binary";
  import FileX from "@lucide/svelte/icons/file-x";
  import Weight from "@lucide/svelte/icons/weight";

  import { size } from "../../lib/format";
  import { absence } from "../../lib/notes";
  import type { Side } from "../../lib/rows";
  import type { FileDiff } from "../../lib/wire";
  import Notice from "../common/Notice.svelte";
  import Code from "./Code.svelte";

  const { diff, side }: { diff: FileDiff; side: Side } = $props();

  const pane = $derived(side === "left" ? diff.old : diff.new);
  let [pictureWidth, pictureHeight] = $state([0, 0]);
  let undrawable = $state<string>();
</script>

<div class="side {side}">
  {#if pane.picture && pane.picture !== undrawable}
    <figure>
      <div class="frame">
        <img
          src={pane.picture}
          alt="The picture on the {side}"
          class={{ tiny: pictureWidth < 64 && pictureHeight < 64 }}
          bind:naturalWidth={pictureWidth}
          bind:naturalHeight={pictureHeight}
          onerror={() => (undrawable = pane.picture ?? undefined)}
        />
      </div>
      <figcaption class="muted figures">{pictureWidth} × {pictureHeight} · {size(pane.size ?? 0)}</figcaption>
    </figure>
  {:else if pane.text !== null}
    <Code name={diff.name} left={pane.text} />
  {:else if pane.too_large}
    <Notice title="Too large to show" icon={Weight}>{size(pane.size ?? 0)}</Notice>
  {:else if pane.state === "present"}
    <Notice title="Binary file" icon={Binary}>{size(pane.size ?? 0)}</Notice>
  {:else}
    <Notice title={absence(pane).title} icon={FileX} isFailure={pane.state === "unavailable"}>
      {absence(pane).detail}
    </Notice>
  {/if}
</div>

<style>
  .side {
    display: flex;
    flex: 1 1 0;
    min-width: 0;
  }

  .right {
    border-left: 1px solid var(--line);
  }

  figure {
    display: flex;
    flex: 1;
    flex-direction: column;
    align-items: center;
    justify-content: center;
    gap: 10px;
    min-width: 0;
    padding: 24px;
    font-size: 12px;
  }

  .frame {
    display: flex;
    max-width: 100%;
    min-height: 0;
  }

  img {
    max-width: 100%;
    max-height: 100%;
    outline: 1px solid var(--line);
    background: repeating-conic-gradient(var(--line) 0 25%, var(--surface) 0 50%) 0 0 / 16px 16px;
    object-fit: contain;
  }

  .tiny {
    width: 160px;
    image-rendering: pixelated;
  }
</style>
