// Helpers for keyboard shortcuts and for moving through lists.

/** Whether a key is free to act as a shortcut: it is not being typed into a field, a menu or a dialog. */
export function isForThePage(event: KeyboardEvent): boolean {
  const isTyped =
    event.target instanceof Element && event.target.closest("input:not([type=range], [type=checkbox]), .dialog, .menu");
  return !event.altKey && !isTyped && !document.querySelector(".dialog, .menu");
}

export function isPlain(event: KeyboardEvent): boolean {
  return !event.ctrlKey && !event.metaKey && !event.altKey;
}

/** A step goes through what the open row holds; a jump goes to a row. */
export type Move = { step: 1 | -1 } | { to: number };

export function moveFor(event: KeyboardEvent, row: number, page: number, total: number): Move | undefined {
  const moves: Record<string, Move> = {
    ArrowDown: { step: 1 },
    j: { step: 1 },
    ArrowUp: { step: -1 },
    k: { step: -1 },
    PageDown: { to: row + page },
    PageUp: { to: row - page },
    Home: { to: 0 },
    End: { to: total - 1 },
  };
  return isPlain(event) ? moves[event.key] : undefined;
}

export function listElement(): HTMLElement | null {
  return document.querySelector("[role=tree]");
}
