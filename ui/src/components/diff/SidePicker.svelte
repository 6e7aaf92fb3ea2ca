<!-- Names one side of the diff, and lets it be any version or the disk. -->
<script lang="ts">
  import { moment, size, visible } from "../../lib/format";
  import type { Side } from "../../lib/rows";
  import type { Pane } from "../../lib/wire";
  import { library } from "../../state/library.svelte";
  import { selection } from "../../state/selection.svelte";
  import Fidelity from "../common/Fidelity.svelte";
  import Menu from "../common/Menu.svelte";
  import type { MenuItem } from "../common/MenuItems.svelte";

  const { side, pane }: { side: Side; pane: Pane } = $props();

  const name = $derived(pane.snapshot ? moment(pane.snapshot.time) : "On disk now");
  const details = $derived(
    [
      pane.snapshot
        ? library.storeTitle(pane.snapshot.store)
        : pane.modified && `changed ${moment(pane.modified).replace(/^Today /, "")}`,
      pane.is_link ? "link" : pane.size !== null && size(pane.size),
      pane.encoding !== "UTF-8" && pane.encoding,
    ].filter(Boolean),
  );
  const items: MenuItem[] = $derived([
    { label: "On disk now", isChosen: !pane.snapshot, run: () => selection.chooseSide(side, null) },
    ...selection.versions.map((version) => ({
      label: moment(version.time, true),
      detail: version.same_as_disk
        ? "Same as on disk"
        : `${version.how ? `${version.fidelity} · ` : ""}${visible(version.title)}`,
      store: version.store,
      isChosen: pane.snapshot !== null && version.key === pane.version,
      run: () => selection.chooseSide(side, version),
    })),
  ]);
</script>

<div class="side">
  <Menu label="{side === 'left' ? 'Left' : 'Right'} side: {name}" class="picker" align="start" {items}>
    <span class="sign {side}" aria-hidden="true">{side === "left" ? "−" : "+"}</span>{name}
  </Menu>
  <span class="clip muted figures" title={details.join(" · ")}>{details.join(" · ")}</span>
  <Fidelity of={pane} />
</div>

<style>
  .side {
    display: flex;
    flex: 1 1 0;
    align-items: center;
    gap: 4px;
    min-width: 0;
    padding: 0 8px 0 10px;
    font-size: 12px;
  }

  .side :global(.picker) {
    display: flex;
    flex: none;
    align-items: center;
    gap: 4px;
    height: 24px;
    padding: 0 4px 0 6px;
    border-radius: 5px;
    font-weight: 620;
  }

  .side :global(.picker:hover) {
    background: var(--hover);
  }

  .sign {
    margin-right: 1px;
    font-size: 13px;
  }

  .left {
    color: var(--removed);
  }

  .right {
    color: var(--added);
  }
</style>
