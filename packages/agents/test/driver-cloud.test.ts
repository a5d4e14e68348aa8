import { existsSync } from "node:fs";
import { join } from "node:path";
import { createClient } from "@openmates/sdk";
import { expect, onTestFinished, test } from "vitest";
import { CLOUD_KEY, HOSTED, startCursorCloud } from "../../../test/support/agents/cursor-cloud.ts";
import { scratchAgents } from "../../../test/support/agents/index.ts";
import { testTeam } from "../../../test/support/team.ts";
import { repositoryUrl } from "../src/drivers/cursor-cloud/branch.ts";
import { cursorCloudDriver } from "../src/drivers/cursor-cloud/driver.ts";
import { driverFor } from "../src/registry/available.ts";
import { agentOperations } from "../src/registry/operations.ts";
import { collect, ofType, UNKNOWN_THREAD } from "./driver-helpers.ts";

async function scratchCloud(apiKey = CLOUD_KEY) {
  const scratch = await scratchAgents();
  const cloud = await startCursorCloud(scratch);
  scratch.git("switch", "-c", "openmates/TASK-1");
  const driver = cursorCloudDriver(
    { url: cloud.url, apiKey, pollMs: 5 },
    { ...scratch, now: () => Math.floor(Date.now() / 1000) },
  );
  const run = async (options = {}) => {
    const session = await driver.run({ folder: scratch.folder, ...options });
    onTestFinished(() => session.close());
    return session;
  };
  return { ...scratch, cloud, run };
}

test("brings the cloud's commits home, through outages, rate limits and lost replies, and starts nothing twice", async () => {
  const { run, cloud, folder } = await scratchCloud();
  const session = await run({ model: "composer", title: "Fix it" });
  cloud.work.push({ file: "one.txt", result: "TASK_COMPLETE" }, { file: "two.txt" });
  cloud.faults.push(
    { on: /^POST \/v1\/agents$/, loseReply: true },
    { on: /^POST .*\/runs$/, loseReply: true },
    ...[429, 500, 502, 503, 429].map((status) => ({ on: /^GET .*\/runs\//, status })),
  );
  const events = await collect(session.turn("First"));
  expect(events.at(-1)).toEqual({ type: "end", outcome: "completed", message: "TASK_COMPLETE" });
  expect(ofType(events, "retry").filter(({ rateLimited }) => rateLimited)).toHaveLength(2);
  expect(ofType(events, "usage")).toMatchObject([{ inputTokens: 111, cachedInputTokens: 100, outputTokens: 5 }]);
  expect((await collect(session.turn("Second"))).at(-1).outcome).toBe("completed");
  expect(cloud.runs.map(({ prompt }) => prompt.split("\n")[0])).toEqual(["First", "Second"]);
  expect([...cloud.agents.values()]).toMatchObject([
    { id: `bc-${session.threadId}`, model: { id: "composer" }, repos: [{ startingRef: "openmates/TASK-1" }] },
  ]);
  expect(["one.txt", "two.txt"].every((name) => existsSync(join(folder, name)))).toBe(true);
});

test("work goes on while the computer is off, and is cancelled by any other end", async () => {
  const { run, cloud, folder } = await scratchCloud();
  const first = await run();
  cloud.work.push({ file: "away.txt", held: true }, { held: true });
  await collect(first.turn("Go"), (event) => event.type === "text" && first.leave());
  await first.close();
  expect(cloud.requests.join()).not.toContain("cancel");
  cloud.runs[0].work.held = false;

  const second = await run({ threadId: first.threadId });
  const events = await collect(second.turn("Go on"), (event) => event.type === "text" && second.close());
  expect(existsSync(join(folder, "away.txt"))).toBe(true);
  expect(events.at(-1).outcome).toBe("interrupted");
  expect(cloud.runs.map(({ status }) => status)).toEqual(["FINISHED", "CANCELLED"]);
  await expect(run({ threadId: UNKNOWN_THREAD })).rejects.toMatchObject({ code: "THREAD_NOT_FOUND" });
});

test("a lasting rate limit, a refusal, a redirect and a failed run each end the turn with the cause", async () => {
  const { run, cloud } = await scratchCloud();
  const session = await run();
  const end = async () => (await collect(session.turn("Go"))).at(-1);
  const limit = { on: /^POST/, status: 429 };
  cloud.faults.push(limit, limit, limit, { ...limit, headers: { "retry-after": "600" } });
  expect(await end()).toMatchObject({ outcome: "rate_limited", retryAt: expect.closeTo(Date.now() / 1000 + 600, -2) });
  cloud.faults.push({ on: /^POST/, status: 403 }, { on: /^POST/, status: 307, headers: { location: "/elsewhere" } });
  expect(await end()).toMatchObject({ outcome: "failed", message: expect.stringContaining("HTTP 403") });
  expect(await end()).toMatchObject({ outcome: "failed", message: expect.stringContaining("HTTP 307") });
  cloud.work.push({ status: "ERROR", result: "No room." });
  expect(await end()).toMatchObject({ outcome: "failed", message: expect.stringContaining("ERROR. No room.") });
});

test("a refused key is not repeated in the error", async () => {
  const { run } = await scratchCloud("key_wrong");
  const { message } = (await collect((await run()).turn("Go"))).at(-1);
  expect(message).toContain("Check the key");
  expect(message).not.toContain("key_wrong");
});

test("it is off until an owner turns it on, and the key stays with its host", async () => {
  const { cloud, env, root, folder } = await scratchCloud();
  const computer = { stateDir: root, cwd: root, env, program: [] };
  const { alice, bob } = await testTeam({ alice: "owner", bob: "member" }, { services: () => ({ computer }) });
  const [owner, member] = [alice, bob].map(({ session }) => createClient(session, agentOperations).agents);
  const project = await bob.session.project();
  const shown = await member.configure("cursor-cloud", { url: cloud.url, apiKey: `${CLOUD_KEY}\n` });
  expect(JSON.stringify(shown)).not.toContain(CLOUD_KEY);
  await expect(driverFor(project, "cursor_cloud", { env })).rejects.toThrow("off in this project");
  await expect(member.enable("cursor-cloud")).rejects.toMatchObject({ code: "FORBIDDEN" });
  expect((await owner.enable("cursor-cloud")).agent).toMatchObject({ enabled: true, ready: false });
  await project.sync();
  const session = await (await driverFor(project, "cursor_cloud", { env })).run({ folder });
  await expect(member.configure("cursor-cloud", { url: "http://127.0.0.1:1" })).rejects.toThrow(
    "Give Cursor's API key",
  );
  await owner.disable("cursor-cloud");
  await project.sync();
  await expect(driverFor(project, "cursor_cloud", { env })).rejects.toThrow("off in this project");
  expect((await collect(session.turn("Too late"))).at(-1).message).toContain("off in this project");
  expect(cloud.requests).toEqual([]);
});

test("a remote's address goes without its login", () => {
  const remotes = ["git@git.example.invalid:team/app.git", "ssh://git@git.example.invalid:22/team/app"];
  for (const remote of [...remotes, "https://me:secret@git.example.invalid/team/app.git/"])
    expect(repositoryUrl(remote)).toBe(HOSTED);
  expect(repositoryUrl("/srv/app.git")).toBeUndefined();
});
