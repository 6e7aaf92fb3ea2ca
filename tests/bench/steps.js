// All the hooks that Claude Code calls around one command, beside one snapshot in a shadow git repository.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import fs from "node:fs";

import { SHADOW, SNAPSHOT, VAULT } from "./commands.js";
import { figure, race, settle, shell, verdict } from "./measure.js";
import { fileName, project } from "./workloads.js";

const EVENTS = ["PreToolUse", "PostToolUse", "PostToolBatch"];
const ROUNDS = 31;

export function steps(home, scale) {
  project(home, "app", 10_000 * scale);
  return hooksAroundCommands(home);
}

/** In the project "app". */
export function hooksAroundCommands(home) {
  settle();
  shell(home, "app", `${SHADOW} init -q; ${SNAPSHOT}`);
  home.json("app", "checkpoint");
  const session = { session_id: randomUUID(), prompt_id: randomUUID(), cwd: home.path("app") };
  const query = (sql) => Number(home.query(`${VAULT}/vault.db`, sql));
  const vaultBytes = () => query("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size");

  /** `effect` is a shell command that stands in for the agent's. The baseline runs it too. */
  const around = (command, effect = "true") => {
    const [before, ...after] = EVENTS.map((event) => `backtrail hook run claude-code < ../${event}.json`);
    const commands = [`${effect}; ${SNAPSHOT}`, [before, effect, ...after].join("; ")];
    return race(home, "app", ROUNDS, commands, () => {
      const call = { tool_name: "Bash", tool_input: { command }, tool_use_id: randomUUID() };
      for (const event of EVENTS) {
        const fields = event === "PostToolBatch" ? { tool_calls: [call] } : { ...call, duration_ms: 100 };
        fs.writeFileSync(home.path(`${event}.json`), JSON.stringify({ ...session, hook_event_name: event, ...fields }));
      }
    });
  };

  const reading = around("git status --short | head -20");
  const bytesBefore = vaultBytes();
  const idle = around("npm test");
  const each = (vaultBytes() - bytesBefore) / ROUNDS;
  const writing = around("npm run generate", `echo // more >> ${fileName(1)}`);
  const count = (condition) => query(`SELECT count(*) FROM snapshots WHERE ${condition}`);
  assert.deepEqual([count("hook ->> 'is_read_only'"), count("tool = 'after' AND whole")], [ROUNDS, 2 * ROUNDS]);
  return [
    ["All hooks around a read-only command", ...reading, 1],
    [
      "All hooks around a command that changes nothing",
      ...idle,
      2.5,
      `${figure(each)} bytes more in the vault (target ${verdict(each, 1024, " bytes")})`,
    ],
    ["All hooks around a command that changes one file", ...writing, 2.5],
  ];
}
