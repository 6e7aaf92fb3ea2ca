// Syntax colours, from CodeMirror's parsers. Most of the page's code is here, so it is loaded only when needed.
import { LanguageDescription } from "@codemirror/language";
import { languages } from "@codemirror/language-data";
import { highlightTree, tagHighlighter, tags } from "@lezer/highlight";

/** Calls `put` for each coloured stretch between two offsets, with the name of its colour in the theme. */
export type Colours = (from: number, to: number, put: (from: number, to: number, colour: string) => void) => void;

const LONGEST_COLOURED_TEXT = 2_000_000;
const SLICE_MS = 8;

const highlighter = tagHighlighter([
  { tag: [tags.keyword, tags.tagName, tags.heading, tags.processingInstruction], class: "keyword" },
  { tag: [tags.string, tags.regexp, tags.attributeValue, tags.monospace], class: "string" },
  { tag: [tags.number, tags.bool, tags.null, tags.atom, tags.escape, tags.link, tags.url], class: "number" },
  { tag: [tags.comment, tags.meta], class: "comment" },
  {
    tag: [tags.typeName, tags.className, tags.attributeName, tags.function(tags.definition(tags.variableName))],
    class: "name",
  },
]);

/** Parses in short slices, so that the page goes on answering. Undefined for plain text, or once `signal` aborts. */
export async function colour(name: string, text: string, signal: AbortSignal): Promise<Colours | undefined> {
  const language = LanguageDescription.matchFilename(languages, name.slice(name.lastIndexOf("/") + 1));
  if (!language || text.length > LONGEST_COLOURED_TEXT) return undefined;
  const parse = (await language.load()).language.parser.startParse(text);
  while (!signal.aborted) {
    for (const pause = performance.now() + SLICE_MS; performance.now() < pause;) {
      const tree = parse.advance();
      // Nested stretches list their classes outermost first.
      if (tree)
        return (from, to, put) =>
          highlightTree(
            tree,
            highlighter,
            (start, end, names) => put(start, end, names.split(" ").at(-1) ?? ""),
            from,
            to,
          );
    }
    await new Promise((resolve) => setTimeout(resolve));
  }
  return undefined;
}
