import { afterAll, expect, test } from "vitest";
import { UNTIMED } from "../bench/every/cases/all.ts";
import { cliRows, loadCommands, outputs } from "../bench/every/cli.ts";
import { Scene } from "../bench/every/scene.ts";
import { cleanUp } from "../bench/harness.ts";
import { commandName } from "../packages/web/src/shared/command-line.ts";
import { need } from "./support/needs.ts";

afterAll(cleanUp);

/** What JavaScript makes of a value that was never meant to be text. */
const SLIP = /\[object |\b(undefined|NaN|Infinity|null|Invalid Date)\b|=>|\$\{/;
/** How a list says that it is empty. */
const EMPTY = /^(No |Nothing |It has (made )?no |The board is empty|This computer has no ).*\n$/;
/** These never end by themselves, and their rows wait for the line that they must print. */
const SERVERS = ["mcp", "ui", "relay serve", "tasks watch"];

/** Data for the lists whose cases in the benchmark are empty. */
const FILL = {
  "tasks criteria list": async (_, { tasks }) => {
    for (const { task_id } of (await tasks.list({ all: true })).tasks) await tasks.criteria.add(task_id, "It builds");
  },
  "tasks claims": (scene) => scene.claimedTask(),
  inbox: (scene) => scene.newTask({ assign: "user", due: "2020-01-01" }),
  "inbox wait": (scene) => scene.newTask({ assign: "user", due: "2020-01-01" }),
  "projects invites": (_, { projects }) => projects.invite(),
};

test("a slip is noticed", () => {
  const texts = [`${Promise.resolve()}`, `Due ${undefined}`, `${0 / 0} s`, `${new Date(Number.NaN)}`, "annulled"];
  expect(texts.map((text) => SLIP.test(text))).toEqual([true, true, true, true, false]);
});

test("every command prints its data as text for people", { timeout: 300_000 }, async () => {
  need("git", "ps");
  const scene = await Scene.open("HTTP", 10);
  await (await scene.owner.client()).projects.settings({ key: "WEB" });
  for (const row of await cliRows()) {
    await FILL[row.name]?.(scene, await scene.owner.client());
    await row.turn(scene);
    await scene.deleteMadeTasks();
  }
  await scene.close();

  const covered = [...outputs.keys(), ...SERVERS, ...Object.keys(UNTIMED).map(commandName)];
  expect(covered.sort()).toEqual(Object.keys(await loadCommands()).sort());
  expect.soft([...outputs].filter(([, text]) => SLIP.test(text))).toEqual([]);
  // With a key, only a branch or a worktree is called TASK-12. Two commands repeat an id as typed, or another project's.
  const unkeyed = [...outputs].filter(([, text]) => /(?<!\/)TASK-\d/.test(text)).map(([name]) => name);
  expect.soft(unkeyed.filter((name) => name !== "tasks reorder" && name !== "tasks move")).toEqual([]);
  // Only a run's approved commit fills the queue, so the queue's own tests print it.
  expect([...outputs].filter(([name, text]) => name !== "tasks queue" && EMPTY.test(text))).toEqual([]);
});
