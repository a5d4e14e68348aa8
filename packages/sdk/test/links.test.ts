import { expect, test } from "vitest";
import { testDevice } from "../../../test/support/devices.ts";
import {
  admit,
  admitBrowser,
  force,
  pair,
  pairBrowser,
  said,
  TEST_APP_URL,
  testTeam,
  titles,
} from "../../../test/support/team.ts";
import { onlyCopies } from "../src/account/only-copy.ts";
import { decodeCode, encodeCode } from "../src/codes/code.ts";
import { codeRelay, parseCode, resolveTask, rosterOf } from "../src/index.ts";
import { SETTINGS } from "../src/people/records.ts";

const members = async ({ client }, project = undefined) =>
  (await client.projects.members({ project })).members.map(
    ({ name, role, devices, browsers }) => `${name} ${role} ${devices - browsers}+${browsers}`,
  );
const projectNames = async ({ client }) => (await client.projects.list()).projects.map(({ name }) => name).sort();
const needsComputer = { code: "FORBIDDEN", message: expect.stringContaining("needs a computer") };

test("the app's address is checked when it is set, and again before it goes in a link", async () => {
  const { alice } = await testTeam({ alice: "owner" });
  expect((await alice.client.projects.invite()).link).toBeNull();
  const bad = ["tasks.example.com", "http://tasks.example.com", "javascript:alert(1)", "https://a:b@example.com"];
  const odd = ["?a=1", "#", "$(id)", "'", "x".repeat(200)].map((end) => `https://example.com/${end}`);
  for (const appUrl of [...bad, ...odd])
    await expect(alice.client.projects.settings({ appUrl }), appUrl).rejects.toMatchObject({ field: "appUrl" });
  const { settings } = await alice.client.projects.settings({ appUrl: " https://Tasks.Example.com/team " });
  expect(settings.app_url).toBe("https://tasks.example.com/team");

  const { link, code } = await alice.client.projects.invite();
  const bare = link.split("#")[1];
  const app_url = settings.app_url;
  for (const typed of [link, `<${link}>.`, `(${link})`.slice(1), link.replace("#", "%23"), link.replace("_", "_\n")])
    expect(parseCode(typed)).toEqual({ kind: "invitation", browser: true, code: bare, app_url });
  expect(parseCode(code)).toEqual({ kind: "invitation", browser: false, code, app_url: null });
  expect([parseCode(app_url), parseCode("constructor")]).toEqual([undefined, undefined]);
  expect(await codeRelay(link)).toBe(await codeRelay(code));
  await expect(codeRelay(link.slice(0, -3))).rejects.toThrow("cut short");
  expect((await alice.client.projects.invite({ role: "owner" })).link).toBeNull();

  await force(alice, [SETTINGS.put("project", { app_url: "javascript:alert(1)" })]);
  expect((await alice.client.projects.invite()).link).toBeNull();
  expect((await alice.client.projects.settings()).settings.app_url).toBeUndefined();
  await alice.client.projects.settings({ appUrl: TEST_APP_URL });
  expect((await alice.client.projects.settings({ appUrl: "none" })).settings.app_url).toBeUndefined();
});

test("a link and its code are one invitation, and the secret that is answered decides the mark", async () => {
  const { alice, relay } = await testTeam({ alice: "owner" });
  await alice.client.projects.settings({ appUrl: TEST_APP_URL });
  for (const [name, first, second] of [
    ["bob", "link", "code"],
    ["carol", "code", "link"],
  ]) {
    const invitation = await alice.client.projects.invite();
    const [winner, loser] = [await testDevice(relay), await testDevice(relay)];
    const answer = () => winner.client.projects.join(invitation[first], { name });
    expect([(await answer()).pending, (await answer()).pending]).toEqual([true, true]);
    await expect(loser.client.projects.join(invitation[second])).rejects.toThrow("has been used");
    await alice.client.projects.members();
    expect((await answer()).pending).toBe(false);
    expect((await winner.client.whoami()).browser).toBe(first === "link");
  }
  expect(await members(alice)).toEqual(["alice owner 1+0", "bob member 0+1", "carol member 1+0"]);

  const { link } = await alice.client.projects.invite();
  const computer = await testDevice(relay, { computer: {} });
  await expect(computer.client.projects.join(link)).rejects.toMatchObject({ next: { input: { asBrowser: true } } });
  // The link's secret, dressed up as a plain code, does not even find the mailbox.
  const dressed = encodeCode({ ...decodeCode("invitation", link), ticket: undefined });
  await expect(computer.client.projects.join(dressed)).rejects.toThrow("has been used");
  expect((await alice.client.projects.invites()).invites).toMatchObject([{ answered_by: null }]);
});

