import { cpSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { newUser, PROGRAM, ROOT, start, succeeded } from "./support/cli.ts";

const REPORT_LOADS = `
const vm = require("node:vm");
const caches = [];
const chunks = [];
vm.Script = class extends vm.Script {
  constructor(...args) {
    super(...args);
    chunks.push(args[1].filename);
    caches.push(this.cachedDataRejected === false ? "accepted" : "rejected");
  }
};
process.on("exit", () => {
  const loads = { caches, builtIn: process.moduleLoadList, files: [...Object.keys(require.cache), ...chunks] };
  require("node:fs").writeFileSync(__dirname + "/loads.json", JSON.stringify(loads));
});
`;

const HEAVY_BUILT_INS = /^NativeModule (child_process|https?|tls|zlib|worker_threads|internal\/deps\/undici\/undici)$/;
/** Text that survives minifying in HPKE, Hono, Postgres, yargs and chrono-node. */
const HEAVY_LIBRARIES = /HPKE-v1|Context is not finalized|UNSAFE_TRANSACTION|Not enough non-option|ENCasualDate/;

test("a plain command loads nothing that it does not need", async () => {
  const user = newUser();
  await user.json(["tasks", "create", "--title", "First"]);
  const reporter = join(user.home, "report.cjs");
  writeFileSync(reporter, REPORT_LOADS);

  const commands = [
    "create --title Second",
    "show 1",
    "list",
    "done 1",
    "undo",
    "history 1",
    "activity add 1 --message Hi",
  ];
  for (const command of commands) {
    succeeded(await start(process.execPath, ["-r", reporter, PROGRAM, "tasks", ...command.split(" ")], user).done);
    const { builtIn, files, caches } = JSON.parse(readFileSync(join(user.home, "loads.json"), "utf8"));
    expect(files).toContain(PROGRAM);
    expect(new Set(caches)).toEqual(new Set(["accepted"]));
    const heavy = [
      ...builtIn.filter((name) => HEAVY_BUILT_INS.test(name)),
      ...files.filter((file) => file.endsWith(".cjs") && HEAVY_LIBRARIES.test(readFileSync(file, "utf8"))),
    ];
    expect(heavy, command).toEqual([]);
    const loadsRules = files.some((file) => file.includes("chunk-writes-"));
    expect(loadsRules, command).toBe(!/^(show|list|history)/.test(command));
  }
});

test("a damaged code cache is passed over", async () => {
  const { cwd, env } = newUser({ NODE_PATH: join(ROOT, "node_modules") });
  cpSync(join(ROOT, "dist"), cwd, { recursive: true });
  const caches = readdirSync(cwd).filter((name) => name.endsWith(".cache"));
  expect(caches).not.toEqual([]);
  for (const name of caches) writeFileSync(join(cwd, name), readFileSync(join(cwd, name)).fill(0xee, 200));

  const created = await start(process.execPath, ["openmates.cjs", "tasks", "create", "--title", "Fine"], { cwd, env })
    .done;
  expect(succeeded(created)).toContain("TASK-1");
});

test("a lasting process still loads its chunks once an upgrade has removed them", async () => {
  const user = newUser();
  const at = (name) => join(user.cwd, name);
  writeFileSync(at("chunk-late.cjs"), 'console.log("loaded late")');
  const upgrade = `require("node:fs").rmSync(__dirname + "/chunk-late.cjs"); require("./chunk-late.cjs");`;
  // Timers fire in order, however slow the machine is.
  writeFileSync(at("chunk-first.cjs"), `setTimeout(() => { ${upgrade} }, 1100)`);
  const launch = "require(process.argv[1]).runChunks(process.argv[2])";
  const args = ["-e", launch, join(ROOT, "scripts", "chunk-loader.cjs"), at("chunk-first.cjs")];
  expect(succeeded(await start(process.execPath, args, user).done)).toContain("loaded late");
});
