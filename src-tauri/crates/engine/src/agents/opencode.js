// Backtrail's hook: saves files before this agent changes them. `backtrail hook uninstall __AGENT__` removes it.
import { spawn } from "node:child_process";

const PROGRAM = "__PROGRAM__";
const TOOLS = ["edit", "multiedit", "write", "apply_patch", "patch", "bash", "shell"];
const LONGEST_WAIT_MS = 10_000;

// It never fails, as that would fail the agent's own action.
function save(tool, args, session, place) {
  return new Promise((resolve) => {
    if (!TOOLS.includes(tool)) return resolve();
    const { filePath, path, patchText, command, workdir } = args ?? {};
    const directory = (typeof place === "string" ? place : place?.directory) ?? process.cwd();
    const worktree = place?.worktree ?? place?.project?.directory;
    const child = spawn(PROGRAM, ["hook", "run", "__AGENT__"], {
      stdio: ["pipe", "ignore", "ignore"],
      timeout: LONGEST_WAIT_MS,
      windowsHide: true,
    });
    child.on("error", resolve).on("exit", resolve);
    child.stdin.on("error", () => {});
    const wanted = { filePath, path, patchText, command, workdir };
    child.stdin.end(JSON.stringify({ tool, args: wanted, session, directory, worktree }));
  }).then(
    () => {},
    () => {},
  );
}

export default {
  id: "backtrail",
  // OpenCode 1 and Kilo.
  server: async (context) => ({
    "tool.execute.before": (input, output) => save(input?.tool, output?.args, input?.sessionID, context),
  }),
  // OpenCode 2.
  setup: async (context) => {
    await context?.tool?.hook?.("execute.before", (event) =>
      save(event?.tool, event?.input, event?.sessionID, context.location),
    );
  },
};
