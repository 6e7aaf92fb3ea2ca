// Plays a Claude Code session that ends in an accident, through the real hooks. `scripts/run --demo` opens on it.
import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import fs from "node:fs";
import path from "node:path";

const CART = `import { catalogue } from "./catalogue.js";

export function subtotal(items) {
  return items.reduce((sum, { id, quantity }) => sum + catalogue[id].price * quantity, 0);
}

export function shipping(items) {
  return subtotal(items) >= 50 ? 0 : 4.95;
}

export function total(items) {
  return subtotal(items) + shipping(items);
}
`;
const COMPONENTS =
  `Address Badge Banner Basket Breadcrumbs Button Card Carousel Checkout Dialog Filters Footer Gallery Header
  Menu Pagination Payment Price Quantity Rating Receipt Reviews Search Sidebar Sizes Spinner Stock Tabs Toast Wishlist`.split(
    /\s+/,
  );

function projectFiles() {
  const component = (name) => [
    `src/components/${name}.jsx`,
    `export function ${name}({ children }) {\n  return <div className="${name.toLowerCase()}">{children}</div>;\n}\n`,
  ];
  return {
    "package.json": '{\n  "name": "storefront",\n  "type": "module"\n}\n',
    "README.md": "# Storefront\n\nA small shop for tea and teapots.\n",
    "src/cart.js": CART,
    "src/catalogue.js": 'export const catalogue = {\n  sencha: { name: "Sencha", price: 12 },\n};\n',
    "src/index.js": 'export { total } from "./cart.js";\n',
    ...Object.fromEntries(COMPONENTS.map(component)),
  };
}

/** Makes the project at `folder`. `program` is the command line, and `env` must name a scratch home. */
export function playAccident(program, env, folder) {
  const write = (name, text) => {
    fs.mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
    fs.writeFileSync(path.join(folder, name), text);
  };
  const replace = (name, old, text) =>
    write(
      name,
      fs.readFileSync(path.join(folder, name), "utf8").replace(old, () => text),
    );
  const session = { session_id: randomUUID(), cwd: folder, permission_mode: "acceptEdits" };
  const send = (hook_event_name, fields) => {
    const input = JSON.stringify({ ...session, hook_event_name, ...fields });
    execFileSync(program, ["hook", "run", "claude-code"], { env, input });
  };
  const turn = (prompt, work) => {
    session.prompt_id = randomUUID();
    send("UserPromptSubmit", { prompt });
    work();
    send("Stop", { stop_hook_active: false, last_assistant_message: "Done." });
  };
  const step = (tool_name, tool_input, work) => {
    const call = { tool_name, tool_input, tool_use_id: `toolu_${randomUUID().replaceAll("-", "").slice(0, 24)}` };
    send("PreToolUse", call);
    const started = Date.now();
    work();
    send("PostToolUse", { ...call, tool_response: {}, duration_ms: Date.now() - started });
  };
  const edit = (name, old_string, new_string) =>
    step("Edit", { file_path: path.join(folder, name), old_string, new_string }, () =>
      replace(name, old_string, new_string),
    );
  const create = (name, content) =>
    step("Write", { file_path: path.join(folder, name), content }, () => write(name, content));
  const run = (command) => step("Bash", { command }, () => execFileSync("sh", ["-c", command], { env, cwd: folder }));

  for (const [name, text] of Object.entries(projectFiles())) write(name, text);
  turn("Add discount codes to the cart", () => {
    run("grep -rn total src");
    create(
      "src/discounts.js",
      "const CODES = { WELCOME: 0.1 };\n\nexport const discount = (code) => CODES[code] ?? 0;\n",
    );
    edit("src/cart.js", '"./catalogue.js";', '"./catalogue.js";\nimport { discount } from "./discounts.js";');
    edit(
      "src/cart.js",
      "function total(items) {\n  return subtotal(items)",
      "function total(items, code) {\n  return subtotal(items) * (1 - discount(code))",
    );
  });
  // The person's own edit, between two prompts.
  replace("src/cart.js", ">= 50", ">= 40");
  turn("Explain the discount codes in the README", () => {
    edit("README.md", "teapots.\n", "teapots.\n\n## Discounts\n\nThe code WELCOME takes 10% off, before shipping.\n");
  });
  turn("Clean out the old build output", () => {
    run("ls");
    run("rm -rf src");
  });
}

if (import.meta.filename === fs.realpathSync(process.argv[1]))
  playAccident(process.argv[2], process.env, process.argv[3]);
