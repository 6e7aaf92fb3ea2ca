<!-- What the open change did, file after file, and the buttons that take it out. -->
<script lang="ts">
  import CircleCheck from "@lucide/svelte/icons/circle-check";
  import FileClock from "@lucide/svelte/icons/file-clock";
  import TriangleAlert from "@lucide/svelte/icons/triangle-alert";
  import { untrack } from "svelte";

  import { type Card, cardsOf } from "../../lib/changes";
  import { baseName, count, momentInSentence, number, visible, within } from "../../lib/format";
  import { Size } from "../../lib/size.svelte";
  import type { Review, ReviewedFile } from "../../lib/wire";
  import { goBackBefore, rarerActions, undoChange } from "../../state/actions";
  import { library } from "../../state/library.svelte";
  import { restorer } from "../../state/restorer.svelte";
  import { reviewer } from "../../state/reviewer.svelte";
  import Who from "../changes/Who.svelte";
  import Marked from "../common/Marked.svelte";
  import Menu from "../common/Menu.svelte";
  import Notice from "../common/Notice.svelte";
  import Stack from "../common/Stack.svelte";
  import Tick from "../common/Tick.svelte";
  import PlanDialog from "../restore/PlanDialog.svelte";
  import FileCard from "./FileCard.svelte";
  import FolderCard from "./FolderCard.svelte";
  import GitCard from "./GitCard.svelte";

  const RULER = "0".repeat(100);
  /** The margins, borders and scrollbar around a card. */
  const CHROME = 38;
  const MOST_NAMED = 3;
  const GIT = { key: "git", isGit: true } as const;

  const size = new Size();
  const ruler = new Size();
  const letters = $derived(ruler.width && Math.floor((size.width - CHROME) / (ruler.width / RULER.length)));
  /** A folder that is all there is to see starts open. */
  const isOneCard = $derived(cardsOf(reviewer.review?.files ?? [], () => false).length === 1);
  const isFolderOpen = (key: string): boolean => reviewer.opened.get(key) ?? isOneCard;
  const cards: (Card | typeof GIT)[] = $derived([
    ...(reviewer.review?.change.refs.length ? [GIT] : []),
    ...cardsOf(reviewer.review?.files ?? [], isFolderOpen),
  ]);
  const { undoable, ticked, hasRefs, areRefsTicked } = $derived(reviewer);
  const isWhole = $derived(hasRefs === areRefsTicked && undoable.every((file) => reviewer.tickOf(file) === true));
  const isAnyTicked = $derived(ticked.length > 0 || areRefsTicked);
  const isReady = $derived(reviewer.isCurrent && !restorer.isBusy && !restorer.review);

  // A plan belongs to the review that it was made from.
  $effect(() => {
    void reviewer.id;
    untrack(() => restorer.dropInlinePlanUnless(reviewer.id));
  });
  $effect(() => () => restorer.dropInlinePlanUnless(null));

  function isOpen({ path, change }: ReviewedFile): boolean {
    return reviewer.opened.get(path) ?? (change === "modified" || reviewer.review?.files.length === 1);
  }

  const estimate = (card: Card | typeof GIT): number => ("file" in card && isOpen(card.file) ? 220 : 46);

  function guidance({ change, files }: Review): string {
    if (change.undone) return "This has been undone.";
    if (hasRefs && undoable.length === 0) return "Undoing this changes only git’s history.";
    if (files.length === 0) return "";
    if (undoable.length === 0)
      return files.some((file) => file.unavailable)
        ? "Nothing here can be undone."
        : "These files are already as they were before.";
    const gone = ticked.filter(({ since }) => since === "deleted").length;
    if (gone > 0)
      return `${count(gone, "file")} here ${gone === 1 ? "has" : "have"} been deleted since. Undo that deletion first.`;
    const later = ticked.filter(({ since }) => since === "changed");
    // The disk stands for its end, so later work cannot be told from it.
    if (change.ended === null && later.length === 0) return "Tick what to undo.";
    const kept = later.length === 1 && later[0] ? baseName(later[0].path) : count(later.length, "file");
    return `Tick what to undo. ${later.length > 0 ? `Later edits to ${kept} are kept.` : "Later work is kept."}`;
  }

  function cautions({ change, files }: Review): string[] {
    const doubtful = files.filter(({ ownership }) => ownership === "uncertain").length;
    const lost = [
      ...change.unsaved,
      ...files.filter(({ path, unavailable }) => unavailable && !change.unsaved.includes(path)).map(({ path }) => path),
    ];
    const names = lost.slice(0, MOST_NAMED).map((path) => within(change.project, path));
    const others = lost.length > MOST_NAMED ? ` and ${count(lost.length - MOST_NAMED, "other")}` : "";
    const isStep = ["edit", "command", "tool"].includes(change.kind);
    return [
      lost.length > 0 &&
        `There is no copy of ${names.join(", ")}${others} from before this, so ${lost.length > 1 ? "they" : "it"} cannot come back.`,
      lost.length === 0 &&
        !change.complete &&
        (change.kind === "prompt"
          ? "Changes made by shell commands may not be included."
          : "Some of what this did was not saved."),
      doubtful > 0 &&
        `You may have changed ${count(doubtful, "file")} yourself while this ran. Check those that are marked.`,
      isStep &&
        change.ended === null &&
        !change.undone &&
        files.length > 0 &&
        "Its end was not recorded, so any later edits to these files are shown here, and are undone with it.",
      change.outcome === "interrupted" && "It was interrupted.",
    ].filter((text) => typeof text === "string");
  }

  function undoLabel(): string {
    if (isWhole || !isAnyTicked) return "Undo this";
    return !hasRefs && ticked.length < undoable.length
      ? `Undo ${number(ticked.length)} of ${count(undoable.length, "file")}`
      : "Undo what is ticked";
  }
