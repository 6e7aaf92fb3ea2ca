// A private X session with its own bus and window manager, and on request a panel with a tray.
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { createInterface } from "node:readline";

import { PROGRAMS } from "./home.js";
import { until } from "./until.js";

/** The system's own, which has the D-Bus and GTK bindings. */
const PYTHON = "/usr/bin/python3";

/**
 * The first key that xdotool sends changes the server's keyboard map. Openbox would then drop its shortcuts and grab
 * them again, and miss an Alt+F4 that came in between.
 */
function openboxSettings() {
  const usual = fs.readFileSync("/etc/xdg/openbox/rc.xml", "utf8");
  return usual.replace("<keyboard>", "<keyboard><rebindOnMappingNotify>no</rebindOnMappingNotify>");
}

export class Desktop {
  static async start(home, { env = {}, hasPanel = false, hasScreenFile = false } = {}) {
    const desktop = new Desktop();
    fs.mkdirSync(home.path("run"), { recursive: true, mode: 0o700 });
    desktop.home = home;
    desktop.env = {
      ...home.env,
      XDG_RUNTIME_DIR: home.path("run"),
      WEBKIT_DISABLE_DMABUF_RENDERER: "1",
      NO_AT_BRIDGE: "1",
      GIO_USE_VFS: "local",
      ...env,
    };
    const screen = ["-screen", "0", "1600x1000x24", "-nolisten", "tcp", "-noreset"];
    if (hasScreenFile) {
      screen.push("-fbdir", home.path("run"));
      desktop.screenFile = home.path("run/Xvfb_screen0");
    }
    desktop.env.DISPLAY = `:${await desktop.#firstLine("Xvfb", ["-displayfd", "1", ...screen])}`;
    const bus = ["--session", "--nofork", "--print-address"];
    desktop.env.DBUS_SESSION_BUS_ADDRESS = await desktop.#firstLine("dbus-daemon", bus);
    home.write("run/openbox.xml", openboxSettings());
    desktop.spawn("openbox", [
      "--config-file",
      home.path("run/openbox.xml"),
      "--startup",
      `touch ${home.path("run/wm")}`,
    ]);
    await until("the window manager", () => home.exists("run/wm"));
    if (hasPanel) await desktop.#startPanel();
    return desktop;
  }

  /** In a process group of its own, since WebKit's helpers outlive their parent. */
  spawn(program, args, options = {}) {
    const child = spawn(program, args, {
      detached: true,
      stdio: "ignore",
      env: this.env,
      cwd: this.home.root,
      ...options,
    });
    const ended = once(child, "exit").then(([status, signal]) => status ?? signal);
    const stop = async () => {
      try {
        process.kill(-child.pid, "SIGTERM");
      } catch (error) {
        if (error.code !== "ESRCH") throw error;
      }
      await ended;
    };
    this.home.cleanups.push(stop);
    return { child, ended, stop };
  }

  async #firstLine(program, args) {
    const { child } = this.spawn(program, args, { stdio: ["ignore", "pipe", "ignore"] });
    return (await once(createInterface(child.stdout), "line"))[0];
  }

  async #startPanel() {
    const { child } = this.spawn(PYTHON, [path.join(import.meta.dirname, "panel.py")], {
      stdio: ["pipe", "pipe", "inherit"],
    });
    const replies = createInterface(child.stdout)[Symbol.asyncIterator]();
    this.askPanel = async (request) => {
      child.stdin.write(`${request}\n`);
      const { value, error } = JSON.parse((await replies.next()).value);
      if (error) throw new Error(error);
      return value;
    };
    await this.askPanel("notifications");
  }

  /** Starts the app with nothing driving its page. */
  startApp(args = [], env = {}) {
    return this.spawn(path.join(PROGRAMS, "backtrail-app"), args, { env: { ...this.env, ...env } });
  }

  /** Waits for the tray's item whose label, and those of the submenus above it, hold these texts. */
  trayItem(...texts) {
    return until(`${texts.join(" > ")} in the tray`, async () => {
      const menu = await this.askPanel("menu");
      const find = (item, text) => item?.items.find(({ label }) => label.includes(text));
      const found = texts.reduce(find, { items: menu });
      if (!found) throw new Error(JSON.stringify(menu));
      return found;
    });
  }

  /** The menu may be drawn anew between finding an item and clicking it. */
  clickTray(...texts) {
    return until("a click in the tray", async () => (await this.askPanel((await this.trayItem(...texts)).id)) === null);
  }

  xdotool(...args) {
    return execFileSync("xdotool", args.map(String), { env: this.env, timeout: 30_000 }).toString().trim();
  }

  windows(title = "^Backtrail$") {
    const { stdout } = spawnSync("xdotool", ["search", "--onlyvisible", "--name", title], { env: this.env });
    return stdout.toString().split("\n").filter(Boolean);
  }

  /** As the user would, through the window manager. */
  async closeWindow() {
    const window = await until("the window", () => this.windows()[0]);
    this.xdotool("windowactivate", "--sync", window, "key", "alt+F4");
    await until("the window to close", () => this.windows().length === 0);
  }

  /** A real drag from another program to the middle of the screen, which is held there while `meanwhile` runs. */
  async dropFiles(files, meanwhile) {
    const source = this.spawn(PYTHON, [
      path.join(import.meta.dirname, "drag_source.py"),
      ...files.map((file) => this.home.path(file)),
    ]);
    await until("the drag's source", () => this.windows("^Drag source$")[0]);
    const steps = Array.from({ length: 12 }, (_, step) => ["mousemove", 40 + step * 65, 40 + step * 40, "sleep", 0.04]);
    this.xdotool("sleep", 0.3, "mousemove", 30, 30, "mousedown", 1, ...steps.flat());
    await meanwhile();
    this.xdotool("mouseup", 1, "sleep", 0.5);
    await source.stop();
  }

  /** Types a path into the system's file dialog, and accepts it. */
  async answerDialog(title, answer) {
    const dialog = await until(`the dialog "${title}"`, () => this.windows(title)[0]);
    this.xdotool("windowactivate", "--sync", dialog, "sleep", 0.5, "key", "ctrl+l", "key", "ctrl+a");
    this.xdotool("type", "--delay", 20, answer);
    await until("the dialog to close", () => {
      if (this.windows(title).length === 0) return true;
      this.xdotool("sleep", 0.5, "key", "Return", "sleep", 1);
    });
  }
}
