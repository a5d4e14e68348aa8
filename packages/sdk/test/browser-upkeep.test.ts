import { expect, test } from "vitest";
import { testDevice, testRelay } from "../../../test/support/devices.ts";
import { hostedTeam, testHost } from "../../../test/support/hosts.ts";
import {
  admitBrowser,
  force,
  pair,
  pairBrowser,
  said,
  TEST_APP_URL,
  testTeam,
  titles,
} from "../../../test/support/team.ts";
import { SCHEDULE } from "../../automation/src/records/schedule.ts";
import { marksName } from "../src/inbox/marks.ts";
import { tradeMarks } from "../src/inbox/share-marks.ts";
import { fail } from "../src/index.ts";

const NEW = "https://new.test";

test("a link waits for version 2 of the rules, and the plain code does not", async () => {
  const relay = Object.assign(await testRelay(), { rulesVersion: 1 });
  const { alice } = await testTeam({ alice: "owner" }, { relay });
  await pair(alice, "laptop");
  relay.rulesVersion = 2;
  const appUrl = TEST_APP_URL;
  const upgrade = { code: "UPGRADE_REQUIRED", next: { operation: "projects.upgrade" } };
  await expect(alice.client.projects.settings({ appUrl })).rejects.toMatchObject(upgrade);
  await alice.client.projects.upgrade();
  await alice.client.projects.settings({ appUrl });

  await expect(alice.client.devices.pair({ appUrl })).rejects.toMatchObject(upgrade);
  expect(await alice.client.devices.pair()).toMatchObject({ link: null, code: expect.stringMatching(/^omp1_/) });
  expect(said(alice)).toMatch(/There is no link.*projects upgrade --account/);
  await alice.client.projects.upgrade({ account: true });
  expect((await alice.client.devices.pair()).link).toContain("#omb1_");
  expect((await alice.client.devices.pair({ projects: [] })).link).toBeNull();
});

test("a browser follows a move that a computer has finished, and keeps its mark through a repair", async () => {
  const { ann, bob, host, hosts, before, newDevice } = await hostedTeam({ ann: "owner", bob: "member" });
  const backup = await host.backup();
  const guest = await admitBrowser(ann, "guest", {}, await newDevice("guest"));
  await host.restore(backup);
  await bob.client.tasks.create({ title: "Forked" });
  await ann.client.sync({ repair: true });
  expect((await ann.client.projects.members()).members.at(-1)).toMatchObject({ name: "guest", browsers: 1 });
  expect(await titles(guest)).toEqual(["Forked"]);

  hosts[NEW] = await testHost();
  before.ann = (method, url) => method === "push" && url === NEW && fail("RELAY_UNREACHABLE", "Cut off.");
  await expect(ann.client.relay.use(NEW)).rejects.toThrow("Cut off");
  expect((await guest.client.tasks.create({ title: "Meanwhile" })).pending).toBe(true);
  expect(said(guest)).toContain("that needs a computer");
  before.ann = undefined;
  await ann.client.sync();
  await guest.client.sync();
  host.up = false;
  expect(await titles(ann)).toEqual(["Forked", "Meanwhile"]);
});

test("a browser leaves the trash and webhooks to computers", async () => {
  let days = 0;
  const { alice, relay } = await testTeam({ alice: "owner" });
  const computer = { stateDir: "", cwd: "", env: {}, program: [] };
  const newcomer = await testDevice(relay, { computer, now: () => Date.now() + days * 86_400_000 });
  const phone = await pairBrowser(alice, "phone", { newcomer });
  const { schedule } = await alice.client.schedules.create({ title: "Alert", webhook: true });
  const { value } = await (await alice.session.project()).read((view) => SCHEDULE.read(view, schedule.schedule_id));
  expect(Object.keys(value.hook.secrets)).toEqual([alice.session.device.id]);
  const { schedules, tasks } = phone.client;
  for (const call of [
    () => schedules.create({ title: "Mine", webhook: true }),
    () => schedules.pause(schedule.schedule_id),
    () => schedules.rotate(schedule.schedule_id),
    () => schedules.delete(schedule.schedule_id),
    () => tasks.create({ title: "For Codex", assign: "codex" }),
  ])
    await expect(call(), String(call)).rejects.toThrow("needs a computer");
  expect((await alice.client.schedules.list()).schedules).toMatchObject([{ paused: false }]);

  // It starts the epoch after a removal, as a computer would.
  await (await pair(alice, "laptop")).client.logout();
  await tasks.delete((await tasks.create({ title: "Doomed" })).task_id);
  for (; days < 40; days++) await tasks.list();
  expect(await titles(alice, { deleted: true })).toEqual(["Doomed"]);
  expect(said(phone)).not.toMatch(/cannot|earlier key/);
});

test("a browser's inbox marks count only in its own projects", async () => {
  const { alice } = await testTeam({ alice: "owner" });
  const diary = (await alice.client.projects.create("diary")).project_id;
  const phone = await pairBrowser(alice);
  const { accountLog, defaultProject } = await phone.session.catalog();
  const read = { seq: 3, hash: "00000000", time: 1 };
  const marks = [defaultProject, diary].map((project) => [`${project}/all`, { read }]);
  await force(phone, [{ type: "record", kind: "marks", id: phone.session.device.id, value: { marks } }], accountLog.id);

  await tradeMarks(alice.session);
  const taken = (project) => alice.session.readDevice((data) => data.get(marksName(project, "all")));
  expect([await taken(defaultProject), await taken(diary)]).toEqual([{ read }, undefined]);
});
