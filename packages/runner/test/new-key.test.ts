import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { writeFile } from "../../../test/support/agents/index.ts";
import { testDevice } from "../../../test/support/devices.ts";
import { until } from "../../../test/support/runner.ts";
import { admit, TEST_RELAY_URL } from "../../../test/support/team.ts";
import { SCHEDULE } from "../../automation/src/records/schedule.ts";
import { openSecret } from "../../automation/src/webhooks/keys.ts";
import { automationDevice, automationTeam, pendingFor } from "./automation-team.ts";
import { scriptedComputer } from "./scripted-computer.ts";

test("a run that is under way when another process replaces the key, and then the account, is merged", async () => {
  const computer = await scriptedComputer();
  const { client, root } = computer;
  const [began, go] = [join(root, "tool", "began"), join(root, "tool", "go")];
  computer.does("1", `touch ${began}; while [ ! -e ${go} ]; do sleep 0.1; done; echo hello > greeting`);
  await client.tasks.create({ title: "Work" });
  await computer.serve();
  await client.tasks.run("1", { detach: true });
  await until(() => existsSync(began));

  await computer.cli("devices", "renew");
  await computer.cli("account", "replace", "--confirm");
  writeFile(go, "");

  await computer.reaches("1", "succeeded");
  await client.tasks.approve("1");
  await computer.becomes("1", "done");
  expect(computer.filesOn("main")).toContain("greeting");
});

test("a computer's text, trust and webhooks outlast its key, and only its own outlast its account", async () => {
  const { alice, bob } = await automationTeam({ alice: "owner", bob: "member" });
  await alice.client.runner.trust("bob");
  await bob.client.runner.trust("alice");
  await alice.client.schedules.create({ title: "Alert", webhook: true });
  const secret = async () =>
    (await alice.session.project()).read(async (view) =>
      openSecret(view, (await SCHEDULE.readAll(view))[0].value.hook),
    );
  const given = await secret();
  const laptop = await automationDevice(alice, "laptop");
  for (const [device, title] of [
    [alice, "Own"],
    [bob, "Bob's"],
    [laptop, "Laptop's"],
  ])
    await device.client.tasks.create({ title });
  const pending = async (user) =>
    [await pendingFor(user, "1"), await pendingFor(user, "2"), await pendingFor(user, "3")].flat();

  await alice.client.devices.renew();
  expect([await pending(alice), await pending(bob)]).toEqual([[], []]);

  await alice.client.account.replace({ confirm: true });
  expect(await pending(alice)).toEqual(["Run TASK-3", "Laptop's"]);
  expect(await pending(bob)).toEqual(["Run TASK-1", "Own", "Run TASK-3", "Laptop's"]);
  expect(await secret()).toEqual(given);
  expect((await alice.client.schedules.list()).schedules).toMatchObject([{ paused: false, receives_here: true }]);
  await alice.client.devices.vouch([laptop.session.device.id]);
  expect(await pending(alice)).toEqual([]);
});

test("trust in all members covers the new account, and not whom the old phrase let in", async () => {
  const { relay, alice, bob, carol } = await automationTeam({ alice: "owner", bob: "member", carol: "member" });
  for (const { client } of [alice, bob]) await client.runner.trust(undefined, { all: true });
  const { phrase } = await alice.client.recovery.create();
  const [thief, mallory] = [await testDevice(relay), await testDevice(relay)];
  await thief.client.login(undefined, { phrase, relay: TEST_RELAY_URL });
  await admit(thief, mallory);

  await alice.client.account.replace({ confirm: true });
  for (const { client } of [alice, carol, mallory]) await client.tasks.create({ title: "Work" });
  for (const user of [alice, bob]) {
    expect([await pendingFor(user, "1"), await pendingFor(user, "2")]).toEqual([[], []]);
    expect(await pendingFor(user, "3")).toContain("Work");
  }
});
