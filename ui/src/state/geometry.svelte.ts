// The widths of the panes, which are remembered along with the window's size.
import { backend } from "../lib/backend";

const SETTLING_MS = 300;

export type Pane = "sidebar" | "list";

class Geometry {
  /** In pixels. A pane whose width is null follows the window's width. */
  widths = $state<Record<Pane, number | null>>({ sidebar: null, list: null });
  #timer: number | undefined;

  async load(): Promise<void> {
    const { sidebar, list } = await backend.geometry();
    this.widths = { sidebar, list };
    window.addEventListener("resize", () => this.#saveSoon());
  }

  resize(pane: Pane, width: number | null): void {
    this.widths[pane] = width;
    this.#saveSoon();
  }

  #saveSoon(): void {
    clearTimeout(this.#timer);
    const save = (): Promise<null> =>
      backend.saveGeometry({ ...this.widths, width: innerWidth, height: innerHeight, maximized: false });
    this.#timer = window.setTimeout(save, SETTLING_MS);
  }
}

export const geometry = new Geometry();
