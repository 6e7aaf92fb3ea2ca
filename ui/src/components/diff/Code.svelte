<!-- Text with line numbers and syntax colours: one text alone, or two with their changes marked. -->
<script lang="ts">
  import { untrack } from "svelte";

  import type { Editor, EditorOptions } from "../../lib/editor";
  import "./code.css";

  interface Props {
    name: string;
    left: string | null;
    right?: string | null;
    edits?: EditorOptions["edits"];
    layout?: EditorOptions["layout"];
    /** For a text that went or came as a whole. */
    tint?: "removed" | "added";
    changes?: number;
    current?: number;
  }

  let {
    name,
    left,
    right = null,
    edits = [],
    layout = "split",
    tint,
    changes = $bindable(),
    current = $bindable(),
  }: Props = $props();

  // The editor is most of the page's code, so the timeline is drawn without waiting for it.
  let module = $state.raw<typeof import("../../lib/editor")>();
  void import("../../lib/editor").then((loaded) => (module = loaded));

  let parent: HTMLElement;
  let editor: Editor | undefined;

  $effect(() => {
    if (!module) return;
    const [Class, options] = [module.Editor, { name, left: left ?? "", right, edits, layout }];
    const made = untrack(() => new Class(parent, options));
    [editor, changes, current] = [made, made.changes, 0];
    return () => made.destroy();
  });

  export function step(by: 1 | -1): void {
    if (!editor?.changes) return;
    current = ((current ?? 0) + by + editor.changes) % editor.changes;
    editor.show(current);
  }
</script>

<div class="code {tint ?? ''}" bind:this={parent}></div>
