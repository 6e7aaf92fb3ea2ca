// What is known as a whole: roots, projects, stores and problems, and how the search is going.
import { MediaQuery } from "svelte/reactivity";

import { asFailure, backend } from "../lib/backend";
import { contains, count, distinctNames, fromHome, visible } from "../lib/format";
import { coalesced, unlessEqual } from "../lib/tasks";
import type { Failure, Overview, Problem, Progress, StoreKind } from "../lib/wire";
import { toasts } from "./toasts.svelte";

const darkTheme = new MediaQuery("prefers-color-scheme: dark");

const OWN_KIND = "vault";

class Library {
  overview = $state.raw<Overview | null>(null);
  failure = $state.raw<Failure | null>(null);
  /** The names of the agents that have made changes. */
  agents = $state.raw<string[]>([]);
  isSearching = $state(true);
  progress = $state.raw<Progress | null>(null);
  /** How far the vault's upgrade has come, in percent, while there is one. */
  upgraded = $state.raw<number | null>(null);

  #begun: Promise<null> | undefined;

  readonly total = $derived(this.overview?.projects.reduce((sum, project) => sum + project.snapshots, 0) ?? 0);

  readonly #names = $derived(distinctNames(this.overview?.projects.map((project) => project.path) ?? []));

  readonly reload = coalesced(async () => {
    try {
      // The status is read first, so that a finished search is never shown beside results from before it finished.
      await this.#begun;
      const isSearching = await backend.isSearching();
      this.overview = unlessEqual(this.overview, await backend.overview());
      this.isSearching = isSearching;
      this.failure = null;
    } catch (thrown) {
      this.failure = asFailure(thrown);
    }
  });

  /** A first start begins to search the home folder, which the first status must already show. */
  async begin(): Promise<void> {
    // Settings that cannot be read are among the problems.
    this.#begun = backend.begin().catch(() => null);
    await this.reload();
  }

  async reloadAgents(): Promise<void> {
    this.agents = unlessEqual(this.agents, await backend.changeAgents().catch(() => []));
  }

  /** What cannot be read of Backtrail's own copies. While there is any, no page may promise that a file will come back. */
  get ownDamage(): Problem | undefined {
    const own = this.overview?.stores.find(({ kind }) => kind === OWN_KIND);
    const isOwn = ({ path }: Problem): boolean => own !== undefined && contains(own.path, path);
    return this.overview?.problems.find(
      (problem) => ["damaged", "unreadable"].includes(problem.kind) && isOwn(problem),
    );
  }

  /** How far the search has come, as the start of a sentence. */
  get searched(): string {
    const done = this.progress?.done ?? 0;
    return this.progress?.phase === "reading"
      ? `Read the newest ${count(done, "session")}`
      : `Searched ${count(done, "folder")}`;
  }

  /** An agent's name for people. No agent is the person. */
  agentTitle(agent: string | null): string {
    if (!agent) return "You";
    const sharer = this.overview?.kinds.find((kind) => Object.hasOwn(kind.agent_titles, agent));
    return visible(this.storeTitle(sharer?.kind ?? agent, agent));
  }

  projectName(path: string): string {
    return path === this.overview?.home ? "Home folder" : (this.#names.get(path) ?? this.place(path));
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
