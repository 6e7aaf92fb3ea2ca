// Seeded workloads: the same bytes in every run.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import fs from "node:fs";

import { REPOSITORY } from "../support/home.js";

const DAY = 86_400_000;

export function random(seed) {
  let state = seed * 2654435761 + 1;
  return (below) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * below);
  };
}

const WORDS = Array.from({ length: 3000 }, (_, word) =>
  createHash("sha256")
    .update(`${word}`)
    .digest("base64url")
    .slice(0, 4 + (word % 8)),
);

/** Shaped like source code. Its random names make it harder to compress. */
export function line(next) {
  const word = () => WORDS[next(1 + next(WORDS.length))];
  return `${"  ".repeat(next(4))}const ${word()} = ${word()}.${word()}(${word()}, ${next(1000)});\n`;
}

export const fileName = (index) =>
  `src/part-${Math.floor(index / 500)}/group-${Math.floor(index / 20) % 25}/file-${index}.js`;

/** 5.5 kB a file on average. */
export function project(home, folder, files) {
  const next = random(1);
  home.write(`${folder}/package.json`, "{}\n");
  for (let index = 1; index < files; index++)
    home.write(`${folder}/${fileName(index)}`, Array.from({ length: 10 + next(200) }, () => line(next)).join(""));
}

/** Source that people wrote, from the page's locked packages, without their bundles. */
export function realProject(home, folder, files) {
  const packages = `${REPOSITORY}/ui/node_modules`;
  const isSource = (file) => /\.([cm]?js|ts|svelte|md)$/.test(file) && fs.lstatSync(`${packages}/${file}`).isFile();
  const names = fs.readdirSync(packages, { recursive: true }).filter(isSource).sort();
  const chosen = names.filter((file) => fs.statSync(`${packages}/${file}`).size < 100_000);
  home.write(`${folder}/package.json`, "{}\n");
  for (let index = 1; index < files; index++) {
    const file = chosen[Math.floor((index * chosen.length) / files)];
    home.write(`${folder}/${fileName(index)}`, fs.readFileSync(`${packages}/${file}`));
  }
}

const module = (seed) =>
  Array.from({ length: 40 }, (_, line) => `export const value${line} = ${line % 9 ? line : seed};\n`).join("");

/** `.backups` snapshots in work/, spread over 29 days. */
export function backups(home, projects, snapshots) {
  const [newest, gap] = [Date.now() - 600_000, Math.round((29 * DAY) / (projects * snapshots))];
  for (let project = 0; project < projects; project++) {
    for (let number = 0; number < snapshots; number++) {
      const time = newest - (number * projects + project) * gap;
      home.backup(`work/project-${project}`, { [`src/module-${number % 20}.js`]: module(number) }, { time });
    }
    for (let file = 0; file < 20; file++) home.write(`work/project-${project}/src/module-${file}.js`, module(-1));
  }
  home.json("", "roots", "add", "work");
}

/** A text, and the same with one line in fifty replaced: by a new line, or by one from elsewhere in it. */
export function editedText(lines) {
  const next = random(2);
  const old = Array.from({ length: lines }, () => line(next));
  return [
    old.join(""),
    old.map((text, index) => (index % 50 !== 25 ? text : index % 100 === 25 ? line(next) : old[next(lines)])).join(""),
  ];
}

/** A preimage journal in which ten files change from each checkpoint to the next. */
export function journal(home, folder, checkpoints, files) {
  home.write(`${folder}/.preimage/journal.db`, "");
  home.sql(
    `${folder}/.preimage/journal.db`,
    `PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;
    CREATE TABLE checkpoints (id INTEGER PRIMARY KEY, created_at, root, label, source, status, file_count);
    CREATE TABLE blobs (sha TEXT PRIMARY KEY, bytes, size);
    CREATE TABLE files (id INTEGER PRIMARY KEY, checkpoint_id INTEGER, path TEXT, kind, mode, size, sha TEXT);
    INSERT INTO checkpoints SELECT value, ${Date.now() - DAY} + value * 1000, '/p', NULL, 'cli', 'open', ${files} FROM generate_series(1, ${checkpoints});
    INSERT INTO files SELECT NULL, c.id, printf('src/%d/file-%d.js', value / 50, value), 'file', 33188, 1,
      printf('%064d', value * 2 + (value / 10 < c.id - 1)) FROM checkpoints c CROSS JOIN generate_series(0, ${files - 1});
    INSERT INTO blobs SELECT printf('%064d', value), x'00', 1 FROM generate_series(0, ${files * 2});
    CREATE INDEX files_checkpoint ON files (checkpoint_id)`,
  );
}

