// Measures an element's size.
import type { Attachment } from "svelte/attachments";

/**
 * An element's inner size. Not `bind:clientWidth`, which first reports in the middle of an update: when that both grows
 * a list and removes it, Svelte throws and leaves the page half drawn.
 */
export class Size {
  width = $state(0);
  height = $state(0);

  readonly measure: Attachment = (element) => {
    const observer = new ResizeObserver(
      () => ([this.width, this.height] = [element.clientWidth, element.clientHeight]),
    );
    observer.observe(element);
    return () => observer.disconnect();
  };
}
