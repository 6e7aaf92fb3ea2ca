// Backtrail's hook: saves files around this agent's steps. `backtrail hook uninstall __AGENT__` removes it.
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { tmpdir } from "node:os";

const PROGRAM = "__PROGRAM__";
const VAULT = "__VAULT__";
const LONGEST_WAIT_SECONDS = "__SECONDS__";
// These change no file, or start a subagent, whose own calls fire the hooks. Any other tool may write.
const STEPLESS = new Set(
  `read glob grep list lsp codesearch webfetch websearch skill question suggest invalid task subagent todoread todowrite
  plan_enter plan_exit goal link_pr board_post board_read kilo_local_recall schedule_wakeup cancel_wakeup cron_create
  cron_delete cron_list`.split(/\s+/),
);

// Gives what the hook printed, which is nothing unless it refuses the command.
function run(input) {
  return new Promise((resolve) => {
    const child = spawn(PROGRAM, ["hook", "run", "__AGENT__", "--vault", VAULT], {
      // The agent's own folder may have been deleted.
      cwd: tmpdir(),
      stdio: ["pipe", "pipe", "ignore"],
      timeout: LONGEST_WAIT_SECONDS * 1000,
      windowsHide: true,
    });
    let answer = "";
    child.stdout.setEncoding("utf8").on("data", (text) => (answer += text));
    child.on("error", () => resolve("")).on("close", () => resolve(answer));
    child.stdin.on("error", () => {});
    child.stdin.end(JSON.stringify(input));
  }).catch(() => {});
}

class Refusal extends Error {}

// A hook that fails would fail the agent's own action.
const safely =
  (handle) =>
  async (...values) => {
    try {
      await handle(...values);
    } catch (error) {
      // Backtrail reports its own failures.
      if (error instanceof Refusal) throw error;
    }
  };

// What both generations of the plugin API report, in one form.
class Reporter {
  #place;
  // The agent does not wait for a plugin to handle an event, so each report waits for the ends before it.
  #ends = Promise.resolve();
  #prompts = new Map();
  #calls = new Set();
  // By session, the one that started it as a subagent, or null.
  parents = new Map();

