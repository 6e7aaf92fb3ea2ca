// Sets the clock that the programs see, with faketime. The times of files stay real.
import { execFileSync } from "node:child_process";

function fakeClock(home, setting) {
  // The faketime program cannot run under its own library, so it is asked only once.
  home.env.LD_PRELOAD ??= execFileSync("faketime", ["-f", "+0", "printenv", "LD_PRELOAD"], {
    env: home.env,
    encoding: "utf8",
  }).trim();
  Object.assign(home.env, { NO_FAKE_STAT: "1", DONT_FAKE_MONOTONIC: "1", FAKETIME: setting });
}

/** From now on, the clock runs this many seconds ahead. */
export function runClockAhead(home, seconds) {
  fakeClock(home, `+${seconds}`);
}

/** From now on, the clock stands still at the start of the second that holds `date`. */
export function freezeClock(home, date) {
  fakeClock(home, String(Math.floor(date.getTime() / 1000)));
  home.env.FAKETIME_FMT = "%s";
}
