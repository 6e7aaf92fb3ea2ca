// The stores that have no real sample, made from their formats' descriptions.
import fs from "node:fs";

const number = (value) => Buffer.from(Uint32Array.of(value).buffer).reverse();
const text = (value) => Buffer.concat([number(value.length), Buffer.from(value, "utf16le").swap16()]);

export function linuxTrash(home, name, origin, content) {
  home.write(`.local/share/Trash/files/${name}`, content);
  const record = `[Trash Info]\nPath=${encodeURI(origin)}\nDeletionDate=2026-01-02T03:04:05\n`;
  home.write(`.local/share/Trash/info/${name}.trashinfo`, record);
}

/** Finder's `.DS_Store`, with one leaf. */
export function macTrash(home, name, origin, content) {
  home.write(`.Trash/${name}`, content);
  const cut = origin.lastIndexOf("/") + 1;
  const record = (code, value) => [text(name), Buffer.from(`${code}ustr`), text(value)];
  const leaf = [number(0), number(2), ...record("ptbL", origin.slice(1, cut)), ...record("ptbN", origin.slice(cut))];
  const [ROOT, HEADER, LEAF] = [0x800, 0x40, 0x1000];
  const addresses = Buffer.concat([ROOT | 11, HEADER | 5, LEAF | 12].map(number), 1024);
  const root = [number(3), number(0), addresses, number(1), Buffer.from("\x04DSDB"), number(1)];
  const file = Buffer.alloc(0x2004);
  Buffer.concat([number(1), Buffer.from("Bud1"), number(ROOT), number(0x800), number(ROOT)]).copy(file);
  Buffer.concat(root).copy(file, 4 + ROOT);
  Buffer.concat([2, 0, 2, 1, 0x1000].map(number)).copy(file, 4 + HEADER);
  Buffer.concat(leaf).copy(file, 4 + LEAF);
  home.write(".Trash/.DS_Store", file);
}

/** A Recycle Bin on a drive whose top is the home. */
export function windowsTrash(home, origin, content) {
  const bin = "$Recycle.Bin/S-1-5-21-1001";
  const ticks = (BigInt(Date.UTC(2026, 0, 2)) + 11_644_473_600_000n) * 10_000n;
  const head = [BigInt64Array.of(2n, BigInt(content.length), ticks), Uint32Array.of(origin.length + 1)];
  home.write(`${bin}/$RA1B2C3.txt`, content);
  home.write(
    `${bin}/$IA1B2C3.txt`,
    Buffer.concat([...head.map((part) => Buffer.from(part.buffer)), Buffer.from(`${origin}\0`, "utf16le")]),
  );
  home.json("", "stores", "add", bin);
}

export function cursorChat(home, path, before, after) {
  const folder = ".config/Cursor/User/globalStorage";
  fs.mkdirSync(home.path(folder), { recursive: true });
  const [beforeContentId, afterContentId] = ["a", "b"].map((digit) => `composer.content.${digit.repeat(64)}`);
  const toolFormerData = {
    name: "edit_file_v2",
    status: "completed",
    params: JSON.stringify({ relativeWorkspacePath: path }),
    result: JSON.stringify({ beforeContentId, afterContentId }),
  };
  const rows = {
    "composerData:chat": JSON.stringify({ fullConversationHeadersOnly: [{ bubbleId: "1" }, { bubbleId: "2" }] }),
    "bubbleId:chat:1": JSON.stringify({ type: 1, text: "Reword it", createdAt: "2026-01-02T03:04:05Z" }),
    "bubbleId:chat:2": JSON.stringify({ type: 2, toolFormerData, createdAt: "2026-01-02T03:04:09Z" }),
    [beforeContentId]: before,
    [afterContentId]: after,
  };
  const values = Object.entries(rows).map(([key, value]) => `('${key}', '${value}')`);
  home.sql(
    `${folder}/state.vscdb`,
    `CREATE TABLE cursorDiskKV (key TEXT UNIQUE, value BLOB); INSERT INTO cursorDiskKV VALUES ${values}`,
  );
}

/** What real agents left after their accidents, in a home that has since moved here. */
export function unpackLeftovers(home, set) {
  home.unpack(`rescue-${set}.tar.gz`);
  home.json("", "relink", "/home/dev", home.root);
  home.json("", "roots", "add", "work");
  return home.json("", "scan");
}
