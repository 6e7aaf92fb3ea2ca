<!-- The frame that every dialog shares. -->
<script lang="ts">
  import { Dialog } from "bits-ui";
  import type { Snippet } from "svelte";

  interface Props {
    open: boolean;
    title: string;
    description: string;
    isWide?: boolean;
    /** It takes the place of a pane's contents, and covers nothing. */
    isInline?: boolean;
    children: Snippet;
    footer: Snippet;
  }

  let { open = $bindable(), title, description, isWide = false, isInline = false, children, footer }: Props = $props();
  let content = $state<HTMLElement | null>(null);

  /** No button starts with the focus, so a key that is still held down cannot press one. */
  function focusContent(event: Event): void {
    event.preventDefault();
    (content?.querySelector<HTMLElement>("[data-first]") ?? content)?.focus();
  }
</script>

{#if isInline}
  <div
    class="dialog isInline"
    role="dialog"
    aria-label={title}
    tabindex="-1"
    {@attach (element) => element.focus()}
    onkeydown={(event) => event.key === "Escape" && (open = false)}
  >
    <header>
      <h2 class="selectable">{title}</h2>
      <p class="muted selectable">{description}</p>
    </header>
    {@render children()}
    <footer>{@render footer()}</footer>
  </div>
{:else}
  <Dialog.Root bind:open>
    <Dialog.Portal>
      <Dialog.Overlay class="overlay" />
      <Dialog.Content
        class={["dialog", { isWide }]}
        bind:ref={content}
        preventScroll={false}
        onOpenAutoFocus={focusContent}
      >
        <header>
          <Dialog.Title><h2 class="selectable">{title}</h2></Dialog.Title>
          <Dialog.Description class="muted selectable">{description}</Dialog.Description>
        </header>
        {@render children()}
        <footer>{@render footer()}</footer>
      </Dialog.Content>
    </Dialog.Portal>
  </Dialog.Root>
{/if}

<style>
  header {
    padding: 18px 20px 14px;
  }

  h2 {
    margin-bottom: 2px;
    font-size: 16px;
    font-weight: 600;
  }

  footer {
    display: flex;
    align-items: center;
    justify-content: flex-end;
    gap: 8px;
    padding: 14px 20px;
  }
</style>
