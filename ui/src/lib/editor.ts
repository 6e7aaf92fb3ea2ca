// CodeMirror, set up to draw a diff that the engine has already worked out.
import { HighlightStyle, LanguageDescription, syntaxHighlighting } from "@codemirror/language";
import { languages } from "@codemirror/language-data";
import { type Chunk, getChunks, getOriginalDoc, MergeView, unifiedMergeView } from "@codemirror/merge";
import { Compartment, EditorState, type Extension, RangeSet, type Text } from "@codemirror/state";
import {
  Decoration,
  type DecorationSet,
  EditorView,
  GutterMarker,
  gutterLineClass,
  gutterWidgetClass,
  highlightSpecialChars,
  lineNumbers,
  ViewPlugin,
} from "@codemirror/view";
import { tags } from "@lezer/highlight";

import { toChunks, withChunks } from "./chunks";
import type { Hunk } from "./wire";

export interface EditorOptions {
  /** Says which language to colour it as. */
  name: string;
  left: string;
  /** Null shows the left text alone. */
  right: string | null;
  hunks: Hunk[];
  isFolded: boolean;
  layout: "split" | "unified";
}

const FOLDING = { margin: 3, minSize: 4 };

const colours = HighlightStyle.define([
  { tag: [tags.keyword, tags.tagName, tags.processingInstruction], color: "var(--keyword)" },
  { tag: [tags.string, tags.regexp, tags.attributeValue, tags.monospace], color: "var(--string)" },
  { tag: [tags.number, tags.bool, tags.null, tags.atom, tags.escape, tags.link, tags.url], color: "var(--number)" },
  { tag: [tags.comment, tags.meta], color: "var(--comment)" },
  {
    tag: [tags.typeName, tags.className, tags.attributeName, tags.function(tags.definition(tags.variableName))],
    color: "var(--name)",
  },
  { tag: [tags.heading, tags.strong], fontWeight: "650" },
]);

class Marked extends GutterMarker {
  constructor(override readonly elementClass: string) {
    super();
  }
}
const foldMarker = new Marked("fold-gutter");
const spacerMarker = new Marked("spacer-gutter");
const currentMarker = new Marked("current-change");

const MOST_INDENT = 12;

/** Gives the lines in view their indentation, for wrapping, and hides the empty one that follows a final newline. */
const shapeLines = ViewPlugin.define(
  (view) => {
    const shape = (): DecorationSet => {
      const { doc } = view.state;
      const marks = view.viewportLineBlocks.flatMap(({ from, widget }) => {
        const line = doc.lineAt(from);
        if (line.from === doc.length && doc.length > 0) return Decoration.line({ class: "after-the-end" }).range(from);
        const indent = Math.min(MOST_INDENT, /^ */.exec(line.text)?.[0].length ?? 0);
        return indent > 0 && !widget
          ? Decoration.line({ attributes: { style: `--indent: ${indent}` } }).range(line.from)
          : [];
      });
      return Decoration.set(marks, true);
    };
    return {
      marks: shape(),
      update({ viewportChanged }) {
        if (viewportChanged) this.marks = shape();
      },
    };
  },
  { decorations: ({ marks }) => marks },
);

/** Lines that lie wholly inside one edit, where marking every word would add nothing to the line's own colour. */
function whollyChanged(doc: Text, spans: [number, number][]): Extension {
  const mark = Decoration.line({ class: "wholly-changed" });
  const starts: number[] = [];
  for (const [from, to] of spans) {
    for (let position = from; position < Math.min(to, doc.length + 1);) {
      const line = doc.lineAt(position);
      if (line.from >= from && line.to <= to) starts.push(line.from);
      position = line.to + 1;
    }
  }
  return EditorView.decorations.of(Decoration.set(starts.map((start) => mark.range(start))));
}

/** In the unified layout, removed lines are not the editor's own, so it neither numbers nor decorates them. */
const dressRemovedLines = ViewPlugin.define((view) => {
  const dress = (): void => {
    for (const block of view.contentDOM.querySelectorAll(".cm-deletedChunk:not([data-dressed])")) {
      const position = view.posAtDOM(block);
      const chunk = getChunks(view.state)?.chunks.find((chunk) => chunk.fromB >= position);
      if (!chunk) continue;
      const first = getOriginalDoc(view.state).lineAt(chunk.fromA).number;
      block.toggleAttribute("data-dressed", true);
      block.querySelectorAll<HTMLElement>(".cm-deletedLine").forEach((line, index) => {
        const marked = Array.from(line.querySelectorAll(".cm-deletedText"), (mark) => mark.textContent).join("");
        line.dataset.number = String(first + index);
        line.classList.toggle("wholly-changed", marked === line.textContent);
      });
    }
  };
  const docViewUpdate = (): void => view.requestMeasure({ key: dress, read: () => null, write: dress });
  docViewUpdate();
  return { docViewUpdate };
});

