// The command line under strace, which sees SQLite's system calls as well as ours, and can make any of them fail.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";

import { PROGRAMS } from "./home.js";

const KINDS = {
  write: ["write", "writev", "pwrite64", "pwritev", "copy_file_range", "ftruncate", "fallocate"],
  sync: ["fsync", "fdatasync", "syncfs"],
  rename: ["rename", "renameat", "renameat2"],
  remove: ["unlink", "unlinkat", "rmdir"],
  make: ["mkdir", "mkdirat", "symlinkat", "linkat", "fchmod"],
};
const CHANGING = Object.values(KINDS).flat();

/** For a test's options. Some containers forbid tracing; a missing strace is a failure instead. */
export const TRACING = { skip: spawnSync("strace", ["true"]).status > 0 && "this system does not allow ptrace" };

/** "?" lets strace pass over a call that this processor does not have. */
const known = (name) => `?${name}`;

function parse(log) {
  const counts = new Map();
  return [...log.matchAll(/^(\d+) +(\w+)\((.*)\) += (.*)$/gm)].map(([, thread, name, args, result]) => {
    const nth = (counts.get(thread + name) ?? 0) + 1;
    counts.set(thread + name, nth);
    // An open file, a name within an open folder, or a path by itself.
    const paths = [...args.matchAll(/<([^>]*)>(?:\(deleted\))?(?:, "([^"]+)")?|"([^"]+)"/g)].map(
      ([, open = "/", inside = "", alone = ""]) => path.resolve(open, inside, alone),
    );
    const kind = Object.keys(KINDS).find((kind) => KINDS[kind].includes(name));
    return { thread, name, nth, kind, paths, args, ok: /^\d/.test(result), injected: result.includes("INJECTED") };
  });
}

/** Gives the calls that change a disk in the order that they ended. `nth` counts as `when=` does: by thread and name. */
export function trace(home, cwd, args, { inject = [], also = [], input } = {}) {
  const log = home.path("strace.log");
  const options = [
    ...["-f", "-qq", "-y", "-s0", "-o", log, "-e", "status=successful,failed"],
    ...["-e", `trace=${[...CHANGING, ...also].map(known)}`],
    ...inject.flatMap((rule) => ["-e", `inject=${rule}`]),
    // Much quicker, but strace can then send no signal.
    ...(inject.some((rule) => rule.includes("signal")) ? [] : ["--seccomp-bpf"]),
  ];
  const done = spawnSync("strace", [...options, path.join(PROGRAMS, "backtrail"), ...args, "--json"], {
    cwd: home.path(cwd),
    env: home.env,
    input,
    encoding: "utf8",
    timeout: 120_000,
  });
  assert.ifError(done.error);
  const calls = parse(fs.readFileSync(log, "utf8"));
  return { status: done.status ?? done.signal, out: done.stdout, err: done.stderr, calls };
}

/** Neighbouring calls that do the same to the same file, such as the pages of one commit. */
export function stretches(calls) {
  const found = [];
  for (const call of calls) {
    const last = found.at(-1)?.[0];
    if (last?.name === call.name && String(last.paths) === String(call.paths)) found.at(-1).push(call);
    else found.push([call]);
  }
  return found;
}

/** Each makes strace's rules from one call of a run that went well, and all the calls of that run. */
export const FAULTS = {
  once: ({ name, nth }) => [`${name}:error=EIO:when=${nth}`],
  persistently: ({ name, nth }) => [`${name}:error=ENOSPC:when=${nth}+`],
  "with all that follows": (call, calls) => {
    const earlier = calls.slice(0, calls.indexOf(call)).filter(({ thread }) => thread === call.thread);
    const next = (name) => earlier.filter((other) => other.name === name).length + 1;
    return CHANGING.map((name) => `${known(name)}:error=EIO:when=${next(name)}+`);
  },
};

export const kill = ({ name, nth }) => [`${name}:signal=KILL:when=${nth}`];
