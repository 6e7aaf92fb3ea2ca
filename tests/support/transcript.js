// A Claude Code session with no Backtrail installed. It works on real files, and records what Claude Code 2.1.358 does.
import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import fs from "node:fs";

const BOM = "\ufeff";
const LONGEST_ORIGINAL = 10_000;

export class Transcript {
  /** With `time`, the rows have times of their own from then on, and no longer the clock's. */
  constructor(home, project, { time, id = randomUUID() } = {}) {
    Object.assign(this, { home, project, time, id, last: 0 });
    this.file = `.claude/projects/${home.path(project).replace(/\W/g, "-")}/${id}.jsonl`;
    if (!home.exists(this.file)) home.write(this.file, "");
  }

  #now() {
    if (this.time) return (this.time += 1000);
    while (Date.now() <= this.last);
    return (this.last = Date.now());
  }

  #add(type, content, more) {
    const row = {
      type,
      message: { role: type, content },
      uuid: randomUUID(),
      timestamp: new Date(this.#now()).toISOString(),
      ...more,
      cwd: this.home.path(this.project),
      sessionId: this.id,
      version: "2.1.358",
    };
    fs.appendFileSync(this.home.path(this.file), `${JSON.stringify(row)}\n`);
  }

  /** `act` does the work, and gives the tool's result. */
  call(name, input, act, said = "Done.") {
    const id = `toolu_${randomUUID()}`;
    this.#add("assistant", [{ type: "tool_use", id, name, input }]);
    this.#add("user", [{ type: "tool_result", tool_use_id: id, content: said }], { toolUseResult: act() });
    return this;
  }

  #place(name) {
    return [`${this.project}/${name}`, this.home.path(this.project, name)];
  }

  prompt(text) {
    this.#add("user", text, { promptId: randomUUID() });
    return this;
  }

  say(text) {
    this.#add("assistant", [{ type: "text", text }]);
    return this;
  }

  /** A read drops CRs and a BOM, with no trace. */
  read(name, offset = 1, limit = Infinity) {
    const [file, filePath] = this.#place(name);
    return this.call("Read", { file_path: filePath }, () => {
      const all = this.home.read(file).replace(BOM, "").split(/\r?\n/);
      const lines = all.slice(offset - 1, offset - 1 + limit);
      const counts = { startLine: offset, numLines: lines.length, totalLines: all.length };
      return { type: "text", file: { filePath, content: lines.join("\n"), ...counts } };
    });
  }

  write(name, content) {
    const [file, filePath] = this.#place(name);
    return this.call("Write", { file_path: filePath, content }, () => {
      const old = this.home.exists(file) ? this.home.read(file).replaceAll("\r\n", "\n") : null;
      this.home.write(file, content);
      const originalFile = old?.length > LONGEST_ORIGINAL ? null : old;
      return { type: old === null ? "create" : "update", filePath, content, originalFile };
    });
  }

  /** Replaces a part of one line. */
  edit(name, oldString, newString) {
    const [file, filePath] = this.#place(name);
    return this.call("Edit", { file_path: filePath, old_string: oldString, new_string: newString }, () => {
      const before = this.home.read(file);
      this.home.write(
        file,
        before.replace(oldString, () => newString),
      );
      const original = before.replaceAll("\r\n", "\n");
      const lines = original.split("\n");
      const place = lines.findIndex((line) => line.includes(oldString));
      const changed = [`-${lines[place]}`, `+${lines[place].replace(oldString, () => newString)}`];
      const structuredPatch = [{ oldStart: place + 1, oldLines: 1, newStart: place + 1, newLines: 1, lines: changed }];
      const originalFile = original.length > LONGEST_ORIGINAL ? null : original;
      return { filePath, oldString, newString, originalFile, structuredPatch, replaceAll: false };
    });
  }

  bash(command) {
    return this.call("Bash", { command }, () => {
      const options = { cwd: this.home.path(this.project), env: this.home.env, encoding: "utf8" };
      const stdout = execFileSync("bash", ["-c", `sleep 0.02; ${command}`], options)
        .replace(/^\n+/, "")
        .trimEnd();
      return { stdout, stderr: "", interrupted: false };
    });
  }
}

export function git(home, project, ...args) {
  const identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"];
  return execFileSync("git", [...identity, ...args], {
    cwd: home.path(project),
    env: home.env,
    encoding: "utf8",
  }).trim();
}

/** An agent has removed src, of which it had made, edited, read and only glimpsed one file each. Gives what src had. */
export function accidentBeforeInstall(home) {
  home.write("shop/README.md", "# Shop\n");
  home.write("shop/src/read.js", "export const read = 1;\n");
  home.write("shop/src/glimpsed.js", "one\ntwo\nthree\n");
  const agent = new Transcript(home, "shop").prompt("Add the cart");
  agent.write("src/made.js", "export const made = 1;\r\n").write("src/edited.js", "export const edited = 1;\n");
  agent.edit("src/edited.js", "= 1", "= 2").read("src/read.js").read("src/glimpsed.js", 1, 2);
  const before = home.fingerprint("shop");
  agent.prompt("Clean up what is unused").bash("rm -rf src");
  delete before["shop/src/glimpsed.js"];
  return { agent, before };
}
