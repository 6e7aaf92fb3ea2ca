// The engine's hunks, as CodeMirror wants them.
import { Change, Chunk } from "@codemirror/merge";
import { Text } from "@codemirror/state";

import type { Hunk } from "./wire";

export interface Compared {
  a: Text;
  b: Text;
  chunks: Chunk[];
}

export function toChunks(left: string, right: string, hunks: Hunk[]): Compared {
  // A final newline would show as one more, empty, line. It stays only where lines come or go after the last one,
  // since that needs a place to be drawn at.
  const [lastFromA, , lastFromB] = hunks.at(-1)?.lines ?? [];
  const keepsNewline = lastFromA === left.length || lastFromB === right.length;
  const side = (content: string) => {
    const doc = Text.of((content.endsWith("\n") && !keepsNewline ? content.slice(0, -1) : content).split("\n"));
    return {
      doc,
      /** A chunk ends one past its last line, whether or not a newline is there. */
      end: (from: number, to: number): number => (to > from && content[to - 1] !== "\n" ? to + 1 : to),
      within: (start: number, position: number): number => Math.min(position, doc.length) - start,
    };
  };
  const [a, b] = [side(left), side(right)];
  const chunks = hunks.map(({ lines: [fromA, toA, fromB, toB], words }) => {
    const changes = words.map(
      (word) =>
        new Change(
          a.within(fromA, word[0]),
          a.within(fromA, word[1]),
          b.within(fromB, word[2]),
          b.within(fromB, word[3]),
        ),
    );
    return new Chunk(changes, fromA, a.end(fromA, toA), fromB, b.end(fromB, toB));
  });
  return { a: a.doc, b: b.doc, chunks };
}

/**
 * Runs `create` with CodeMirror's own comparison out of the way. Left to itself it takes most of a minute on 100,000
 * lines, and even when fed our changes through `DiffConfig.override` it widens them over blank lines, so that the
 * colours would disagree with the counts.
 */
export function withChunks<Made>(chunks: Chunk[], create: () => Made): Made {
  const build = Chunk.build;
  Chunk.build = () => chunks;
  try {
    return create();
  } finally {
    Chunk.build = build;
  }
}
