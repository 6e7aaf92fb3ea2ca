// The real app in a private X session, driven through WebKit's own WebDriver.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

import { PROGRAMS } from "./home.js";

const ELEMENT = "element-6066-11e4-a52e-4f735466cecf";
export const KEYS = {
  escape: "\ue00c",
  end: "\ue010",
  control: "\ue009",
};

/** Polls until `look` gives something truthy. The limit only keeps a failing test from hanging. */
export async function until(what, look, limit = 30_000) {
  let last;
  for (const deadline = Date.now() + limit; Date.now() < deadline; await sleep(25)) {
    try {
      last = await look();
      if (last) return last;
    } catch (error) {
      last = error;
    }
  }
  throw new Error(`Gave up waiting for ${what}. Last seen: ${last}`);
}

async function freePort() {
  const server = net.createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await new Promise((resolve) => server.close(resolve));
  return port;
}

/** In a process group of its own, since WebKit's helpers outlive their parent. */
function startGroup(home, program, args, options) {
  const child = spawn(program, args, { detached: true, stdio: "ignore", ...options });
  const ended = once(child, "exit");
  home.cleanups.push(async () => {
    process.kill(-child.pid, "SIGTERM");
    await ended;
  });
  return child;
}

export class App {
  static async launch(home, { env = {}, size } = {}) {
    const xvfb = startGroup(
      home,
      "Xvfb",
      ["-displayfd", "3", "-screen", "0", "1600x1000x24", "-nolisten", "tcp", "-noreset"],
      {
        stdio: ["ignore", "ignore", "ignore", "pipe"],
      },
    );
    const [display] = await once(xvfb.stdio[3], "data");
    fs.mkdirSync(home.path("run"), { recursive: true, mode: 0o700 });
    const app = new App();
    app.size = size;
    app.port = await freePort();
    app.env = {
      ...home.env,
      DISPLAY: `:${String(display).trim()}`,
      XDG_RUNTIME_DIR: home.path("run"),
      TAURI_WEBVIEW_AUTOMATION: "true",
      WEBKIT_DISABLE_DMABUF_RENDERER: "1",
      NO_AT_BRIDGE: "1",
      GIO_USE_VFS: "local",
      ...env,
    };
    const session = `openbox --startup "touch $HOME/run/wm" & exec WebKitWebDriver --host=127.0.0.1 --port=${app.port}`;
    startGroup(home, "dbus-run-session", ["--", "sh", "-c", session], { env: app.env, cwd: home.root });
    await until("the window manager", () => home.exists("run/wm"));
    await until("the driver", () => app.#request("GET", "/status"));
    await app.start();
    home.cleanups.push(() => app.quit());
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

  async start() {
    const browser = { binary: path.join(PROGRAMS, "backtrail-app"), args: [] };
    const capabilities = { alwaysMatch: { "webkitgtk:browserOptions": browser } };
    this.session = (await this.#request("POST", "/session", { capabilities })).sessionId;
    await until("the page", () => this.run(() => document.querySelector("h1") !== null));
    if (this.size) await this.resize(...this.size);
  }

  /** Fails if the page has thrown at any time. */
  async quit() {
    const fault = await this.run(() => document.body.dataset.fault ?? null);
    await this.#call("DELETE", "");
    assert.equal(fault, null);
  }

  xdotool(...args) {
    return execFileSync("xdotool", args.map(String), { env: this.env, timeout: 30_000 }).toString().trim();
  }

  async resize(width, height) {
    this.xdotool("search", "--onlyvisible", "--name", "^Backtrail$", "windowsize", width, height);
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
    await this.see(selector, text);
    await until(`a click on "${text}" in ${selector}`, async () => {
      const element = await this.#find(selector, text);
      return element && (await this.#call("POST", `/element/${element}/click`, {})) === null;
    });
  }

  async type(selector, text) {
    await this.#call("POST", `/element/${await until(selector, () => this.#find(selector, ""))}/value`, { text });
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

  /** Types a path into the system's file dialog, and accepts it. */
  async answerDialog(title, answer) {
    const isOpen = () => this.xdotool("search", "--onlyvisible", "--name", title);
    const dialog = await until(`the dialog "${title}"`, isOpen);
    this.xdotool(
      "windowactivate",
      "--sync",
      dialog,
      "sleep",
      0.5,
      "key",
      "ctrl+l",
      "key",
      "ctrl+a",
      "type",
      "--delay",
      20,
      answer,
    );
    await until("the dialog to close", () => {
      try {
        isOpen();
      } catch {
        return true;
      }
      this.xdotool("sleep", 0.5, "key", "Return", "sleep", 1);
    });
  }

  /** For looking at a change, not for tests. It needs ImageMagick: WebDriver's own call hangs with DMABUF off. */
  async screenshot(file) {
    await this.run(() => document.fonts.ready.then(() => new Promise((resolve) => setTimeout(resolve, 500))));
    execFileSync("import", ["-window", this.xdotool("search", "--onlyvisible", "--name", "^Backtrail$"), file], {
      env: this.env,
    });
  }
}
