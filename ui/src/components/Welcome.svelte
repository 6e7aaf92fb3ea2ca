<!-- The first-run screen, which asks where to look for snapshots. -->
<script lang="ts">
  import FolderOpen from "@lucide/svelte/icons/folder-open";
  import House from "@lucide/svelte/icons/house";
  import ShieldCheck from "@lucide/svelte/icons/shield-check";

  import icon from "../../../icons/backtrail.svg";
  import { library } from "../state/library.svelte";
</script>

<main>
  <img src={icon} alt="" width="84" height="84" />
  <h1>Let’s get your files back</h1>
  <p class="lead muted">
    Coding agents and their safety tools keep copies of the files they change. Backtrail finds those copies, even ones
    made before it was installed.
  </p>
  <div class="choices">
    <button class="button large primary" onclick={library.addHome}><House size={16} />Look in my home folder</button>
    <button class="button large" onclick={library.chooseRoots}><FolderOpen size={16} />Choose folders</button>
  </div>
  <p class="drop muted">Or drop a file here to see its history.</p>
  <p class="promise muted">
    <ShieldCheck size={15} />Looking never changes your files, and nothing leaves this computer.
  </p>
  {#each library.overview?.problems ?? [] as problem (problem.path + problem.message)}
    <p class="problem selectable" role="alert">{library.place(problem.path)}: {problem.message}</p>
  {/each}
</main>

<style>
  main {
    display: flex;
    flex-direction: column;
    align-items: center;
    justify-content: center;
    height: 100%;
    padding: 24px 24px 64px;
    background: linear-gradient(var(--accent-faint), var(--surface) 55%);
    text-align: center;
  }

  h1 {
    margin: 18px 0 8px;
    font-size: 26px;
    font-weight: 650;
    letter-spacing: -0.02em;
  }

  .lead {
    max-width: 540px;
    font-size: 15px;
    line-height: 1.55;
  }

  .choices {
    display: flex;
    gap: 10px;
    margin: 28px 0 12px;
  }

  .drop {
    margin-bottom: 28px;
  }

  .promise {
    display: flex;
    align-items: center;
    gap: 6px;
  }

  .problem {
    max-width: 560px;
    margin-top: 16px;
    color: var(--warning);
  }
</style>
