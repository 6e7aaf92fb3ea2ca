// The real app driven through WebKit's own WebDriver.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import net from "node:net";
import path from "node:path";

import { Desktop } from "./desktop.js";
import { PROGRAMS } from "./home.js";
import { until } from "./until.js";

const ELEMENT = "element-6066-11e4-a52e-4f735466cecf";
export const KEYS = {
  escape: "\ue00c",
  end: "\ue010",
  home: "\ue011",
  enter: "\ue006",
  tab: "\ue004",
  shift: "\ue008",
  left: "\ue012",
  right: "\ue014",
  down: "\ue015",
  control: "\ue009",
};

async function freePort() {
  const server = net.createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await new Promise((resolve) => server.close(resolve));
  return port;
}

export class App {
  static async launch(home, { size, args, view, ...options } = {}) {
    const app = new App();
    app.size = size;
    app.port = await freePort();
    app.desktop = await Desktop.start(home, options);
    const env = { ...app.desktop.env, TAURI_WEBVIEW_AUTOMATION: "true" };
    app.desktop.spawn("WebKitWebDriver", ["--host=127.0.0.1", `--port=${app.port}`], { env });
    await until("the driver", () => app.#request("GET", "/status"));
    await app.start(args);
    home.cleanups.push(() => app.quit());
    if (view) await app.show(view);
    return app;
  }

  async #request(method, route, body) {
    const response = await fetch(`http://127.0.0.1:${this.port}${route}`, {
      method,
      body: body && JSON.stringify(body),
      signal: AbortSignal.timeout(60_000),
    });
    const { value } = await response.json();
    if (!response.ok) throw new Error(`${method} ${route}: ${value.error}: ${value.message}`);
    return value;
  }

  #call(method, route, body) {
    return this.#request(method, `/session/${this.session}${route}`, body);
  }

  async start(args = [], binary = path.join(PROGRAMS, "backtrail-app")) {
    const browser = { binary, args };
    const capabilities = { alwaysMatch: { "webkitgtk:browserOptions": browser } };
    this.session = (await this.#request("POST", "/session", { capabilities })).sessionId;
    await until("the page", () => this.run(() => document.querySelector("h1") !== null));
    if (this.size) await this.resize(...this.size);
  }

  /** Goes to a view by the sidebar and the tabs, and leaves the keys with its list. It waits for the search first. */
  async show(view) {
    await this.see("#status");
    const page = { snapshots: "stores", pinned: "stores", restores: "stores", deleted: "lost" }[view];
    await this.click(`#page-${page ?? view}`);
    if (page) await this.click(`#view-${view}`);
    await this.see(`#${page ? "view" : "page"}-${view}[aria-pressed=true]`);
    await this.run(() => {
      document.activeElement.blur();
      document.querySelector("[role=tree]")?.focus();
    });
  }

  /** From now on the page itself counts each press of the mouse. */
  countClicks() {
    return this.run(() => {
      window.clicks = 0;
      addEventListener("pointerdown", () => window.clicks++, true);
    });
  }

  clicks() {
    return this.run(() => window.clicks);
  }

  /** Fails if the page has thrown at any time. */
  async quit() {
    const fault = await this.run(() => document.body.dataset.fault ?? null);
    await this.#call("DELETE", "");
    assert.equal(fault, null);
  }

  async resize(width, height) {
    this.desktop.xdotool("windowsize", this.desktop.windows()[0], width, height);
    await until("the new size", () => this.run((width) => innerWidth === width, width));
  }

  /** Runs a function in the page, and waits for it if it is async. */
  run(action, ...args) {
    return this.#call("POST", "/execute/sync", { script: `return (${action})(...arguments)`, args });
  }

  texts(selector) {
    return this.run(
      (selector) =>
        [...document.querySelectorAll(selector)].map((found) => found.textContent.replace(/\s+/g, " ").trim()),
      selector,
    );
  }

  async #find(selector, text) {
    const found = await this.run(
      (selector, text) =>
        [...document.querySelectorAll(selector)].find(
          (found) =>
            found.textContent.replace(/\s+/g, " ").includes(text) && !found.matches(":disabled, [aria-disabled=true]"),
        ) ?? null,
      selector,
      text,
    );
    return found?.[ELEMENT];
  }

  async see(selector, text = "") {
    try {
      await until(`"${text}" in ${selector}`, async () =>
        (await this.texts(selector)).some((found) => found.includes(text)),
      );
    } catch (error) {
      throw new Error(`${error.message}\nThe window says: ${(await this.texts("body"))[0].slice(0, 3000)}`, {
        cause: error,
      });
    }
  }

  gone(selector, text = "") {
    return until(`no "${text}" in ${selector}`, async () =>
      (await this.texts(selector)).every((found) => !found.includes(text)),
    );
  }

  async click(selector, text = "") {
    // The cards that load later push Home's rows down.
    if (selector.startsWith(".recent")) await this.see(".page[aria-busy=false]");
    await this.see(selector, text);
    await until(`a click on "${text}" in ${selector}`, async () => {
      const element = await this.#find(selector, text);
      return (
        element &&
        (await this.#holdsStill(element)) &&
        (await this.#call("POST", `/element/${element}/click`, {})) === null
      );
    });
  }

  /** The driver clicks where an element was a moment ago, which in a list that is settling may be another row. */
  #holdsStill(element) {
    const isStill = async (element) => {
      const place = () => JSON.stringify(element.getBoundingClientRect());
      const before = place();
      await new Promise((resolve) => setTimeout(resolve, 80));
      return (
        place() === before && !document.querySelector(".placeholder, [aria-label=File][aria-busy=true] .isLoading")
      );
    };
    return this.run(isStill, { [ELEMENT]: element });
  }

  /** Returns once the keys have landed, which the driver does not wait for. */
  async type(selector, text) {
    await this.#call("POST", `/element/${await until(selector, () => this.#find(selector, ""))}/value`, { text });
    const last = text.at(-1);
    if (last >= "\ue000") return;
    const hasLanded = (selector, text) => document.querySelector(selector)?.value?.endsWith(text) ?? true;
    await until(`"${text}" in ${selector}`, () => this.run(hasLanded, selector, text));
  }

  /** Holds the keys down together, wherever the focus is. */
  press(...keys) {
    const actions = [
      ...keys.map((value) => ({ type: "keyDown", value })),
      ...keys.toReversed().map((value) => ({ type: "keyUp", value })),
    ];
    return this.#call("POST", "/actions", { actions: [{ type: "key", id: "keyboard", actions }] });
  }

  /** Between two fractions of an element's width. */
  async drag(selector, from, to) {
    const box = await this.run(
      (selector) => document.querySelector(selector).getBoundingClientRect().toJSON(),
      selector,
    );
    const move = (fraction) => ({
      type: "pointerMove",
      x: Math.round(box.x + box.width * fraction),
      y: Math.round(box.y + box.height / 2),
    });
    const actions = [
      move(from),
      { type: "pointerDown", button: 0 },
      move((from + to) / 2),
      move(to),
      { type: "pointerUp", button: 0 },
    ];
    await this.#call("POST", "/actions", { actions: [{ type: "pointer", id: "mouse", actions }] });
  }

  /** For looking at a change, not for tests. It needs ImageMagick: WebDriver's own call hangs with DMABUF off. */
  async screenshot(file) {
    await this.run(() => document.fonts.ready.then(() => new Promise((resolve) => setTimeout(resolve, 500))));
    execFileSync("import", ["-window", this.desktop.windows()[0], file], {
      env: this.desktop.env,
    });
  }
}
