// Whoever serves the app has a browser's key, and here the relay takes whatever they sign.
import { expect, test } from "vitest";
import { compose } from "../../packages/sdk/src/writes/compose.ts";
import { testDevice } from "../support/devices.ts";
import { certifyDevice, NO_HASH, randomBytes, signCommit, toHex } from "../support/sdk.ts";
import { admitBrowser, pairBrowser } from "../support/team.ts";
import { appended, expectRefusal, headOf, lastingTeam, serving, snapshot, sync } from "./scene.ts";

const { relay, owner, member } = await lastingTeam({ owner: "owner", member: "member" });
const phone = await pairBrowser(owner);
const guest = await admitBrowser(owner, "guest");
await owner.client.projects.role("guest", "owner");
const { token_id } = await owner.client.tokens.create();
const { task_id: task } = await member.client.tasks.create({ title: "Must survive" });
const { entry_id: comment } = await member.client.tasks.activity.add(task, { message: "So must this" });
const { id: project } = await owner.session.project();
const { accountLog, account, proof } = await owner.session.catalog();
await (await owner.session.project()).land(async () => [{ type: "record", kind: "run", id: "first", value: {} }]);
for (const device of [owner, phone, guest]) await device.client.sync();
const copy = await snapshot(owner);
const accomplice = await testDevice(relay);

const entriesOf = async (id) => (await (await owner.session.transport(accountLog.relay)).pull(id, 0)).entries;
const change = (change) => ({ type: "change", change });
const put = (kind, id) => ({ type: "record", kind, id, value: {} });

async function signed({ session }, id, intents, time = session.now()) {
  const write = { id: toHex(randomBytes(16)), time: session.now(), intents };
  const draft = await (await session.openById(id)).local.read((view) => compose(view, write));
  return signCommit(session.device.signer(), { ...draft.commit, time }, draft.parts.flat());
}

/** An honest relay turns it away, and a device that a dishonest one shows it to keeps nothing. */
async function expectDenied(author, id, intents, { time = undefined, reason = /needs a computer/ } = {}) {
  const [commit, entries] = [await signed(author, id, intents, time), await entriesOf(id)];
  const { refusal } = await (await author.session.transport(accountLog.relay)).push(id, commit, entries.length);
  expect(refusal?.code).toBe("FORBIDDEN");
  const victim = await copy(serving(appended(entries, commit)));
  await expectRefusal(victim, reason, async () => (await victim.session.openById(id)).sync());
}

async function certifiedBy({ session }) {
  const { first, chain } = (await session.catalog()).proof;
  const { device } = accomplice.session;
  const link = certifyDevice(session.device.signer(), (await session.catalog()).account, device.id);
  return { ...(await device.prove(first)), first, chain: [...chain, link] };
}

const head = headOf(await entriesOf(project));
const other = (await member.session.catalog()).account;
const stranger = await accomplice.session.catalog();
const COMPUTERS_RECORDS = "settings vouch successor recording bridge-card moved computer active-copy report run-log";
const POWERS = {
  "changes the policy": [change({ type: "log.policy", review: false })],
  "raises the rules": [change({ type: "log.rules", version: 3 })],
  "moves the project": [change({ type: "log.move" })],
  "opens a project that has moved": [change({ type: "log.arrive" })],
  "repairs the history": [change({ type: "log.repair", first: head, last: head, devices: [] })],
  "admits a member": [change({ type: "member.add", account: stranger.account, role: "member" })],
  "changes a role": [change({ type: "member.role", account: other, role: "viewer" })],
  "removes a member": [change({ type: "member.remove", account: other })],
  "removes a computer": [change({ type: "device.remove", device: owner.session.device.id })],
  "moves its seat": [{ type: "device", proof: stranger.proof, moves: true }],
  "adds a grant": [change({ type: "grant.add", ai: "codex" })],
  "erases a task": [{ type: "delete", task }],
  "empties the trash": [{ type: "trash", task }, change({ type: "task.delete", task, base: 2 })],
  "deletes another's comment": [change({ type: "comment.delete", task, comment })],
  "turns on push for another device": [put("web-push", owner.session.device.id)],
  "erases a run": [{ ...put("run", "first"), value: null }],
  "erases the settings": [{ ...put("settings", "project"), value: null }],
  ...Object.fromEntries(COMPUTERS_RECORDS.split(" ").map((kind) => [`writes ${kind}`, [put(kind, "project")]])),
};

test.each(Object.entries(POWERS))("an owner's browser never %s", async (_, intents) => {
  for (const browser of [phone, guest]) await expectDenied(browser, project, intents);
});

test("nor does it add a device, end a token by its clock, or rename another member", async () => {
  const { members } = await owner.client.projects.members();
  const token = members.find(({ account_id }) => account_id.startsWith(token_id));
  for (const browser of [phone, guest]) {
    await expectDenied(browser, project, [{ type: "device", proof: await certifiedBy(browser) }]);
    const removal = change({ type: "member.remove", account: token.account_id });
    await expectDenied(browser, project, [removal], { time: token.expires_at });
    await expectDenied(browser, project, [put("profile", other)], { reason: /cannot change this profile/ });
  }
});

test("in its account's log it changes no device, and nothing that a computer acts on", async () => {
  const [own, computer] = [phone.session.device.id, owner.session.device.id];
  for (const intent of [
    { type: "device", proof: await certifiedBy(phone) },
    change({ type: "device.remove", device: computer }),
    { type: "epoch" },
    put("browser", own),
    put("project", NO_HASH),
    put("archive", project),
    put("successor", own),
    put("device", computer),
    put("marks", computer),
    { ...put("project", project), value: null },
  ])
    await expectDenied(phone, accountLog.id, [intent]);
});

test("its certificate is worth nothing, and it founds no log in its account's name", async () => {
  const forged = [{ type: "device", proof: await certifiedBy(phone) }];
  await expectDenied(owner, project, forged, { reason: /certificates/ });
  await phone.session.updateCatalog((catalog) => delete catalog.browser);
  await expect(phone.client.projects.create("mine")).rejects.toThrow("needs a computer");
  expect([(await phone.session.catalog()).account, proof.chain]).toEqual([account, []]);
});

test("no computer says for another device whether it has push on", async () => {
  await expectDenied(owner, project, [put("web-push", phone.session.device.id)], { reason: /Only that device/ });
});

test("the relay opens no mailbox and no webhook for it", async () => {
  const transport = await guest.session.transport(accountLog.relay);
  await expect(transport.mail(project, { action: "open", ticket: NO_HASH, seconds: 60 })).rejects.toThrow("a computer");
  await expect(transport.hooks(project, { action: "list", hooks: [] })).rejects.toThrow("a computer");
});

test("the same means carry what it may do", async () => {
  const allowed = [{ type: "epoch" }, { type: "trash", task }, put("view", "mine")];
  const leaving = change({ type: "device.remove", device: phone.session.device.id });
  const entries = appended(await entriesOf(project), await signed(phone, project, [...allowed, leaving]));
  const device = await copy(serving(entries));
  await sync(device);
  expect(await (await device.session.project()).head()).toEqual(headOf(entries));
});
