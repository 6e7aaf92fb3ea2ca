// Watching the screen itself, through the file that Xvfb keeps it in. WebDriver's own delays would decide a start's time.
import assert from "node:assert/strict";
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

const [WIDTH, HEIGHT] = [120, 60];
/** Smoothed letters have many shades, where an empty window or a grey stand-in for a row has few. */
const FEWEST_SHADES = 50;

/** The pixels of a patch, from a file in the XWD format. */
function patch(screen, [left, top]) {
  const read = (length, position) => {
    const bytes = Buffer.alloc(length);
    fs.readSync(screen, bytes, { position });
    return bytes;
  };
  const header = read(80, 0);
  const [headerSize, stride, colours] = [0, 48, 76].map((offset) => header.readUInt32BE(offset));
  const rows = Array.from({ length: HEIGHT }, (_, row) =>
    read(WIDTH * 4, headerSize + colours * 12 + (top + row) * stride + left * 4),
  );
  return new Uint32Array(Buffer.concat(rows).buffer);
}

/** The milliseconds from starting a program until there is text at `place`, on a screen of 1600 by 1000. */
export async function timeToText(desktop, program, place) {
  const screen = fs.openSync(desktop.screenFile);
  const hasText = () => new Set(patch(screen, place)).size >= FEWEST_SHADES;
  assert.ok(!hasText(), "the last window is still on the screen");
  const started = performance.now();
  const { stop } = desktop.spawn(program, []);
  while (!hasText()) {
    assert.ok(performance.now() - started < 60_000, `${program} showed no text`);
    await sleep(10);
  }
  const ms = performance.now() - started;
  fs.closeSync(screen);
  await stop();
  return ms;
}