export class Editor {
  readonly #views: EditorView[];
  readonly #merge: MergeView | undefined;
  readonly #chunks: readonly Chunk[];
  readonly #language = new Compartment();
  readonly #current = new Compartment();
  #isDestroyed = false;

  constructor(parent: HTMLElement, { name, left, right, hunks, layout, isFolded }: EditorOptions) {
    const language = LanguageDescription.matchFilename(languages, name.slice(name.lastIndexOf("/") + 1));
    const basics = (label: string): Extension => [
      EditorState.readOnly.of(true),
      EditorState.tabSize.of(4),
      EditorView.editable.of(false),
      EditorView.lineWrapping,
      EditorView.contentAttributes.of({ "aria-label": label, tabindex: "0" }),
      EditorView.cspNonce.of(document.getElementById("nonce-holder")?.nonce ?? ""),
      lineNumbers(),
      shapeLines,
      highlightSpecialChars(),
      syntaxHighlighting(colours),
      gutterWidgetClass.of((_, widget) =>
        "type" in widget && widget.type === "collapsed-unchanged-code" ? foldMarker : spacerMarker,
      ),
      this.#language.of(language?.support ?? []),
      this.#current.of([]),
    ];
    const { a, b, chunks } = toChunks(left, right ?? "", hunks);
    const words = hunks.flatMap((hunk) => hunk.words);
    const rightSide = [
      basics("New version"),
      whollyChanged(
        b,
        words.map((word) => [word[2], word[3]]),
      ),
    ];
    const collapseUnchanged = isFolded && chunks.length > 0 ? FOLDING : undefined;

    if (right === null || (chunks.length === 0 && layout === "unified")) {
      this.#views = [new EditorView({ parent, doc: a, extensions: basics("Content") })];
    } else if (layout === "unified") {
      const extensions = [
        rightSide,
        unifiedMergeView({ original: a, collapseUnchanged, mergeControls: false }),
        dressRemovedLines,
      ];
      this.#views = [withChunks(chunks, () => new EditorView({ parent, doc: b, extensions }))];
    } else {
      const leftSide = [
        basics("Old version"),
        whollyChanged(
          a,
          words.map((word) => [word[0], word[1]]),
        ),
      ];
      const sides = { a: { doc: a, extensions: leftSide }, b: { doc: b, extensions: rightSide } };
      this.#merge = withChunks(chunks, () => new MergeView({ parent, ...sides, collapseUnchanged }));
      this.#views = [this.#merge.a, this.#merge.b];
    }
    this.#chunks = chunks;

    if (language && !language.support) {
      void language.load().then((support) => {
        if (!this.#isDestroyed)
          for (const view of this.#views) view.dispatch({ effects: this.#language.reconfigure(support) });
      });
    }
  }

  /** The number of the line at the top of the view, in the first text on show. */
  get topLine(): number {
    const view = this.#views[0];
    const scrolled = (this.#merge?.dom ?? view?.scrollDOM)?.scrollTop ?? 0;
    return view && scrolled > 0 ? view.state.doc.lineAt(view.lineBlockAtHeight(scrolled).from).number : 1;
  }

  set topLine(number: number) {
    const view = this.#views[0];
    if (!view || number <= 1) return;
    const line = view.state.doc.line(Math.min(number, view.state.doc.lines));
    view.dispatch({ effects: EditorView.scrollIntoView(line.from, { y: "start" }) });
  }

  /** Scrolls to a change, and marks it in the margin. */
  show(index: number): void {
    const chunk = this.#chunks[index];
    if (!chunk) return;
    for (const view of this.#views) {
      const { doc } = view.state;
      const [from, to] = view === this.#merge?.a ? [chunk.fromA, chunk.toA] : [chunk.fromB, chunk.toB];
      const marks = [];
      for (let start = from; start < Math.min(to, doc.length + 1); start = doc.lineAt(start).to + 1)
        marks.push(currentMarker.range(start));
      const effects = [this.#current.reconfigure(gutterLineClass.of(RangeSet.of(marks)))];
      if (view === this.#views.at(-1))
        effects.push(
          EditorView.scrollIntoView(Math.min(from + (chunk.changes[0]?.fromB ?? 0), doc.length), { y: "center" }),
        );
      view.dispatch({ effects });
    }
  }

  destroy(): void {
    this.#isDestroyed = true;
    if (this.#merge) this.#merge.destroy();
    else this.#views[0]?.destroy();
  }
}
