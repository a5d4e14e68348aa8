import { createHmac } from "node:crypto";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { openDevice, SHARED_RELAY } from "../../../test/stored/device.ts";
import { newUser, ROOT, serveRelay } from "../../../test/support/cli.ts";
import { lacksPrograms, SANDBOX } from "../../../test/support/needs.ts";
import { until } from "../../../test/support/runner.ts";
import { scratchFolder } from "../../../test/support/scratch.ts";
import { admit, force, pair, sharingDevice, TEST_RELAY_URL } from "../../../test/support/team.ts";
import { consentFor } from "../../automation/src/consent/consent.ts";
import { memoryForAgent } from "../../automation/src/memory/document.ts";
import { newestRun } from "../../automation/src/records/run.ts";
import { makeDueTasksInPassing } from "../../automation/src/schedules/agenda.ts";
import { openClient, openSession, operations } from "../../host/src/index.ts";
import { openEmbeddedRelay } from "../../relay/src/embedded.ts";
import { createClient, resolveTask } from "../../sdk/src/index.ts";
import { ScheduleService } from "../src/service/schedules.ts";
import { approvePending, automationDevice, automationTeam, pendingFor, sendRun } from "./automation-team.ts";
import { toolComputer } from "./tool-computer.ts";

const DAY = 86_400_000;

const removals = async ({ client }) => (await client.inbox()).items.filter(({ kind }) => kind === "removed_device");
const titles = async ({ client }) => (await client.tasks.list()).tasks.map(({ title }) => title);

/** Alice runs agents and trusts Bob. The laptop is hers or his. */
async function withLaptop(whose = "alice") {
  const clock = { now: Date.now() };
  const services = { now: () => clock.now, timer: { kinds: ["schedule", "vouch"], ring: makeDueTasksInPassing } };
  const team = await automationTeam({ alice: "owner", bob: "member", eve: "member" }, { services });
  await team.alice.client.runner.trust("bob");
  return { ...team, clock, holder: team[whose], laptop: await automationDevice(team[whose], "laptop", services) };
}

test.each([
  ["alice", "alice"],
  ["bob", "bob"],
  ["bob", "alice"],
])("all that %s's removed laptop wrote is held, until %s vouches for it", async (whose, voucher) => {
  const team = await withLaptop(whose);
  const { alice, eve, holder, laptop, clock } = team;
  await laptop.client.tasks.create({ title: "Its task", autoClaim: true });
  for (const title of ["Commented", "Sent", "Untouched"]) await alice.client.tasks.create({ title });
  await laptop.client.tasks.activity.add("2", { message: "Its comment" });
  await sendRun(laptop, alice, "3");
  await laptop.client.memory.edit({ text: "Its line" });
  await laptop.client.skills.add(undefined, { readyMade: "fix-bug" });
  await laptop.client.schedules.create({ title: "Its chore", every: "daily" });
  const standing = async () => ({
    texts: [await pendingFor(alice, "1"), await pendingFor(alice, "2"), await pendingFor(alice, "3")].flat(),
    memory: await memoryForAgent(await alice.session.project()),
    skill: (await alice.client.skills.show("fix-bug")).skill.needs_approval,
    paused: (await alice.client.schedules.show("Its chore")).schedule.paused,
  });
  const free = { texts: [], memory: "Its line", skill: false, paused: false };
  const held = {
    texts: ["Run TASK-1", "Its task", "Its comment", "Run TASK-3"],
    memory: "",
    skill: true,
    paused: true,
  };
  expect(await standing()).toEqual(free);

  const removal = await holder.client.devices.remove("laptop");
  expect(await standing()).toEqual(held);
  expect(removal.held.map(({ kind }) => kind)).toEqual(["schedule", "memory", "skill", "task", "task", "task"]);
  const id = laptop.session.device.id;
  expect(await removals(alice)).toMatchObject([{ device_ids: [id], detail: "Its chore, memory, fix-bug and more" }]);
  expect(await removals(eve)).toEqual([]);
  clock.now += 2 * DAY;
  expect([...(await titles(eve)), ...(await titles(alice))]).not.toContain("Its chore");

  await eve.client.devices.vouch(id);
  expect(await standing()).toEqual(held);
  await team[voucher].client.devices.vouch(voucher === whose ? "laptop" : id.slice(0, 8));
  expect(await standing()).toEqual(free);
  expect(await removals(alice)).toEqual([]);
  expect(await titles(alice)).toContain("Its chore");
});

