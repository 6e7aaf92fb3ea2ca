// Inputs that stall other tools or exhaust their memory.
import assert from "node:assert/strict";
import fs from "node:fs";

import { figure, heading, kibOnDisk, memory, race, row, settle, shell, withHome } from "./measure.js";
import { journal, line, random } from "./workloads.js";

function report(name, baselineName, baseline, ours) {
  const ratio = `${figure(ours.ms / baseline.ms)}x`;
  row(name, `${baselineName}, ${figure(baseline.ms)} ms`, `${figure(ours.ms)} ms`, ratio, memory(ours.mib));
}

function longJournal(home) {
  const indexOf = (checkpoints) => {
    for (const folder of ["app", ".cache"]) fs.rmSync(home.path(folder), { recursive: true, force: true });
    journal(home, "app", checkpoints, 10_000);
    const read = shell(home, "app", "backtrail list");
    assert.equal(home.json("app", "list", "--limit", "0").length, checkpoints);
    return [read, kibOnDisk(home, ".cache")];
  };
  const [[, one], [read, all]] = [indexOf(1), indexOf(300)];
  const baseline = shell(home, "app", "sqlite3 .preimage/journal.db 'SELECT * FROM files'");
  report(
    `Indexing 300 checkpoints of 10,000 files: ${figure(all / one)}x the index of one`,
    "`sqlite3` listing them",
    baseline,
    read,
  );
}

function hugeFile(home) {
  home.write("app/package.json", "{}");
  shell(home, "app", "head -c 1G /dev/urandom > half; cat half half > huge; rm half; cksum huge > ../sum");
  const copy = shell(home, "app", "cp huge ../copy; sync ../copy");
  fs.rmSync(home.path("copy"));
  report(
    "Saving a 2 GiB file",
    "`cp` and `sync`",
    copy,
    shell(home, "app", `backtrail checkpoint --max-bytes ${2 ** 32} 2>&1`),
  );
  fs.rmSync(home.path("app/huge"));
  report(
    "Restoring it",
    "the same",
    copy,
    shell(home, "app", `backtrail restore ${home.json("app", "list")[0].id} --yes 2>&1`),
  );
  shell(home, "app", "cksum huge | cmp - ../sum");
}

function awkwardDiffs(home) {
  const lock = (seed) => {
    const next = random(seed);
    const entry = (index) =>
      `"package-${index}": {\n  "version": "1.${next(3)}.0",\n  "dev": true,\n  "integrity": "${next(2) * index}"\n},\n`;
    return Array.from({ length: 20_000 }, (_, index) => (next(10) ? entry(index) : "")).join("");
  };
  const oneLine = (seed) => {
    const next = random(seed);
    return Array.from({ length: 105_000 }, () => line(next).trim()).join(" ");
  };
  home.write("app/package.json", "{}");
  for (const [name, make] of [
    ["a lock file of 90,000 lines, changed throughout", lock],
    ["one line of 5 MB", oneLine],
  ]) {
    for (const file of ["old", "app/file"]) home.write(file, make(1));
    const { id } = home.json("app", "checkpoint");
    home.write("app/file", make(2));
    settle();
    report(
      `\`diff\` of ${name}`,
      "`git diff`",
      ...race(home, "app", 5, ["git diff --no-index ../old file || true", `backtrail diff ${id}`]),
    );
  }
}

export async function extremes() {
  heading("Work", "Baseline", "Backtrail", "Ratio", "Peak memory");
  for (const workload of [longJournal, hugeFile, awkwardDiffs]) await withHome(workload);
}
