<!-- The keys that work anywhere, and the menu of actions that Enter or a right click opens on the selected row. -->
<script lang="ts">
  import { DropdownMenu } from "bits-ui";
  import { untrack } from "svelte";

  import { backend } from "../lib/backend";
  import { isForThePage, isPlain, listElement, moveFor } from "../lib/keys";
  import { allActions } from "../state/actions";
  import { navigation, type Page, PAGES } from "../state/navigation.svelte";
  import { reviewer } from "../state/reviewer.svelte";
  import { selection } from "../state/selection.svelte";
  import { timeline } from "../state/timeline.svelte";
  import { toasts } from "../state/toasts.svelte";
  import MenuItems, { type MenuItem } from "./common/MenuItems.svelte";

  let isOpen = $state(false);
  let anchor = $state.raw<{ getBoundingClientRect: () => DOMRect } | null>(null);
  let opener: Element | null = null;
  let items = $state.raw<MenuItem[]>([]);

  // Once it has its items the menu keeps them, or a change on disk could put Restore under the user's finger.
  $effect(() => {
    const hasLoaded =
      reviewer.isCurrent ||
      reviewer.failure ||
      selection.isCurrent ||
      selection.failure ||
      (selection.comparison && !selection.view);
    if (!isOpen || !hasLoaded) return;
    untrack(() => {
      if (items.length === 0) items = allActions();
      isOpen = items.length > 0;
    });
  });

  function openMenu(at: DOMRect): void {
    items = [];
    selection.isUsersChoice = reviewer.isUsersChoice = true;
    anchor = { getBoundingClientRect: () => at };
    opener = document.activeElement;
    isOpen = true;
  }

  function openAtSelection(): void {
    const list = listElement();
    const row = document.getElementById(list?.getAttribute("aria-activedescendant") ?? "") ?? list;
    if (row && (reviewer.id || selection.view || selection.snapshot)) openMenu(row.getBoundingClientRect());
  }

  /** Goes back one step: dismisses a message, then clears the filters, then leaves the view. */
  function goBack(): void {
    if (toasts.current?.isFailure) toasts.dismiss();
    else if (document.activeElement !== listElement() && listElement()) listElement()?.focus();
    else if (timeline.isFiltered) timeline.clearFilters();
    else navigation.goBack();
  }

  function actionFor(event: KeyboardEvent): (() => unknown) | undefined {
    if (!isPlain(event)) {
      return { o: () => backend.chooseFiles().catch(toasts.fail), ",": () => navigation.setOpen("settings", true) }[
        event.key
      ];
    }
    const isInPane = event.target instanceof Element && event.target.matches("body, [role=tree], .code");
    const view = (Object.keys(PAGES) as Page[])[Number(event.key) - 1];
    if (view) return () => navigation.show(view);
    if (event.key === "?") return () => navigation.setOpen("keys", true);
    if (event.key === "Escape") return goBack;
    if (isInPane && event.key === "Enter") return openAtSelection;
    if (isInPane && event.key === "ArrowLeft") return () => selection.stepVersion(1);
    if (isInPane && event.key === "ArrowRight") return () => selection.stepVersion(-1);
    return allActions().find((item) => item.key === event.key)?.run;
  }

  /** Returns the focus to the list. Otherwise a button that was clicked or disabled would swallow its keys. */
  function handToList(event: KeyboardEvent): void {
    const isAdrift = event.target instanceof Element && event.target.matches("body, main button");
    if (!isAdrift || !listElement() || !moveFor(event, 0, 0, 0)) return;
    event.preventDefault();
    listElement()?.focus();
    listElement()?.dispatchEvent(new KeyboardEvent("keydown", { key: event.key }));
  }

  function onkeydown(event: KeyboardEvent): void {
    const isInSearch = !isPlain(event) && event.target instanceof Element && event.target.matches("#search");
    const isWelcome =
      !event.defaultPrevented &&
      (isInSearch || isForThePage(event)) &&
      (!event.repeat || event.key.startsWith("Arrow"));
    const action = isWelcome && actionFor(event);
    if (!action) return void (isWelcome && handToList(event));
    event.preventDefault();
    action();
  }

  /** The web view's own menu offers Back and Reload, which make no sense here. It stays for copying text. */
  function oncontextmenu(event: MouseEvent): void {
    if (event.target instanceof HTMLInputElement || getSelection()?.isCollapsed === false) return;
    event.preventDefault();
    const row = event.target instanceof Element ? event.target.closest<HTMLElement>("[role=treeitem]") : null;
    row?.click();
    if (row) openMenu(new DOMRect(event.clientX, event.clientY));
  }

  function giveFocusBack(event: Event): void {
    event.preventDefault();
    if (opener instanceof HTMLElement && !document.querySelector(".dialog")) opener.focus();
  }
</script>

<svelte:window {onkeydown} {oncontextmenu} />

<DropdownMenu.Root bind:open={isOpen}>
  <DropdownMenu.Portal>
    <DropdownMenu.Content
      class="menu"
      aria-label="Actions"
      customAnchor={anchor}
      align="start"
      sideOffset={4}
      collisionPadding={10}
      preventScroll={false}
      onCloseAutoFocus={giveFocusBack}
      onkeydown={(event) => event.key === "Tab" && (isOpen = false)}
    >
      {#if items.length > 0}<MenuItems {items} />{:else}<div class="menu-item muted">Loading…</div>{/if}
    </DropdownMenu.Content>
  </DropdownMenu.Portal>
</DropdownMenu.Root>