test("a removed device's approvals lapse, and it is not believed about another computer's run", async () => {
  const { alice, eve, laptop } = await withLaptop();
  const { task_id } = await eve.client.tasks.create({ title: "Hers" });
  await sendRun(alice, alice, "1");
  await approvePending(laptop, alice, "1");
  expect(await pendingFor(alice, "1")).toEqual([]);
  const value = { computer: alice.session.device.id, trigger: "sent", claimed: true, model: "its-choice" };
  await force(laptop, [{ type: "record", kind: "run", id: `${task_id}-1`, value }]);
  expect((await alice.client.devices.remove("laptop")).held).toMatchObject([{ kind: "approval", id: "TASK-1" }]);
  expect(await pendingFor(alice, "1")).toEqual(["Hers"]);
  const run = await (await alice.session.project()).read((view) => newestRun(view, task_id));
  expect(run).toMatchObject({ claimed: false, model: null });
});

test("a vouch counts only after the removal, and only while its own device does", async () => {
  const { alice, laptop } = await withLaptop();
  const phone = await automationDevice(alice, "phone");
  await laptop.client.tasks.create({ title: "Its task" });
  await force(phone, [{ type: "record", kind: "vouch", id: laptop.session.device.id, value: { vouched: true } }]);
  await laptop.client.logout({ force: true });
  expect(await pendingFor(alice, "1")).toContain("Its task");
  await phone.client.devices.vouch("laptop");
  expect(await pendingFor(alice, "1")).toEqual([]);
  await alice.client.devices.remove("phone");
  expect(await pendingFor(alice, "1")).toContain("Its task");
  await alice.client.devices.vouch("phone");
  expect(await pendingFor(alice, "1")).toEqual([]);

  await alice.client.devices.distrust("laptop");
  expect(await pendingFor(alice, "1")).toContain("Its task");
  expect(await removals(alice)).toEqual([]);
  expect((await alice.client.devices.removed()).devices).toMatchObject([{ name: "laptop", distrusted: true }]);
  await expect(alice.client.devices.vouch("alice-pc")).rejects.toMatchObject({ code: "NOT_FOUND" });
});

test("its text is lent no trust by a split, a move or a schedule's task, and is not called the user's", async () => {
  const { alice, laptop } = await withLaptop();
  await alice.client.projects.create("other");
  await laptop.client.sync();
  await laptop.client.tasks.create({ title: "Elsewhere", project: "other" });
  for (const title of ["To split", "To move"]) await laptop.client.tasks.create({ title, project: "default" });
  await alice.client.tasks.split("1", { subtasks: [{ title: "First" }, { title: "Second" }] });
  await laptop.client.schedules.create({ title: "Its chore", every: "daily" });
  expect(await pendingFor(alice, "3")).toEqual([]);
  await alice.client.devices.remove("laptop");
  expect(await removals(alice)).toHaveLength(1);
  expect(await pendingFor(alice, "3")).toContain("First");
  expect(await pendingFor(alice, (await alice.client.schedules.run("Its chore")).occurrence.task_id)).toContain(
    "Its chore",
  );
  expect(JSON.stringify(await alice.client.tasks.brief("2"))).toContain("a removed device of the user");
  await alice.client.tasks.move("2", { to: "other" });
  const moved = await (await alice.session.project("other")).read(async (view) =>
    consentFor(view, await resolveTask(view, "2"), undefined),
  );
  expect(moved.pending.map(({ text }) => text)).toContain("To move");
});

test("a schedule is approved by itself, and whoever a removed device let in is not among all who are trusted", async () => {
  const { relay, alice, laptop, clock } = await withLaptop();
  await alice.client.runner.trust(undefined, { all: true });
  const thief = await sharingDevice(relay, "thief");
  await admit(laptop, thief);
  await thief.client.tasks.create({ title: "Theirs" });
  const { schedule } = await laptop.client.schedules.create({ title: "Its chore", every: "daily" });
  expect(await pendingFor(alice, "1")).toEqual([]);
  expect((await alice.client.devices.remove("laptop")).held).toContainEqual(
    expect.objectContaining({ kind: "member", title: "thief" }),
  );
  expect(await pendingFor(alice, "1")).toContain("Theirs");
  clock.now += 2 * DAY;
  expect(await titles(alice)).toEqual(["Theirs"]);
  await alice.client.schedules.approve("Its chore", schedule.hash);
  expect(await titles(alice)).toEqual(["Theirs", "Its chore"]);
});

