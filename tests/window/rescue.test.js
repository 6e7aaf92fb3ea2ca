// A first start after the accident, with nothing set up.
import assert from "node:assert/strict";
import test from "node:test";

import { App } from "../support/app.js";
import { Home } from "../support/home.js";
import { accidentBeforeInstall } from "../support/transcript.js";

test("Home names the loss and its copies, and brings the files back in 2 clicks", async (t) => {
  const home = new Home(t);
  const { before } = accidentBeforeInstall(home);
  const app = await App.launch(home);
  await app.see("#headline", "4 files in shop look lost. You can restore 3.");
  await app.see(".loss", "rm -rf src deleted 4 files in shop");
  assert.deepEqual(await app.texts(".loss .tag"), ["1 exact", "1 rebuilt", "1 approximate", "1 with no copy"]);
  await app.click(".loss button", "Review and restore");
  await app.see(".dialog", "as an agent read it");
  assert.deepEqual(await app.texts(".dialog .fidelity"), ["approximate", "rebuilt", "exact"]);
  await app.click(".dialog button", "Restore 3 files");
  await app.see(".toast", "Restored");
  assert.deepEqual(home.fingerprint("shop"), before);
  await app.gone(".loss");
});

test("Lost files has the same, and a guess can be read first and left out", async (t) => {
  const home = new Home(t);
  accidentBeforeInstall(home);
  const app = await App.launch(home, { view: "lost" });
  await app.see(".group", "1 approximate");
  await app.click(".name", "read.js");
  await app.see(".version .fidelity", "approximate");
  await app.see("main", "line endings, a BOM or blank ends may differ");
  await app.show("lost");
  await app.click(".restore");
  await app.click("[aria-label='create src/read.js']");
  await app.click(".dialog button", "Restore 2 files");
  await app.see(".toast", "Restored");
  assert.deepEqual(Object.keys(home.fingerprint("shop/src")), ["shop/src/edited.js", "shop/src/made.js"]);
});
