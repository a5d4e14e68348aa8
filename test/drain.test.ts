import { randomUUID } from "node:crypto";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openSession } from "../packages/host/src/index.ts";
import { newUser, ROOT, serveRelay, start, succeeded } from "./support/cli.ts";

const TASKS = 500;
const PROCESSES = 32;

async function inProject(user, work) {
  const session = await openSession({ env: user.env });
  return work(await session.project()).finally(() => session.close());
}

/** Task → its dependencies. Each waits for up to three of the forty before it, so work is often scarce. */
async function seed(user) {
  let state = 11;
  const upTo = (most) => {
    state = (state * 48271) % 2147483647;
    return state % most;
  };
  const ids = Array.from({ length: TASKS }, () => randomUUID());
  const pick = (index) => Array.from({ length: upTo(4) }, () => ids[index - 1 - upTo(40)] ?? []).flat();
  const graph = new Map(ids.map((id, index) => [id, [...new Set(pick(index))]]));
  const intents = [...graph].map(([task, dependsOn]) => {
    const card = { title: "Work", priority: upTo(5), dependsOn };
    return { type: "create", task, status: "todo", assignee: null, card };
  });
  await inProject(user, (project) => project.write({ plan: async () => intents, result() {} }));
  return graph;
}

async function drain(graph, workers) {
  const script = join(ROOT, "test/support/drain-worker.mjs");
  const results = await Promise.all(workers.map(({ env }) => start(process.execPath, [script], { env }).done));
  const calls = results.flatMap((result) => JSON.parse(succeeded(result)));
  const won = calls.filter(({ call, task }) => call === "claim" && task);
  expect(won.map(({ task }) => task).sort()).toEqual([...graph.keys()].sort());

  const finished = new Set();
  const early = [];
  await inProject(workers[0], (project) =>
    project.read(async ({ log }) => {
      for await (const commits of log.commitsAfter(0)) {
        for (const { task, action, status } of commits.flatMap(([, commit]) => commit.changes)) {
          if (action === "claim" && !graph.get(task).every((other) => finished.has(other))) early.push(task);
          if (status === "done") finished.add(task);
        }
      }
    }),
  );
  expect([early, finished.size]).toEqual([[], TASKS]);

  // A task was surely ready from when its last dependency was acknowledged as done until its claim began.
  const doneAt = new Map(calls.filter(({ call }) => call === "done").map(({ task, ended }) => [task, ended]));
  const readySpans = won.map(({ task, began }) => [Math.max(0, ...graph.get(task).map((id) => doneAt.get(id))), began]);
  const refusals = calls.filter(({ task }) => !task);
  expect(refusals.length).toBeGreaterThanOrEqual(PROCESSES);
  expect(refusals.filter(({ began, ended }) => readySpans.some(([from, to]) => from < began && ended < to))).toEqual(
    [],
  );
}

test("32 processes drain 500 tasks: each once, none early, and nobody is turned away while one is ready", async () => {
  const user = newUser();
  await drain(await seed(user), Array(PROCESSES).fill(user));
}, 180_000);

test("so do 32 processes with a replica each and a served relay", async () => {
  const relay = await serveRelay();
  const user = newUser();
  const graph = await seed(user);
  await user.json(["relay", "use", relay.url, "--token", relay.token]);
  const workers = Array.from({ length: PROCESSES }, () => newUser());
  for (const worker of workers) cpSync(user.stateDir, worker.stateDir, { recursive: true });
  await drain(graph, workers);
  await relay.stop();
}, 300_000);
