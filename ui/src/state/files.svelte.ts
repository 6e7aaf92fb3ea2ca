// The list of files, for the views that have one.
import { asFailure, backend } from "../lib/backend";
import { coalesced, isEqual, unlessEqual } from "../lib/tasks";
import type { Failure, FilePage, Filter } from "../lib/wire";
import { navigation } from "./navigation.svelte";
import { timeline } from "./timeline.svelte";

const FIRST_LIMIT = 500;

interface Query {
  filter: Filter;
  onlyDeleted: boolean;
}

class Files {
  failure = $state.raw<Failure | null>(null);
  /** The query that `page` was loaded for. */
  loadedQuery = $state.raw<Query | null>(null);
  #page = $state.raw<FilePage | null>(null);
  #limit = FIRST_LIMIT;

  readonly query: Query | null = $derived(
    navigation.listsFiles && (navigation.view !== "brought" || navigation.brought)
      ? { filter: timeline.filter, onlyDeleted: navigation.view === "deleted" }
      : null,
  );
  /** The loaded files, or null while they load. They stay during a new search, but never show in another view. */
  readonly page = $derived(
    this.query?.onlyDeleted === this.loadedQuery?.onlyDeleted &&
      isEqual(this.query?.filter.paths, this.loadedQuery?.filter.paths)
      ? this.#page
      : null,
  );

  readonly reload = coalesced(async () => {
    const query = this.query;
    if (!query) return void (this.loadedQuery = this.#page = null);
    if (!isEqual(this.loadedQuery, query)) this.#limit = FIRST_LIMIT;
    try {
      const page = await backend.files(query.filter, query.onlyDeleted, this.#limit);
      this.#page = unlessEqual(this.#page, page);
      this.failure = null;
      this.loadedQuery = unlessEqual(this.loadedQuery, query);
    } catch (thrown) {
      this.failure = asFailure(thrown);
    }
  });

  /** Makes sure that this row is loaded. */
  async reach(index: number): Promise<void> {
    if (index < this.#limit || (this.#page?.total ?? 0) <= this.#limit) return;
    this.#limit = 2 * index;
    await this.reload();
  }
}

export const files = new Files();
