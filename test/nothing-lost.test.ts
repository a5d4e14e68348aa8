import { spawnSync } from "node:child_process";
import { mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { describe, expect, test, vi } from "vitest";
import { newUser, PROGRAM, serveRelay, start, succeeded, type User } from "./support/cli.ts";

// Each of these starts up to a hundred processes, beside whatever else is running.
vi.setConfig({ testTimeout: 180_000 });

const upTo = (count) => Array.from({ length: count }, (_, index) => index + 1);

/** The store verifies, its ids are dense, and nothing is in it twice. Returns its tasks. */
async function soundTasks(user: Pick<User, "json">) {
  await user.json(["sync"]);
  await user.json(["verify"]);
  const { tasks } = await user.json(["tasks", "list", "--all", "--full"]);
  expect(tasks.map((task) => task.short_id).sort()).toEqual(
    upTo(tasks.length)
      .map((number) => `TASK-${number}`)
      .sort(),
  );
  expect(new Set(tasks.map((task) => task.title)).size).toBe(tasks.length);
  return tasks;
}

test("32 processes that start at once on an empty folder share one identity and lose no write", async () => {
  const user = newUser();
  const created = await Promise.all(
    upTo(32).map(async (worker) => {
      const { task } = await user.json(["tasks", "create", "--title", `Task ${worker}`]);
      await user.json(["tasks", "activity", "add", "TASK-1", "--message", `Comment ${worker}`]);
      await user.json(["tasks", "edit", "TASK-1", "--add-label", `label-${worker}`]);
      return task;
    }),
  );

  const tasks = await soundTasks(user);
  const names = (list) => list.map((task) => `${task.short_id} ${task.task_id} ${task.title}`).sort();
  expect(names(tasks)).toEqual(names(created));
  const each = (prefix) => upTo(32).map((worker) => `${prefix}${worker}`);
  expect(tasks.find((task) => task.short_id === "TASK-1").labels.sort()).toEqual(each("label-").sort());
  const { entries } = await user.json(["tasks", "activity", "list", "TASK-1"]);
  expect(entries.flatMap((entry) => entry.message ?? []).sort()).toEqual(each("Comment ").sort());
  expect((await user.json(["projects", "list"])).projects).toHaveLength(1);
});

describe("kill -9", () => {
  /** Fractions of a command's run, from the part of it that comes after Node has started. */
  const moments = (seed, numRuns) => fc.sample(fc.noBias(fc.integer({ min: 40, max: 110 })), { seed, numRuns });

  async function timed(work) {
    const began = performance.now();
    await work();
    return performance.now() - began;
  }

  /** What the command acknowledged before it died, if anything. */
  async function createAndKill(user, title, afterMs) {
    const running = user.start(["tasks", "create", "--title", title, "--json"]);
    await sleep(afterMs);
    const result = await running.stop("SIGKILL");
    if (result.signal !== "SIGKILL") succeeded(result);
    return result.stdout.endsWith("\n") ? [JSON.parse(result.stdout).task] : [];
  }

  test("during writes keeps every one that was acknowledged", async () => {
    const user = newUser();
    const acknowledged = [];
    const create = async (title) => acknowledged.push((await user.json(["tasks", "create", "--title", title])).task);
    await create("First");
    let killed = 0;
    for (const round of upTo(8)) {
      const runMs = await timed(() => create(`Whole ${round}`));
      for (const [index, percent] of moments(round, 10).entries()) {
        const printed = await createAndKill(user, `Killed ${round}.${index}`, (runMs * percent) / 100);
        acknowledged.push(...printed);
        killed += 1 - printed.length;
      }
    }

    expect(killed).toBeGreaterThan(0);
    const stored = new Map((await soundTasks(user)).map((task) => [task.task_id, task.short_id]));
    for (const task of acknowledged) expect(stored.get(task.task_id)).toBe(task.short_id);
  });

  test("during the very first command leaves a folder that works", async () => {
    const runMs = await timed(() => newUser().json(["tasks", "create", "--title", "Timing"]));
    for (const percent of moments(9, 12)) {
      const user = newUser();
      const acknowledged = await createAndKill(user, "Killed", (runMs * percent) / 100);
      acknowledged.push((await user.json(["tasks", "create", "--title", "Next"])).task);
      const stored = (await soundTasks(user)).map((task) => task.task_id);
      expect(stored).toEqual(expect.arrayContaining(acknowledged.map((task) => task.task_id)));
      expect((await user.json(["projects", "list"])).projects).toHaveLength(1);
    }
  });
});

describe.skipIf(process.platform === "win32")("a full disk", () => {
  const description = "Many words. ".repeat(4000);

  /** Creates tasks until three are refused. Returns the titles of those that were acknowledged. */
  async function fill(run) {
    const acknowledged = [];
    for (let number = 1, refused = 0; refused < 3; number++) {
      expect(number).toBeLessThan(100);
      const title = `Task ${number}`;
      const result = await run(["tasks", "create", "--title", title, "--description", description, "--json"]);
      if (result.status === 0) acknowledged.push(title);
      else {
        expect(result).toMatchObject({ status: 1, stdout: "" });
        expect(JSON.parse(result.stderr).error.code).toBe("STORAGE_ERROR");
        refused++;
      }
    }
    return acknowledged;
  }

  async function expectKept(user, acknowledged) {
    expect(acknowledged.length).toBeGreaterThan(0);
    await user.json(["tasks", "create", "--title", "With room again", "--description", description]);
    const tasks = await soundTasks(user);
    // A write that was reported as failed must not turn up either, or a retry would double it.
    expect(tasks.map((task) => task.title).sort()).toEqual([...acknowledged, "With room again"].sort());
    expect(tasks.every((task) => task.description.trim() === description.trim())).toBe(true);
  }

  test("as a limit on file size", async () => {
    const user = newUser();
    const limited = ["-c", 'ulimit -f 1000 && exec "$@"', "sh", process.execPath, PROGRAM];
    await expectKept(user, await fill((args) => start("sh", [...limited, ...args], user).done));
  });

  const canMount = spawnSync("unshare", ["-Urm", "mount", "-t", "tmpfs", "small", newUser().cwd]).status === 0;

  test.skipIf(!canMount)("as a small file system, where the system lets a user mount one", async () => {
    const user = newUser();
    mkdirSync(user.stateDir);
    const mount = 'mount -t tmpfs -o size=1500k small "$OPENMATES_STATE_DIR" && echo mounted && exec cat';
    const holder = start("unshare", ["-Urm", "sh", "-c", mount], { env: user.env, input: null });
    await holder.printed(/mounted/);
    const enter = ["--target", String(holder.child.pid), "--user", "--mount", "--preserve-credentials"];
    const inside = (...command) => start("nsenter", [...enter, ...command], user).done;
    const run = (args) => inside(process.execPath, PROGRAM, ...args);

    const acknowledged = await fill(run);
    succeeded(await inside("mount", "-o", "remount,size=64m", "--options-mode", "ignore", user.stateDir));
    await expectKept({ json: async (args) => JSON.parse(succeeded(await run([...args, "--json"]))) }, acknowledged);
  });
});

describe("a lost file", () => {
  function lose(user, name) {
    for (const file of readdirSync(user.stateDir)) if (file.startsWith(name)) rmSync(join(user.stateDir, file));
  }

  test.for(["replica.db", "replica.db catalog.sealed"])("without %s, every project comes back", async (files) => {
    const user = newUser();
    await user.json(["tasks", "create", "--title", "At home"]);
    await user.json(["tasks", "activity", "add", "1", "--message", "A comment"]);
    await user.json(["projects", "create", "Garden"]);
    await user.json(["tasks", "create", "--title", "Outside", "--project", "Garden"]);
    const everything = () =>
      Promise.all([
        user.json(["tasks", "list", "--full"]),
        user.json(["tasks", "activity", "list", "1"]),
        user.json(["tasks", "list", "--project", "Garden"]),
        user.json(["projects", "list"]).then(({ projects }) => projects.map((project) => project.name).sort()),
      ]);
    const before = await everything();

    for (const file of files.split(" ")) lose(user, file);
    expect(await everything()).toEqual(before);
    expect((await user.json(["tasks", "create", "--title", "Later"])).task.short_id).toBe("TASK-2");
    await user.json(["verify"]);
  });

  test("a ruined replica says to move it aside, which brings the tasks back", async () => {
    const user = newUser();
    await user.json(["tasks", "create", "--title", "Kept"]);
    writeFileSync(join(user.stateDir, "replica.db"), "rubbish".repeat(1000));

    expect((await user.error(["verify"])).message).toContain("Move it aside");
    lose(user, "replica.db");
    expect((await user.json(["tasks", "list"])).tasks).toMatchObject([{ title: "Kept" }]);
  });

  test("without the replica, a project on another relay comes back too, with its folder's link", async () => {
    const [user, relay] = [newUser(), await serveRelay()];
    await user.json(["projects", "create", "Garden"]);
    await user.json(["projects", "link", "Garden"]);
    await user.json(["relay", "use", relay.url, "--token", relay.token]);
    await user.json(["tasks", "create", "--title", "Outside"]);
    lose(user, "replica.db");
    expect((await user.json(["tasks", "list"])).tasks).toMatchObject([{ title: "Outside" }]);
    await relay.stop();
  });

  test("without the identity, commands say so and make no new one", async () => {
    const user = newUser();
    await user.json(["tasks", "create", "--title", "Kept"]);
    lose(user, "identity.json");
    expect(await user.error(["tasks", "create", "--title", "More"])).toMatchObject({
      status: 1,
      code: "KEYSTORE_UNAVAILABLE",
      message: expect.stringContaining("identity.json is missing"),
    });
    expect(readdirSync(user.stateDir)).not.toContain("identity.json");
  });
});
