// What is known as a whole: roots, projects, stores and problems, and how the search is going.
import { MediaQuery } from "svelte/reactivity";

import { asFailure, backend } from "../lib/backend";
import { distinctNames, fromHome } from "../lib/format";
import { coalesced, unlessEqual } from "../lib/tasks";
import type { Failure, Overview, Progress, StoreKind } from "../lib/wire";
import { toasts } from "./toasts.svelte";

const darkTheme = new MediaQuery("prefers-color-scheme: dark");

class Library {
  overview = $state.raw<Overview | null>(null);
  failure = $state.raw<Failure | null>(null);
  isSearching = $state(true);
  progress = $state.raw<Progress | null>(null);

  readonly total = $derived(this.overview?.projects.reduce((sum, project) => sum + project.snapshots, 0) ?? 0);
  readonly isFirstRun = $derived(this.overview?.roots.length === 0 && this.total === 0);
  readonly #names = $derived(distinctNames(this.overview?.projects.map((project) => project.path) ?? []));

  readonly reload = coalesced(async () => {
    try {
      // The status is read first, so that a finished search is never shown beside results from before it finished.
      const isSearching = await backend.isSearching();
      this.overview = unlessEqual(this.overview, await backend.overview());
      this.isSearching = isSearching;
      this.failure = null;
    } catch (thrown) {
      this.failure = asFailure(thrown);
    }
  });

  projectName(path: string): string {
    return path === this.overview?.home ? "Home" : (this.#names.get(path) ?? this.place(path));
  }

  place(path: string): string {
    return fromHome(this.overview?.home ?? "", path);
  }

  rootName(path: string): string {
    return path === this.overview?.home ? "your home folder" : this.place(path);
  }

  /** The watched folders, as a list to put in a sentence. */
  get rootNames(): string {
    return this.overview?.roots.map((root) => this.rootName(root.path)).join(", ") ?? "";
  }

  /** The name of a kind of store. A store that several agents share can have a name for each agent. */
  storeTitle(kind: string, agent?: string | null): string {
    const known = this.#storeKind(kind);
    if (!known) return kind;
    return (agent && Object.hasOwn(known.agent_titles, agent) && known.agent_titles[agent]) || known.title;
  }

  /** A CSS colour for a kind of store, in the current theme. */
  storeColour(kind: string): string {
    return this.#storeKind(kind)?.colour[darkTheme.current ? "dark" : "light"] ?? "var(--muted)";
  }

  #storeKind(kind: string): StoreKind | undefined {
    return this.overview?.kinds.find((known) => known.kind === kind);
  }

  readonly addHome = (): Promise<void> => this.#change(backend.addHome());
  readonly chooseRoots = (): Promise<void> => this.#change(backend.chooseRoots());
  readonly removeRoot = (root: string): Promise<void> => this.#change(backend.removeRoot(root));
  readonly chooseStore = (): Promise<void> => this.#change(backend.chooseStore());
  readonly removeStore = (place: string): Promise<void> => this.#change(backend.removeStore(place));
  readonly searchAgain = (): Promise<void> => this.#change(backend.searchAgain());

  async #change(request: Promise<null>): Promise<void> {
    await request.catch(toasts.fail);
    await this.reload();
  }
}

export const library = new Library();
