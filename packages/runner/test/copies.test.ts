import { cpSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { serveRelay } from "../../../test/support/cli.ts";
import { until } from "../../../test/support/runner.ts";
import { openClient, openSession } from "../../host/src/index.ts";
import { putSlot } from "../../sdk/src/index.ts";
import { CopyGuard } from "../src/runs/copies.ts";
import { scriptedComputer } from "./scripted-computer.ts";

async function onRelay() {
  const [relay, computer] = [await serveRelay(), await scriptedComputer()];
  onTestFinished(() => relay.stop());
  await computer.client.relay.use(relay.url, { token: relay.token });
  let copies = 0;
  /** As on another machine, where none of this one's processes exist. */
  async function copy(options = {}) {
    const stateDir = join(computer.root, `copy-${copies++}`);
    cpSync(computer.env.OPENMATES_STATE_DIR, stateDir, { recursive: true });
    const session = await openSession({ env: computer.env, stateDir });
    await session.updateDevice(async (data) => {
      for await (const [name] of data.scanClear("runner/lease/")) await data.setClear([[`runner/lease/${name}`, null]]);
    });
    await session.close();
    const client = await openClient({ env: computer.env, cwd: computer.folder, stateDir, ...options });
    onTestFinished(() => client.close());
    return client;
  }
  return { ...computer, copy };
}

const OTHER_COPY = { code: "ALREADY_EXISTS", next: { operation: "devices.renew", input: { copy: true } } };

async function serveBriefly(client, options = {}) {
  const stopping = new AbortController();
  const running = client.runner.start({ ...options, signal: stopping.signal });
  await Promise.race([running, until(async () => (await client.runner.status()).runner.running)]);
  stopping.abort();
  await running;
}

test("a copy's runner is refused while the first has a live run, which goes on to land", async () => {
  const computer = await onRelay();
  const { client, root } = computer;
  const go = join(root, "tool", "go");
  computer.does("1", `echo work > a.txt; until [ -e ${go} ]; do sleep 0.1; done`);
  await computer.serve();
  await client.tasks.create({ title: "Work" });
  await client.tasks.run("1", { detach: true });
  await computer.reaches("1", "running");
  let names = 0;
  // A change of settings brings the next heartbeat forward.
  const hurry = () => client.runner.configure({ name: `pc-${names++}` });
  const twin = await computer.copy({ onNotice: hurry });

  for (const takeOver of [false, true]) await expect(twin.runner.start({ takeOver })).rejects.toMatchObject(OTHER_COPY);

  writeFileSync(go, "");
  await computer.reaches("1", "succeeded");
  expect((await client.runs.list({ task: "1" })).runs).toHaveLength(1);
  await client.tasks.approve("1");
  await computer.becomes("1", "done");
  expect(computer.filesOn("main")).toContain("a.txt");
});

test("a restored folder just works, and then the one that it replaced is refused until it takes over", async () => {
  const computer = await onRelay();
  await serveBriefly(computer.client);
  const restored = await computer.copy();

  await serveBriefly(restored);

  const refusal = { ...OTHER_COPY, next: { ...OTHER_COPY.next, or: { input: { takeOver: true } } } };
  await expect(computer.client.runner.start()).rejects.toMatchObject(refusal);
  await serveBriefly(computer.client, { takeOver: true });
  await expect(restored.runner.start()).rejects.toMatchObject(refusal);
});

test("a runner that was silent for so long that a copy took over stops", async () => {
  const computer = await onRelay();
  const first = computer.client.runner.start();
  first.catch(() => {});
  await until(async () => (await computer.client.runner.status()).runner.running);
  const twin = await computer.copy({ now: () => Date.now() + 600_000 });

  await serveBriefly(twin);

  await expect(first).rejects.toMatchObject(OTHER_COPY);
});

test("a snapshot of a running machine, with the same folder and process, is told by its heartbeats", async () => {
  const computer = await onRelay();
  let now = 1_800_000_000_000;
  const session = await openSession({ env: computer.env, cwd: computer.folder, now: () => now++ });
  onTestFinished(() => session.close());
  const project = await session.project();
  const guard = new CopyGuard(project);
  await guard.enter({});
  const send = (from) => putSlot(project, "heartbeat", { from, serving: true, runs: {} });
  for (let beat = 0; beat < 3; beat++) await send(await guard.beat());

  await send({ ...(await guard.beat()), at: now++ });
  await send({ ...(await guard.beat()), at: now++ });

  await expect(guard.beat()).rejects.toMatchObject(OTHER_COPY);
});

test("a run whose earlier work is not on this computer says so, and its agent is told to do it again", async () => {
  const computer = await scriptedComputer();
  await computer.submitted("1", "echo work > a.txt");
  computer.git("worktree", "remove", "--force", computer.worktree("TASK-1"));
  computer.git("branch", "-D", "openmates/TASK-1");

  await computer.client.tasks.reject("1", { message: "Say more." });
  await computer.client.tasks.run("1");

  expect(computer.lastPrompt()).toContain("Do all of it again");
  expect(await computer.comments("1")).toContain("the work begins again");
});
