// Plays an agent's recorded calls to its plugin: node replay-plugin.js PLUGIN RECORDING
import fs from "node:fs";
import { Readable } from "node:stream";
import { setImmediate } from "node:timers/promises";
import { pathToFileURL } from "node:url";

const { default: plugin } = await import(pathToFileURL(process.argv[2]));
const lines = fs.readFileSync(process.argv[3], "utf8").replaceAll("/home/dev", process.env.HOME).trim().split("\n");
const [start, ...calls] = lines.map((line) => JSON.parse(line));

/** What OpenCode 2 hands to a plugin. */
async function setUp(location) {
  const events = new Readable({ objectMode: true, read() {} });
  const created = calls.map(({ args }) => args[0]).filter(({ type }) => type === "session.created");
  const hooks = { subscribe: (event) => (events.push(event), setImmediate()) };
  const hook = (name, handle) => (hooks[name] = handle);
  const get = async ({ sessionID }) => created.find(({ data }) => data.sessionID === sessionID).data;
  const context = { location, tool: { hook }, session: { hook, get }, event: { subscribe: () => events } };
  hooks.dispose = await plugin.setup(context);
  return hooks;
}

const hooks = start.hook === "server" ? await plugin.server(start.args[0]) : await setUp(start.args[0].location);
for (const { hook, args } of calls) {
  const handled = hooks[hook](...args);
  // The agent waits for a hook, and not for an event.
  if (hook !== "event") await handled;
}
await hooks.dispose();
