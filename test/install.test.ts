import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, test } from "vitest";
import { newUser, ROOT, start, succeeded } from "./support/cli.ts";
import { lacks, lacksPrograms } from "./support/needs.ts";
import { scratchFolder } from "./support/scratch.ts";

// npm needs the user's own registry settings and cache, but nothing from the `npm test` that runs this file.
const fromOuterNpm = /^(npm_(package|lifecycle|config_(loglevel|local_prefix|user_agent))|INIT_CWD$|NODE_ENV$)/;
const toolEnv = Object.fromEntries(Object.entries(process.env).filter(([name]) => !fromOuterNpm.test(name)));

const run = async (cwd, [command, ...args], env = toolEnv) => succeeded(await start(command, args, { cwd, env }).done);

/** A repository of the working tree's files as they are now, with nothing installed or built. */
async function freshClone() {
  const clone = join(scratchFolder(), "fresh clone");
  const listed = await run(ROOT, ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]);
  for (const file of listed.split("\0")) {
    if (file && existsSync(join(ROOT, file))) cpSync(join(ROOT, file), join(clone, file));
  }
  const git = (...args) => run(clone, ["git", ...args], { PATH: process.env.PATH });
  await git("init");
  await git("add", "--all");
  await git("-c", "user.name=Test", "-c", "user.email=test@example.invalid", "commit", "-m", "Snapshot");
  return clone;
}

const USES_THE_SDK = `
async function main() {
  const client = await openClient();
  const task = await client.tasks.create({ title: "From the SDK" });
  const missing = await client.tasks.activity.add("TASK-99", { message: "x" }).catch((error) => error);
  console.log(task.short_id, missing instanceof OpenMatesError && missing.code);
  await client.close();
}
main();
`;

const CHECKS_THE_TYPES = `
import { openClient, type Task } from "openmates-tasks";
import { openClient as openInBrowser } from "openmates-tasks/browser";
export async function main(): Promise<string> {
  // @ts-expect-error A browser has no state folder.
  await openInBrowser({ stateDir: "state" });
  const client = await openClient({ stateDir: "state" });
  const task: Task = await client.tasks.create({ title: "Typed" });
  // @ts-expect-error A title is text.
  await client.tasks.create({ title: 7 });
  // @ts-expect-error A task has no such field.
  task.no_such_field;
  return task.task_id;
}
`;

async function expectWorkingInstall(spec) {
  const { cwd, env } = newUser();
  writeFileSync(join(cwd, "package.json"), "{}");
  await run(cwd, ["npm", "install", "--prefer-offline", "--no-audit", spec]);

  const openmates = join(cwd, "node_modules", ".bin", "openmates");
  await run(cwd, [openmates, "tasks", "create", "--title", "From the CLI"], env);
  const names = "{ openClient, OpenMatesError }";
  writeFileSync(join(cwd, "use.mjs"), `import ${names} from "openmates-tasks";${USES_THE_SDK}`);
  writeFileSync(join(cwd, "use.cjs"), `const ${names} = require("openmates-tasks");${USES_THE_SDK}`);
  expect(await run(cwd, [process.execPath, "use.mjs"], env)).toBe("TASK-2 TASK_NOT_FOUND\n");
  expect(await run(cwd, [process.execPath, "use.cjs"], env)).toBe("TASK-3 TASK_NOT_FOUND\n");
  expect(JSON.parse(await run(cwd, [openmates, "tasks", "list", "--json"], env)).tasks).toHaveLength(3);
  expect(await run(cwd, [openmates, "--help"], env)).toContain("tasks");

  const typed = ["typed.mts", "typed.cts"];
  for (const file of typed) writeFileSync(join(cwd, file), CHECKS_THE_TYPES);
  const tsc = join(ROOT, "node_modules", "typescript", "bin", "tsc");
  await run(cwd, [process.execPath, tsc, "--strict", "--noEmit", "--module", "node16", "--target", "es2022", ...typed]);
}

const lacksCheckout = lacksPrograms("git", "npm") || lacks("a git checkout", existsSync(join(ROOT, ".git")));

describe.skipIf(lacksCheckout)("outside the checkout", { timeout: 300_000 }, () => {
  test("the packed package works: the CLI, the SDK and its types", async () => {
    const [clone, packed] = [await freshClone(), scratchFolder()];
    await run(clone, ["npm", "pack", "--pack-destination", packed]);
    await expectWorkingInstall(join(packed, readdirSync(packed)[0]));
  });

  test("so does an install from a git URL", async () => {
    const bare = join(scratchFolder(), "repository.git");
    await run(ROOT, ["git", "clone", "--bare", await freshClone(), bare]);
    await expectWorkingInstall(`git+${pathToFileURL(bare)}`);
  });

  test("npm is silenced in a clone, but a failed set-up still says why", async () => {
    const clone = await freshClone();
    const manifest = join(clone, "package.json");
    const original = readFileSync(manifest, "utf8");
    const npmTest = () => start("npm", ["test"], { cwd: clone, env: toolEnv }).done;

    writeFileSync(manifest, original.replace(/">=20[.\d]*"/, '">=999.0"'));
    expect(await npmTest()).toMatchObject({ status: 1, stderr: expect.stringMatching(/^This needs Node 999/) });
    writeFileSync(manifest, original.replace(/"zod": "[^"]*"/, '"zod": "1.0.0"'));
    expect(await npmTest()).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/OUTDATED_LOCKFILE.*could not be installed[^\n]*\n$/s),
    });
  });

  test("npm start sets up a fresh clone, even three at once, and then behaves as the program", async () => {
    const clone = await freshClone();
    const env = { ...toolEnv, OPENMATES_STATE_DIR: newUser().stateDir, OPENMATES_KEYSTORE: "file" };
    const npmStart = (args, cwd = clone) =>
      start("npm", ["start", "--", "tasks", ...args, "--json"], { cwd, env }).done;

    const created = await Promise.all(["a", "b", "c"].map((title) => npmStart(["create", "--title", title])));
    const ids = created.map((result) => JSON.parse(succeeded(result)).task.short_id);
    expect(ids.sort()).toEqual(["TASK-1", "TASK-2", "TASK-3"]);

    const builtAt = () => statSync(join(clone, "dist", "openmates.cjs")).mtimeMs;
    const firstBuild = builtAt();
    const notes = join(clone, "notes");
    mkdirSync(notes);
    writeFileSync(join(notes, "text.md"), "Beside the caller");
    const edited = await npmStart(["edit", "1", "--description-file", "text.md"], notes);
    expect(JSON.parse(succeeded(edited)).task.description).toBe("Beside the caller");
    expect(await npmStart(["create", "--no-such-flag"])).toMatchObject({ status: 2, stdout: "" });
    expect(builtAt()).toBe(firstBuild);

    const source = join(clone, "packages", "cli", "src", "main.ts");
    writeFileSync(source, `${readFileSync(source, "utf8")}\nconsole.error("Rebuilt");\n`);
    expect((await npmStart(["show", "1"])).stderr).toContain("Rebuilt");
  });
});
