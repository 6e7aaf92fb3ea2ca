<!-- Text with line numbers and syntax colours: one text alone, or two with their changes marked. -->
<script lang="ts">
  import { untrack } from "svelte";

  import type { Editor, EditorOptions } from "../../lib/editor";
  import "./code.css";

  interface Props {
    name: string;
    left: string | null;
    right?: string | null;
    hunks?: EditorOptions["hunks"];
    layout?: EditorOptions["layout"];
    isFolded?: boolean;
    /** For a text that went or came as a whole. */
    tint?: "removed" | "added";
    /** The change that was last stepped to. */
    current?: number;
  }

  let {
    name,
    left,
    right = null,
    hunks = [],
    layout = "split",
    isFolded = true,
    tint,
    current = $bindable(),
  }: Props = $props();

  // The editor is most of the page's code, so the timeline is drawn without waiting for it.
  let module = $state.raw<typeof import("../../lib/editor")>();
  void import("../../lib/editor").then((loaded) => (module = loaded));

  let parent: HTMLElement;
  let editor: Editor | undefined;

  /** The reader's place survives a change to the right side, as when an agent is still editing the file. */
  let place: { name: string; left: string | null; line: number } | undefined;

  $effect(() => {
    if (!module) return;
    const [Class, options] = [module.Editor, { name, left: left ?? "", right, hunks, layout, isFolded }];
    const [shown, kept] = [{ name, left }, place?.name === name && place.left === left ? place : undefined];
    return untrack(() => {
      const made = (editor = new Class(parent, options));
      made.topLine = kept?.line ?? 1;
      current = kept ? Math.max(0, Math.min(current ?? 0, hunks.length - 1)) : 0;
      return () => {
        place = { ...shown, line: made.topLine };
        made.destroy();
      };
    });
  });

  export function step(by: 1 | -1): void {
    if (hunks.length === 0) return;
    current = ((current ?? 0) + by + hunks.length) % hunks.length;
    editor?.show(current);
  }
</script>

<div class="code {tint ?? ''}" bind:this={parent}></div>