test("a paired browser has the chosen projects and no others, whatever upkeep follows", async () => {
  const { alice, relay } = await testTeam({ alice: "owner" });
  for (const name of ["work", "diary"]) await alice.client.projects.create(name);
  await alice.client.projects.settings({ project: "work", appUrl: TEST_APP_URL });
  expect(await alice.client.devices.pair()).toMatchObject({ link: null, projects: [] });
  expect(await alice.client.devices.pair({ project: "work" })).toMatchObject({ projects: ["work"] });
  await expect(alice.client.devices.pair({ projects: ["work", "diary"] })).rejects.toThrow(
    "localhost:4173 serves the app of work, but not of diary",
  );

  const phone = await pairBrowser(alice, "phone", { projects: ["work"] });
  expect((await onlyCopies(alice.session)).map(({ message }) => message).join()).toContain("work");
  const laptop = await pair(alice, "laptop");
  await laptop.client.projects.create("later");
  const { phrase } = await alice.client.recovery.create();
  await (await testDevice(relay)).client.login(undefined, { phrase, relay: (await alice.session.catalog()).relay.url });
  for (const device of [alice, laptop, phone]) await device.client.sync();
  expect(await projectNames(phone)).toEqual(["work"]);
  for (const project of ["default", "diary", "later"])
    expect(await members(alice, project)).toEqual(["alice owner 4+0"]);
  expect(await members(phone)).toEqual(["alice owner 4+1"]);
  expect(said(phone)).not.toMatch(/cannot|not up to date/);

  await expect(laptop.client.devices.allow("phone", ["diary"])).rejects.toThrow("not the app of diary");
  await expect(alice.client.devices.allow("laptop", ["diary"])).rejects.toThrow("no browser");
  const { device } = await laptop.client.devices.allow("phone", ["diary"], { confirm: true });
  expect(device).toMatchObject({ browser: true, projects: ["work", "diary"] });
  expect(await projectNames(phone)).toEqual(["diary", "work"]);
  expect((await phone.client.whoami({ project: "diary" })).browser).toBe(true);

  // What a browser puts away stays its own affair.
  await phone.client.projects.archive("diary");
  expect([await projectNames(phone), await projectNames(alice)]).toEqual([["work"], expect.arrayContaining(["diary"])]);

  await alice.client.devices.remove("phone");
  await alice.client.tasks.create({ project: "work", title: "After the loss" });
  expect([await members(alice, "work"), await members(alice, "diary")].flat()).toEqual(
    Array(2).fill("alice owner 4+0"),
  );
  expect(await titles(phone)).toEqual([]);
});

