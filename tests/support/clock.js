// Sets the clock that the programs see, with faketime. The times of files stay real.
import { execFileSync } from "node:child_process";
import fs from "node:fs";

/** A process that is killed leaves faketime's files behind. The next one to get its pid would exit at once. */
function clearLeftovers() {
  for (const name of fs.readdirSync("/dev/shm")) {
    const pid = /^(?:sem\.faketime_sem|faketime_shm)_(\d+)$/.exec(name)?.[1];
    if (!pid || fs.existsSync(`/proc/${pid}`)) continue;
    const file = `/dev/shm/${name}`;
    if (fs.statSync(file, { throwIfNoEntry: false })?.uid === process.getuid()) fs.rmSync(file, { force: true });
  }
}

function fakeClock(home, setting) {
  clearLeftovers();
  // The faketime program cannot run under its own library, so it is asked only once.
  home.env.LD_PRELOAD ??= execFileSync("faketime", ["-f", "+0", "printenv", "LD_PRELOAD"], {
    env: home.env,
    encoding: "utf8",
  }).trim();
  Object.assign(home.env, { NO_FAKE_STAT: "1", DONT_FAKE_MONOTONIC: "1", FAKETIME: setting });
}

/** From now on, the clock runs this many seconds ahead, or behind if they are negative. */
export function runClockAhead(home, seconds) {
  fakeClock(home, `${seconds < 0 ? "" : "+"}${seconds}`);
}

/** From now on, the clock stands still at the start of the second that holds `date`. */
export function freezeClock(home, date) {
  fakeClock(home, String(Math.floor(date.getTime() / 1000)));
  home.env.FAKETIME_FMT = "%s";
}