  constructor(place) {
    this.#place = {
      directory: (typeof place === "string" ? place : place?.directory) ?? process.cwd(),
      worktree: place?.worktree ?? place?.project?.directory,
    };
  }

  // A subagent's steps belong to the session and the prompt that started it.
  #origin(sessionID) {
    const parent = this.parents.get(sessionID);
    return parent ? this.#origin(parent) : { session: sessionID, prompt: this.#prompts.get(sessionID) };
  }

  #send(report) {
    return this.#ends.then(() => run({ ...report, ...this.#place }));
  }

  #sendEnd(report) {
    return (this.#ends = this.#send(report));
  }

  #find(wanted) {
    return [...this.#calls].filter((call) => Object.entries(wanted).every(([key, value]) => call[key] === value));
  }

  settled() {
    return this.#ends;
  }

  async prompt(sessionID, id, text) {
    if (this.parents.get(sessionID)) return;
    this.#prompts.set(sessionID, id);
    await this.#send({ event: "prompt", text, ...this.#origin(sessionID) });
  }

  async before(sessionID, id, tool, input) {
    // What Backtrail's own MCP server writes is a restore, and is recorded as one.
    if (STEPLESS.has(tool) || tool.startsWith("backtrail_")) return;
    // Any other argument may name a path.
    const args = { ...input, content: undefined, oldString: undefined, newString: undefined, edits: undefined };
    // Some models give every call the same id.
    const report = { call: randomUUID(), tool, args, ...this.#origin(sessionID) };
    const answer = await this.#send({ event: "before", ...report });
    if (answer) {
      await this.#sendEnd({ event: "after", ...report, error: "The user declined this tool call" });
      throw new Refusal(JSON.parse(answer).refusal);
    }
    this.#calls.add({ sessionID, id, tool, report, started: Date.now() });
  }

  // The wait for the person's answer is no part of a call's duration.
  asked(sessionID, id, question) {
    for (const call of this.#find({ sessionID, id })) call.question = question;
  }

  answered(question) {
    for (const call of this.#find({ question })) call.started = Date.now();
  }

  // `shell` names a command that goes on in the background.
  async after(wanted, { shell, ...result }) {
    const [call] = this.#find(wanted);
    if (!call) return;
    this.#calls.delete(call);
    if (shell) this.#calls.add({ shell, report: call.report });
    const duration = Date.now() - call.started;
    await this.#sendEnd({ event: "after", ...call.report, ...result, background: Boolean(shell), duration });
  }

  async shellExited(shell, exit) {
    for (const call of this.#find({ shell })) {
      this.#calls.delete(call);
      await this.#sendEnd({ event: "exited", ...call.report, exit });
    }
  }

  async turnEnded(sessionID) {
    // One server may run the sessions of several folders.
    const origin = this.#origin(sessionID);
    if (origin.prompt) await this.#sendEnd({ event: "idle", ...origin });
  }
}

// OpenCode 1 and Kilo. A tool that throws has no after-hook, and shows only in an event.
async function server(context) {
  const reporter = new Reporter(context);
  const onEvent = ({ type, properties }) => {
    const { sessionID, info, part } = properties;
    switch (type) {
      case "session.created":
      case "session.updated":
        return reporter.parents.set(info.id, info.parentID);
      case "permission.asked":
        return reporter.asked(sessionID, properties.tool?.callID, properties.id);
      case "permission.replied":
        return reporter.answered(properties.requestID ?? null);
      case "message.part.updated":
        if (part.state?.status !== "error") return;
        return reporter.after({ sessionID: part.sessionID, id: part.callID }, { error: String(part.state.error) });
      case "session.idle":
        return reporter.turnEnded(sessionID);
    }
  };
  return {
    "chat.message": safely(({ sessionID }, { message, parts }) => {
      const typed = parts.filter((part) => !part.synthetic);
      if (typed.length > 0) return reporter.prompt(sessionID, message.id, typed.find((part) => part.text)?.text);
    }),
    "tool.execute.before": safely(({ sessionID, callID, tool }, { args }) =>
      reporter.before(sessionID, callID, tool, args),
    ),
    "tool.execute.after": safely(({ sessionID, callID, tool }, result) => {
      const exit = result?.metadata?.exit;
      const aborted = exit === null && /User aborted the command/.test(result.output);
      return reporter.after({ sessionID, id: callID, tool }, { exit, aborted });
    }),
    event: safely(({ event }) => onEvent(event)),
    dispose: () => reporter.settled(),
  };
}

// OpenCode 2. A call that is refused or interrupted has no after-hook, and shows only in an event.
async function setup(context) {
  // The first generation calls this too, with none of these.
  if (!context?.tool?.hook) return;
  const reporter = new Reporter(context.location);
  // A subagent's prompt comes before the event that announces its session.
  const learnParent = safely(async (sessionID) => {
    if (reporter.parents.has(sessionID)) return;
    const { parentID } = await context.session.get({ sessionID });
    reporter.parents.set(sessionID, parentID);
  });
  const hook = safely((domain, name, handle) => context[domain].hook(name, safely(handle)));
  await hook("tool", "execute.before", ({ sessionID, id, tool, input }) => reporter.before(sessionID, id, tool, input));
  await hook("tool", "execute.after", ({ sessionID, id, tool, result, error }) => {
    const { exit, status, shellID } = result?.output ?? {};
    const shell = status === "running" ? shellID : undefined;
    return reporter.after({ sessionID, id, tool }, { exit, shell, error: error && String(error.message) });
  });
  await hook("session", "prompt", async ({ sessionID, messageID, prompt }) => {
    await learnParent(sessionID);
    await reporter.prompt(sessionID, messageID, prompt.text);
  });

  const onEvent = safely(({ type, data }) => {
    switch (type) {
      case "permission.asked":
        return reporter.asked(data.sessionID, data.source?.id, data.id);
      case "permission.replied":
        return reporter.answered(data.requestID ?? null);
      case "session.tool.failed": {
        const result = { error: String(data.error.message), aborted: data.error.type === "aborted" };
        return reporter.after({ sessionID: data.sessionID, id: data.id }, result);
      }
      case "shell.exited":
        return reporter.shellExited(data.id ?? null, data.exit);
      case "session.execution.succeeded":
      case "session.execution.failed":
      case "session.execution.interrupted":
        return reporter.turnEnded(data.sessionID);
    }
  });
  const stop = new AbortController();
  safely(async () => {
    for await (const event of context.event.subscribe({ signal: stop.signal })) onEvent(event);
  })();
  return () => {
    stop.abort();
    return reporter.settled();
  };
}

export default { id: "backtrail", server, setup };
