/** Whether a key is free to act as a shortcut: it is not being typed into a field, a menu or a dialog. */
export function isForThePage(event: KeyboardEvent): boolean {
  return !event.altKey && !(event.target instanceof HTMLInputElement) && !document.querySelector(".dialog, .menu");
}