/**
 * A project of 200 files whose vault has this many changes from the last 20 days: prompts of nine commands, each of
 * which gave one file another's content. The rows are written straight into the vault, as the hooks would take hours.
 */
export function manyChanges(home, folder, count) {
  const FILES = 200;
  project(home, folder, FILES);
  home.json(folder, "checkpoint");
  const vault = ".local/share/backtrail/vault.db";
  const whole = "FROM snapshots WHERE whole ORDER BY number DESC LIMIT 1";
  const [first, series] = home.query(vault, `SELECT number, series ${whole}`).split("|").map(Number);
  const listing = `SELECT path, blob FROM entries WHERE series = ${series} AND until IS NULL`;
  const files = home
    .query(vault, listing)
    .split("\n")
    .map((row) => row.split("|"));
  const held = files.map((_, index) => index);
  const next = random(3);
  const pace = Math.floor((20 * DAY) / (2 * count));
  const start = Date.now() - 21 * DAY;
  const sql = ["BEGIN;", `UPDATE snapshots SET time = ${start} WHERE number = ${first};`];
  let number = Number(home.query(vault, "SELECT max(number) FROM snapshots"));
  const record = (tool, label, session, hook) => {
    const id = createHash("sha256").update(`${folder}${++number}`).digest("hex").slice(0, 12);
    const time = start + (number - first) * pace;
    sql.push(`INSERT INTO snapshots (number, id, project, time, title, tool, label, agent, session, before_edit, files,
                                     series, whole, coverage, shared_coverage, hook)
              SELECT ${number}, '${id}', project, ${time}, '${label}', '${tool}', '${label}', 'claude-code', '${session}',
                     ${tool !== "after"}, files, series, 1, coverage, shared_coverage, '${JSON.stringify(hook)}'
              FROM snapshots WHERE number = ${first};`);
  };
  for (let change = 0; change < count; change++) {
    const [session, prompt, call] = [`s${Math.floor(change / 500)}`, `p${Math.floor(change / 10)}`, `c${change}`];
    const word = WORDS[next(WORDS.length)];
    if (change % 10 === 0) {
      record("prompt", `Rework ${word} in task ${change}`, session, { event: "prompt", prompt });
      continue;
    }
    const label = `npm run generate ${word}`;
    record("shell", label, session, { event: "before_tool", call, prompt });
    const endings = [{ call, outcome: "done", duration: 1000 }];
    record("after", label, session, { event: "after_tool", call, prompt, endings });
    const file = next(files.length);
    held[file] = (held[file] + 1 + next(files.length - 1)) % files.length;
    const [path, blob, written] = [files[file][0], files[held[file]][1], start + (number - first) * pace - 100];
    sql.push(
      `UPDATE entries SET until = ${number} WHERE series = ${series} AND path = '${path}' AND until IS NULL;`,
      `INSERT INTO entries (series, path, since, kind, mode, blob, modified)
       VALUES (${series}, '${path}', ${number}, 'file', 420, ${blob}, ${written});`,
    );
  }
  execFileSync("sqlite3", ["-bail", home.path(vault)], { input: [...sql, "COMMIT;"].join("\n") });
  // The disk is left as the last step left it.
  const contents = files.map(([path]) => fs.readFileSync(home.path(folder, path)));
  files.forEach(([path], file) => fs.writeFileSync(home.path(folder, path), contents[held[file]]));
}
