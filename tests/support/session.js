// An agent's session in a small shop, reported through the real hooks.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import path from "node:path";

import { PROGRAMS } from "./home.js";

export const PROMPT = "Move the discount rules into their own module and clean up whatever is unused";

export class Session {
  #prompts = 0;
  #calls = 0;

  constructor(home, project) {
    this.home = home;
    this.project = project;
  }

  #send(event, fields) {
    const cwd = this.home.path(this.project);
    const call = {
      session_id: this.project,
      prompt_id: `${this.project}-${this.#prompts}`,
      cwd,
      hook_event_name: event,
      ...fields,
    };
    const options = { cwd, env: this.home.env, input: JSON.stringify(call), encoding: "utf8" };
    const { status, stderr } = spawnSync(path.join(PROGRAMS, "backtrail"), ["hook", "run", "claude-code"], options);
    assert.deepEqual([status, stderr], [0, ""]);
  }

  #use(tool_name, tool_input, effect) {
    const call = { tool_name, tool_input, tool_use_id: `toolu_${this.project}_${++this.#calls}` };
    this.#send("PreToolUse", call);
    effect();
    this.#send("PostToolUse", call);
  }

  prompt(prompt, work) {
    this.#prompts++;
    this.#send("UserPromptSubmit", { prompt });
    work();
    this.#send("Stop", {});
  }

  edit(file, text) {
    const name = `${this.project}/${file}`;
    this.#use("Write", { file_path: this.home.path(name) }, () => this.home.write(name, text));
  }

  run(command) {
    this.#use("Bash", { command }, () =>
      execFileSync("sh", ["-c", command], { cwd: this.home.path(this.project), env: this.home.env }),
    );
  }
}

/** The cart's source, with any of the agent's two edits and the person's later one. */
export const cart = ({ imports, total, later } = {}) => `import { Item } from "./item";
${imports ? 'import { discount } from "./discounts";\n' : ""}
export class EmptyCart extends Error {}

const add = (sum: number, item: Item) => sum + item.price * item.count;

export function roundToCents(amount: number) {
  return Math.round(amount * 100) / 100;
}

export function total(items: Item[]) {
  const sum = items.reduce(add, 0);
${total ? "  return sum - discount(sum);" : "  if (sum <= 0) throw new EmptyCart();\n  const off = sum > 100 ? sum * 0.1 : 0;\n  return roundToCents(sum - off);"}
}

export function isEmpty(items: Item[]) {
  return items.length === 0;
}

export const MOST_ITEMS = ${later ? 50 : 20};
`;

/** One prompt edits, creates and deletes, and the person edits afterwards. Gives the session, and the tree before it. */
export function accident(home) {
  home.write("storefront/package.json", "{}\n");
  home.write("storefront/src/cart.ts", cart());
  home.write("storefront/src/tax.ts", "const rate = 0.2;\nconst firstYear = 2012;\n");
  for (let index = 0; index < 34; index++)
    home.write(`storefront/src/legacy/rule-${index}.ts`, `export const rule = ${index};\n`);
  const before = home.fingerprint("storefront");
  const agent = new Session(home, "storefront");
  agent.prompt(PROMPT, () => {
    agent.run("ls src");
    agent.edit("src/discounts.ts", "export const discount = (sum: number) => (sum > 100 ? sum * 0.1 : 0);\n");
    agent.edit("src/cart.ts", cart({ imports: true, total: true }));
    agent.run("sed -i s/0.2/TAX/ src/tax.ts");
    agent.run("rm -rf src/legacy");
    agent.run("cat package.json");
  });
  home.write("storefront/src/cart.ts", cart({ imports: true, total: true, later: true }));
  return { agent, before };
}