</script>

<section
  aria-label="Review"
  aria-busy={reviewer.id !== null && !reviewer.isCurrent && !reviewer.failure}
  {@attach size.measure}
>
  <div class="ruler" aria-hidden="true" {@attach ruler.measure}>{RULER}</div>
  {#if reviewer.failure?.code === "not_found"}
    <Notice title="That change is gone" icon={FileClock}>
      Its history has just been removed. Choose another on the timeline.
    </Notice>
  {:else if reviewer.failure}
    <Notice title="Cannot show this change" isFailure>
      {visible(reviewer.failure.message)}
      {#snippet actions()}<button class="button" onclick={reviewer.reload}>Try again</button>{/snippet}
    </Notice>
  {:else if reviewer.review}
    {const review = $derived(reviewer.review)}
    {const { change } = $derived(review)}
    <header class={{ stale: !reviewer.isCurrent }}>
      <div class="heading">
        <h2 class={["selectable", { command: change.kind === "command" }]} title={visible(change.title)}>
          <Marked text={visible(change.title)} />
        </h2>
        {#key change.id}
          <Menu label="More for this change" class="button small" items={rarerActions(change)} disabled={!isReady}>
            More
          </Menu>
        {/key}
      </div>
      <p class="muted about">
        <Who agent={change.agent} /> · {momentInSentence(change.started)} in {library.projectName(change.project)}
      </p>
      {#if !restorer.isInline}
        <div class="actions">
          <label class="muted guidance">
            {#if undoable.length > 1}
              <Tick
                label="Undo every file"
                value={isWhole || (isAnyTicked && "some")}
                ontick={(isOn) => {
                  reviewer.tickFiles(undoable, isOn);
                  reviewer.tickRefs(isOn);
                }}
              />
            {/if}
            <span>{guidance(review)}</span>
          </label>
          <div class="buttons">
            <button
              class="button"
              id="go-back"
              title="Put the whole project back as it was, later work included. You see the plan first."
              disabled={!isReady}
              onclick={() => goBackBefore(change)}
            >
              Go back to before this…
            </button>
            {#if undoable.length > 0 || hasRefs}
              <button
                class="button primary"
                id="undo-change"
                disabled={!isReady || !isAnyTicked}
                onclick={() => undoChange(change, reviewer.choices)}
              >
                {undoLabel()}
              </button>
            {/if}
          </div>
        </div>
        {#each cautions(review) as caution (caution)}<p class="caution selectable">
            <TriangleAlert size={14} />{caution}
          </p>{/each}
      {/if}
    </header>
    {#if restorer.isInline}
      <PlanDialog isInline />
    {:else if cards.length === 0}
      <Notice
        title={change.complete ? "This changed no files" : "Nothing of this was saved"}
        icon={CircleCheck}
        isFailure={!change.complete}
      >
        There is nothing to undo.
      </Notice>
    {:else}
      {#key change.id}
        <Stack label="Files that it changed" items={cards} {estimate}>
          {#snippet children(card)}
            {#if "file" in card}
              <FileCard file={card.file} isInFolder={card.isInFolder} isOpen={isOpen(card.file)} {review} {letters} />
            {:else if "folder" in card}
              <FolderCard {card} {review} isOpen={isFolderOpen(card.key)} />
            {:else}
              <GitCard {change} />
            {/if}
          {/snippet}
        </Stack>
      {/key}
    {/if}
  {:else if reviewer.id}
    <Notice title="Reading the change…" isLoading />
  {/if}
</section>

<style>
  section {
    position: relative;
    display: flex;
    flex-direction: column;
    overflow: hidden;
  }

  .ruler {
    position: absolute;
    visibility: hidden;
    font: 12px var(--mono);
    text-rendering: geometricPrecision;
  }

  header {
    flex: none;
    padding: 16px 18px 10px;
  }

  .stale {
    opacity: 0.45;
    transition: opacity 0s 0.2s;
  }

  .heading {
    display: flex;
    justify-content: space-between;
    gap: 12px;
  }

  .heading :global(.button) {
    margin-block: -2px;
  }

  h2 {
    display: -webkit-box;
    overflow: hidden;
    font-size: 16px;
    font-weight: 620;
    line-height: 22px;
    -webkit-box-orient: vertical;
    -webkit-line-clamp: 3;
    line-clamp: 3;
  }

  h2.command {
    font-size: 15px;
  }

  .about {
    margin-top: 2px;
    font-size: 12px;
  }

  .actions,
  .buttons,
  .guidance,
  .caution {
    display: flex;
    align-items: center;
    gap: 8px;
  }

  .actions {
    flex-wrap: wrap;
    margin-top: 8px;
  }

  .guidance {
    flex: 1 1 250px;
  }

  .guidance:has(:global(input)) {
    padding-left: 13px;
  }

  .buttons {
    margin-left: auto;
  }

  .caution {
    margin-top: 8px;
    padding: 6px 13px;
    border-radius: 7px;
    background: var(--warning-wash);
    color: var(--warning);
    font-size: 12px;
  }
</style>