test("a browser does everyday work, is told what needs a computer, and signs out", async () => {
  let ahead = 0;
  const services = () => ({ now: () => Date.now() + ahead });
  const { alice, relay } = await testTeam({ alice: "owner", bob: "member" }, { services });
  const phone = await pairBrowser(alice, "phone", { newcomer: await testDevice(relay, services()) });
  const { client } = phone;
  const { task_id: id } = await client.tasks.create({ title: "From the phone" });
  await client.tasks.delete(id);
  await client.tasks.undelete(id);
  await client.rename("ali");
  for (const call of [
    () => client.tasks.delete(id, { confirm: true }),
    () => client.projects.invite(),
    () => client.projects.remove("bob"),
    () => client.projects.role("bob", "owner"),
    () => client.projects.settings({ review: false }),
    () => client.projects.settings({ name: "mine" }),
    () => client.projects.create("mine"),
    () => client.devices.pair(),
    () => client.devices.remove("alice-pc"),
    () => client.devices.renew(),
    () => client.recovery.create(),
    () => client.tokens.create(),
  ])
    await expect(call(), String(call)).rejects.toMatchObject(needsComputer);

  // It cannot remove a token that has expired, so it keeps the next key from it, and does that once.
  await alice.client.tokens.create({ expires: "1m" });
  await client.sync();
  const state = async () => (await (await phone.session.project()).read((view) => view.state())).epoch;
  const epoch = await state();
  ahead = 120_000;
  for (const title of ["One", "Two"]) await client.tasks.create({ title });
  expect(await state()).toBe(epoch + 1);
  expect(await members(phone)).toContain("token agent 1+0");
  const { wraps, parts } = await (await phone.session.project()).read(async (view) => {
    const { at } = await view.log.row(`epoch/${epoch + 1}`);
    const [entry] = (await (await phone.session.transport({ url: "" })).pull(view.project, at[0] - 1)).entries;
    return { wraps: (await view.log.event("log", at)).change.wraps, parts: entry.parts };
  });
  expect(parts.slice(1, wraps.length + 1).map(({ length }) => length)).toEqual([1168, 1168, 1168, 32]);

  const { id: device } = phone.session.device;
  await client.logout();
  expect((await alice.client.devices.list()).devices.map(({ name }) => name)).toEqual(["alice-pc"]);
  const roster = await (await alice.session.project()).read(rosterOf);
  expect(JSON.stringify(roster)).not.toContain(device);
  expect(await titles(alice)).toEqual(["From the phone", "One", "Two"]);
});

test("an owner's link puts a new browser in the seat of a lost one", async () => {
  const { alice } = await testTeam({ alice: "owner", carol: "member" });
  const lost = await admitBrowser(alice, "bob");
  await alice.client.tasks.create({ title: "Bob's", assign: "bob" });
  await alice.client.tasks.create({ title: "To review" });
  await alice.client.tasks.submit("2", { reviewer: "bob" });
  await expect(alice.client.projects.invite({ replace: "carol" })).rejects.toThrow("carol has one");

  const bob = await admitBrowser(alice, "whoever", { replace: "bob" });
  expect(await members(alice)).toEqual(["alice owner 1+0", "carol member 1+0", "bob member 0+1"]);
  expect(await titles(bob, { assign: "me" })).toEqual(["Bob's"]);
  const asked = await (await bob.session.project()).read((view) => resolveTask(view, "2"));
  expect(asked.card.reviewer).toBe((await bob.session.catalog()).account);
  // Alice's own word would let that reviewer merge on her computer, also where someone else had asked.
  expect((await alice.client.tasks.history("2")).history.at(-1).origin).toBe("take-over");
  await alice.client.tasks.create({ title: "Later" });
  expect(await titles(lost)).not.toContain("Later");
  expect(said(alice)).not.toContain("Nobody was admitted");

  // Signing out keeps the seat for the next browser.
  await bob.client.logout();
  expect(await members(alice)).toContain("bob member 0+0");
  const next = await admitBrowser(alice, "whoever", { replace: "bob" });
  expect(await titles(next, { assign: "me" })).toEqual(["Bob's"]);
  await next.client.projects.leave();
  expect(await members(alice)).toHaveLength(2);
});

test("the mark follows a browser that is given a plain code, and its computer can follow it in", async () => {
  const { alice, relay } = await testTeam({ alice: "owner" });
  const { olga } = await testTeam({ olga: "owner" }, { relay });
  const [phone, joined] = [await pairBrowser(alice), await admitBrowser(alice, "bob")];
  // A hostile page would not own up, and its certificate gives it away.
  await phone.session.updateCatalog((catalog) => delete catalog.browser);
  for (const browser of [phone, joined]) await admit(olga, browser);
  expect((await members(olga)).slice(1)).toEqual(["alice member 0+1", "Tester member 0+1"]);
  await admit(olga, alice);
  expect(await members(olga)).toContain("alice member 1+1");
});