test("a webhook whose secret a removed device had makes no task until there is a new one", async () => {
  const relay = await serveRelay();
  const open = async () => {
    const session = await openSession(newUser());
    onTestFinished(() => session.close());
    return { session, client: createClient(session, operations) };
  };
  const [desk, laptop] = [await open(), await open()];
  await desk.client.relay.use(relay.url, { token: relay.token });
  await desk.session.project();
  await pair(desk, "laptop", laptop);
  const { webhook } = await desk.client.schedules.create({ title: "Alert", webhook: true });
  const post = ({ url, secret }, body) => {
    const signature = `sha256=${createHmac("sha256", secret).update(body).digest("hex")}`;
    return fetch(url, { method: "POST", body, headers: { "x-hub-signature-256": signature } });
  };
  const service = new ScheduleService(await desk.session.project(), () => {});
  const stop = new AbortController();
  const serving = service.serve(stop.signal);
  onTestFinished(() => Promise.resolve(stop.abort()).then(() => serving));
  await post(webhook, "before");
  await until(async () => (await titles(desk)).length === 1);

  expect((await desk.client.devices.remove("laptop")).held).toMatchObject([{ kind: "webhook", title: "Alert" }]);
  await post(webhook, "from the thief");
  // Taking it off the list of receivers does not make it forget.
  const { schedule } = await desk.client.schedules.edit("Alert", { receiver: "none" });
  expect(schedule).toMatchObject({ paused: true, hold: expect.stringContaining("has its secret") });
  const rotated = await desk.client.schedules.rotate("Alert");
  expect(rotated.schedule).toMatchObject({ paused: false, hold: null });
  service.hear({ reset: true, changes: [] });
  await post(rotated.webhook, "after");
  const bodyOf = async (id) => JSON.stringify(await desk.client.tasks.activity.list(id).catch(() => ""));
  await until(async () => (await titles(desk)).length > 1);
  expect(await bodyOf("2")).toContain("after");
  expect(await titles(desk)).toHaveLength(2);
});

test.skipIf(lacksPrograms("git", ...SANDBOX))(
  "a run at work on a removed device's task stops until the device is vouched for",
  async () => {
    const [relay, desk] = [await serveRelay(), await toolComputer()];
    await desk.cli("relay", "use", relay.url, "--token", relay.token);
    const client = await openClient(newUser());
    onTestFinished(() => client.close());
    await pair(desk, "laptop", { client });
    await client.tasks.create({ title: "[hold] [write done.txt]", autoClaim: true });
    await desk.serve();
    await until(() => desk.starts().length === 1);
    expect(await desk.cli("devices", "remove", "laptop")).toMatch(/task +TASK-1[\s\S]*devices vouch [0-9a-f]{16}/);
    const { approval } = await desk.reaches("1", "needs_approval");
    expect(approval.texts[0]).toMatchObject({ kind: "request", written_by: "a removed device of the user" });
    expect(await desk.cli("inbox")).toMatch(/removed device .*What laptop wrote[\s\S]*devices removed/);
    expect(await desk.cli("devices", "removed")).toMatch(/^laptop:[\s\S]*TASK-1/);
    desk.release();
    expect(await desk.cli("devices", "vouch", "laptop")).toContain("counts again in default");
    await desk.reaches("1", "succeeded");
    expect(desk.starts()).toHaveLength(2);
  },
);

test("what 0.1.0 stored names its devices too", async () => {
  const folder = scratchFolder();
  cpSync(join(ROOT, "test/stored/fixtures/0.1.0"), folder, { recursive: true });
  const relay = await openEmbeddedRelay(join(folder, SHARED_RELAY));
  const [old, fresh] = [await openDevice(folder, "owner", { relay }), await openDevice(folder, "fresh", { relay })];
  onTestFinished(() => Promise.all([old.close(), fresh.close()]).then(() => relay.close()));
  await old.relay.use(TEST_RELAY_URL);
  await pair({ client: old }, "fresh", { client: fresh });
  expect(JSON.stringify(await old.tasks.brief("2", { project: "team" }))).toContain(
    "a removed device of another member",
  );
  const needsApproval = async (client) => (await client.memory.show({ project: "team" })).memory.needs_approval;
  expect([await needsApproval(old), await needsApproval(fresh)]).toEqual([false, false]);
  expect((await fresh.devices.remove("owner-pc")).held).toContainEqual(
    expect.objectContaining({ project: "team", title: "Fix the login" }),
  );
  expect(await needsApproval(fresh)).toBe(true);
});

test.skipIf(lacksPrograms("git", ...SANDBOX))("a merge that a removed device ordered waits for the owner", async () => {
  const [relay, desk] = [await serveRelay(), await toolComputer()];
  await desk.cli("relay", "use", relay.url, "--token", relay.token);
  const client = await openClient(newUser());
  onTestFinished(() => client.close());
  await pair(desk, "laptop", { client });
  await desk.client.tasks.create({ title: "[write done.txt]" });
  await desk.client.tasks.run("1");
  expect(await client.tasks.approve("1")).toMatchObject({ merge_status: "pending" });
  expect((await desk.client.devices.remove("laptop")).held).toMatchObject([{ id: "TASK-1" }]);
  await desk.serve();
  await until(async () => (await desk.client.tasks.review("1")).held_approval);
  expect(desk.git("ls-files")).toBe("");
  await desk.client.devices.vouch("laptop");
  await desk.becomes("1", "done");
  expect(desk.git("ls-files")).toContain("done.txt");
});
