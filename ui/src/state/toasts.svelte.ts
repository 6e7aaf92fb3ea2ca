// The one message at the foot of the window.
import { asFailure } from "../lib/backend";

export interface Toast {
  text: string;
  isFailure?: boolean;
  action?: { label: string; run: () => void };
}

/** The Undo button in the top bar remains after this. */
const SHOWN_FOR_MS = 15_000;

class Toasts {
  current = $state.raw<Toast | null>(null);
  #timer: number | undefined;

  /** A failure stays until it is dismissed. */
  show(toast: Toast): void {
    clearTimeout(this.#timer);
    this.current = toast;
    if (!toast.isFailure) this.#timer = window.setTimeout(this.dismiss, SHOWN_FOR_MS);
  }

  readonly fail = (thrown: unknown): void => this.show({ text: asFailure(thrown).message, isFailure: true });

  readonly dismiss = (): void => {
    this.current = null;
  };
}

export const toasts = new Toasts();
