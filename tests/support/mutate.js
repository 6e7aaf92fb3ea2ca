// Seeded damage to one file of a store. Blind damage mostly meets a checksum or a parser, so each format also gets
// damage that leaves it well formed.
import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import zlib from "node:zlib";

const NUMBERS = [
  "0",
  "-1",
  "0.5",
  "4294967296",
  "9223372036854775807",
  "-9223372036854775808",
  "1e308",
  "253402300800000",
];
const TEXTS = ["", ".", "/", "../..", "a//b/", "\0", "\u001b[2J", "é".repeat(3000), "a/".repeat(3000), "0".repeat(40)];
const VALUES = [
  ...NUMBERS,
  ...TEXTS.map((text) => JSON.stringify(text)),
  '"\\ud800"',
  "null",
  "true",
  "[]",
  "{}",
  "[[]]",
];

function blindly(bytes, chance) {
  const at = chance.below(bytes.length + 1);
  const [head, tail, length] = [bytes.subarray(0, at), bytes.subarray(at), 1 + chance.below(16)];
  const overwrite = (filler) => [head, filler, tail.subarray(filler.length)];
  const ways = [
    () => [head],
    () => [head, tail.subarray(length)],
    () => [head, bytes, tail],
    () => overwrite(chance.bytes(1)),
    () => overwrite(chance.bytes(length)),
    () => overwrite(Buffer.alloc(length, 0)),
    () => overwrite(Buffer.alloc(length, 0xff)),
  ];
  return Buffer.concat(chance.pick(ways)());
}

/** Swaps a few of its values for awkward ones, or for others of its own, which makes twins and cycles. */
function asJson(text, chance) {
  const value = /(?<=":\s*)("(?:[^"\\]|\\.)*"|-?\d[\d.]*|true|false|null)/g;
  const own = text.match(value) ?? [];
  const odds = Math.min(own.length, chance.pick([5, 50]));
  return text.replace(value, (old) => (chance.below(odds) > 0 ? old : chance.pick(chance.pick([VALUES, VALUES, own]))));
}

function asDatabase(file, chance, env) {
  const ask = (sql) => JSON.parse(execFileSync("sqlite3", ["-json", file, sql], { env, encoding: "utf8" }) || "[]");
  const tables = ask("SELECT name FROM pragma_table_list WHERE schema = 'main' AND NOT wr AND name NOT LIKE 'sqlite%'");
  const counts = ask(tables.map(({ name }) => `SELECT '${name}' name, count(*) count FROM "${name}"`).join(" UNION "));
  const columns = ask("SELECT t.name owner, c.name FROM sqlite_schema t, pragma_table_info(t.name) c");
  const quoted = (text) => `CAST(x'${Buffer.from(text).toString("hex")}' AS TEXT)`;
  const changes = Array.from({ length: 12 }, () => {
    const { name, count } = chance.pick(counts.filter(({ count }) => count > 0));
    const column = `"${chance.pick(columns.filter(({ owner }) => owner === name)).name}"`;
    const row = `rowid = (SELECT rowid FROM "${name}" ORDER BY rowid LIMIT 1 OFFSET ${chance.below(count)})`;
    const [{ old }] = ask(`SELECT iif(typeof(${column}) = 'text', ${column}, '') old FROM "${name}" WHERE ${row}`);
    const value = old.startsWith("{")
      ? quoted(asJson(old, chance))
      : chance.pick([...NUMBERS, ...TEXTS.map(quoted), "NULL", "x'ff00'"]);
    return `UPDATE OR IGNORE "${name}" SET ${column} = ${value} WHERE ${row};`;
  });
  // A column's type may refuse a value; the others still go in.
  spawnSync("sqlite3", [file], { env, input: changes.join("\n") });
}

export function mutate(file, chance, env) {
  const bytes = fs.readFileSync(file);
  fs.chmodSync(file, 0o644);
  const isBlind = chance.below(3) === 0;
  if (!isBlind && file.endsWith(".db")) asDatabase(file, chance, env);
  else if (!isBlind && /\.jsonl?$/.test(file)) fs.writeFileSync(file, asJson(bytes.toString(), chance));
  else if (!isBlind && /objects\/\w\w\/\w+$/.test(file))
    fs.writeFileSync(file, zlib.deflateSync(blindly(zlib.inflateSync(bytes), chance)));
  else fs.writeFileSync(file, blindly(bytes, chance));
}
