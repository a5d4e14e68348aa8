import { expect, test } from "vitest";
import { hostedTeam } from "../../../test/support/hosts.ts";
import { fail } from "../src/index.ts";

const titles = async ({ client }) => (await client.tasks.list({ all: true })).tasks.map(({ title }) => title).sort();
const repair = async ({ client }, options = {}) => (await client.sync({ repair: true, ...options })).projects[0];
const failure = (call) =>
  call.then(
    () => expect.unreachable(),
    (error) => error,
  );
const heard = ({ notices }) => notices.map(({ message }) => message).join("\n");

/** A team with one task, and a way to put the relay back to that moment. */
async function backedUp(roles) {
  const team = await hostedTeam(roles);
  await team.ann.client.tasks.create({ title: "Common" });
  for (const name of Object.keys(roles)) await team[name].client.sync();
  const backup = await team.host.backup();
  return { ...team, restore: () => team.host.restore(backup) };
}

test.for(["empty", "older"])(
  "a relay that comes back %s costs no task, and any member puts the log back",
  async (how) => {
    const { ann, bob, host, restore } = await backedUp({ ann: "owner", bob: "member" });
    for (let n = 0; n < 50; n++) await ann.client.tasks.create({ title: `Task ${n}` });
    await ann.client.tasks.delete("1", { confirm: true });
    await ann.client.tasks.activity.add("2", { attach: { name: "lost.txt", data: "gone" } });
    const { head } = (await bob.client.sync()).projects[0];
    await (how === "empty" ? host.restore() : restore());

    expect(await failure(bob.client.sync())).toMatchObject({
      code: "INTEGRITY_ERROR",
      next: { operation: "sync", input: { repair: true } },
    });
    expect(await repair(bob)).toMatchObject({
      head,
      repair: { forked: false, missing_files: [{ short_id: "TASK-2", name: "lost.txt" }] },
    });

    expect(await titles(ann)).toHaveLength(50);
    expect((await ann.client.verify()).head).toBe(head);
    expect((await repair(ann)).repair.uploaded).toBe(0);
  },
);

test("an owner mends a fork: each device sends its own changes again, and claims are void", async () => {
  const { ann, bob, cat, restore } = await backedUp({ ann: "owner", bob: "member", cat: "member" });
  const made = await bob.client.tasks.create({ title: "Bob's", description: "a\nb" });
  await ann.client.tasks.edit(made.task_id, { description: "a\nB" });
  await ann.client.tasks.activity.add(made.task_id, { message: "Ann's note", attach: { name: "f.txt", data: "f" } });
  await ann.client.tasks.edit("1", { addLabels: ["ann"] });
  await ann.client.tasks.claim("1");
  await bob.client.tasks.create({ title: "Only Bob saw this" });
  await restore();
  await cat.client.tasks.create({ title: "Cat's" });
  await cat.client.tasks.edit("1", { title: "Renamed" });

  expect(await failure(bob.client.tasks.list())).toMatchObject({ code: "INTEGRITY_ERROR" });
  expect(await repair(ann)).toMatchObject({ repair: { forked: true }, rejected: [{}, {}] });
  await bob.client.tasks.list();
  expect((await ann.client.sync()).projects[0].rejected).toEqual([]);

  for (const device of [ann, bob, cat]) {
    expect(await titles(device)).toEqual(["Bob's", "Cat's", "Only Bob saw this", "Renamed"]);
    await device.client.verify();
  }
  expect(await cat.client.tasks.show("1")).toMatchObject({ labels: ["ann"], claimed_by: null, status: "todo" });
  expect(await cat.client.tasks.show(made.task_id)).toMatchObject({ short_id: "TASK-3", description: "a\nB" });
  expect((await cat.client.tasks.activity.list("3")).entries[1]).toMatchObject({
    message: "Ann's note",
    attachments: [],
  });
  expect(heard(ann)).toMatch(/void.*ann's claim of TASK-1/);
  expect(heard(ann)).toMatch(/no longer has: f\.txt/);
  expect((await (await cat.session.project()).local.read((view) => view.state())).epoch).toBe(2);
});

test("the abandoned branch keeps what a lost device wrote, until that is deleted", async () => {
  const { ann, bob, cat, restore } = await backedUp({ ann: "owner", bob: "member", cat: "member" });
  await bob.client.tasks.activity.add("1", { message: "From a laptop that never returns" });
  await ann.client.sync();
  await restore();
  await cat.client.tasks.create({ title: "Cat's" });

  const { abandoned } = await repair(ann, { abandoned: true });

  expect(abandoned).toMatchObject([{ intent: { content: { message: "From a laptop that never returns" } } }]);
  await cat.client.tasks.delete("1", { confirm: true });
  expect((await ann.client.sync({ abandoned: true })).projects[0].abandoned).toEqual([]);
});

test("a repair applies the removals of both branches, and the removed read nothing after it", async () => {
  const { ann, bob, cat, dan, restore } = await backedUp({ ann: "owner", bob: "member", cat: "owner", dan: "member" });
  await ann.client.projects.remove("bob");
  await restore();
  await cat.client.projects.remove("dan");

  await repair(ann);
  await ann.client.tasks.create({ title: "Secret" });

  expect((await cat.client.projects.members()).members.map(({ name }) => name)).toEqual(["ann", "cat"]);
  for (const removed of [bob, dan]) expect(await titles(removed).catch(() => [])).not.toContain("Secret");
});

test("a member who alone holds a branch gets an owner to give it up", async () => {
  const { ann, bob, restore } = await backedUp({ ann: "owner", bob: "member" });
  await bob.client.tasks.create({ title: "Bob's" });
  await restore();
  await ann.client.tasks.create({ title: "Ann's" });

  const { code, next } = await failure(repair(bob));
  expect(code).toBe("FORBIDDEN");
  await repair(ann, { branch: next.input.branch });

  expect(await titles(bob)).toEqual(["Ann's", "Bob's", "Common"]);
  expect(await titles(ann)).toEqual(["Ann's", "Bob's", "Common"]);
});

/** Names the branch that `member` holds, as its refusal does. */
const branchOf = async (member) => (await failure(repair(member))).next.input.branch;

test("a repair by an owner whom the lost branch removed is refused", async () => {
  const { ann, bob, eve, restore } = await backedUp({ ann: "owner", bob: "member", eve: "owner" });
  await ann.client.projects.remove("eve");
  const { head } = (await bob.client.sync()).projects[0];
  await restore();
  await eve.client.tasks.create({ title: "Eve's orders" });
  await repair(eve, { branch: await branchOf(bob) });

  expect(await failure(bob.client.tasks.list())).toMatchObject({
    code: "INTEGRITY_ERROR",
    message: expect.stringContaining("not an owner"),
  });
  expect(head).toContain((await (await bob.session.project()).local.read(({ log }) => log.head())).hash);

  await repair(ann);
  expect((await bob.client.projects.members()).members.map(({ name }) => name)).toEqual(["ann", "bob"]);
});

test("a device does not follow a repair that lets in someone whom it saw removed", async () => {
  const { ann, bob, cat, restore } = await backedUp({ ann: "owner", bob: "member", cat: "owner", eve: "member" });
  await cat.client.projects.remove("eve");
  await bob.client.tasks.create({ title: "Not for Eve" });
  await restore();
  await ann.client.tasks.create({ title: "Ann's" });
  await repair(ann, { branch: await branchOf(bob) });

  expect((await failure(bob.client.sync())).message).toMatch(/lets in eve/);

  await cat.client.sync();
  expect(await titles(bob)).toContain("Not for Eve");
});

test("a repair that is cut short at any call is finished by the next", async () => {
  for (let calls = 0, cut = true; cut; calls++) {
    const { ann, bob, before, restore } = await backedUp({ ann: "owner", bob: "member" });
    await ann.client.tasks.activity.add("1", { message: "Once" });
    await restore();
    await bob.client.tasks.create({ title: "Bob's" });
    let left = calls;
    before.ann = () => left-- <= 0 && fail("RELAY_UNREACHABLE", "Cut.");
    cut = await repair(ann).then(
      () => false,
      () => true,
    );
    before.ann = undefined;

    await repair(ann);

    expect((await bob.client.tasks.activity.list("1")).entries.flatMap(({ message }) => message ?? [])).toEqual([
      "Once",
    ]);
  }
}, 60_000);

test("a watcher goes over to the repaired branch, and says to read again", async () => {
  const { ann, bob, cat, restore } = await backedUp({ ann: "owner", bob: "member", cat: "member" });
  await bob.client.tasks.create({ title: "Bob's" });
  await ann.client.sync();
  const after = await (await bob.session.project()).local.read(({ log }) => log.head());
  await restore();
  await cat.client.tasks.create({ title: "Cat's" });
  await repair(ann);

  const updates = (await bob.session.project()).watch({ after });

  expect((await updates.next()).value.reset).toBe(true);
  await updates.return();
});

test("a stolen device whose removal was lost is shut out again, with the device that it added", async () => {
  const { ann, bob, host, pair } = await hostedTeam({ ann: "owner", bob: "member" });
  const stolen = await pair(ann, "laptop");
  const backup = await host.backup();
  await ann.client.devices.remove("laptop");
  await ann.client.tasks.create({ title: "Before the loss" });
  await host.restore(backup);
  const thiefs = await pair(stolen, "thief");

  await repair(ann);
  await bob.client.tasks.create({ title: "Secret" });

  expect((await ann.client.devices.list()).devices.map(({ name }) => name)).toEqual(["ann-pc"]);
  for (const device of [stolen, thiefs]) expect(await titles(device).catch(() => [])).not.toContain("Secret");
  expect(await titles(await pair(ann, "new"))).toEqual(["Before the loss", "Secret"]);
});

test("a device that was added on the lost branch is added again", async () => {
  const { ann, bob, restore, pair } = await backedUp({ ann: "owner", bob: "member" });
  await ann.client.tasks.create({ title: "Ann's" });
  const laptop = await pair(ann, "laptop");
  await laptop.client.tasks.create({ title: "Laptop's" });
  await restore();
  await bob.client.tasks.create({ title: "Bob's" });

  await repair(ann);

  const all = ["Ann's", "Bob's", "Common", "Laptop's"];
  expect([await titles(laptop), await titles(await pair(ann, "third"))]).toEqual([all, all]);
});

test("a member cannot sign a repair", async () => {
  const { bob } = await backedUp({ ann: "owner", bob: "member" });
  const head = `2:${"1".repeat(64)}`;

  expect((await failure(repair(bob, { branch: `${head}..${head}` }))).message).toMatch(/role member cannot/);
});

test("a reassignment to the one who had claimed an AI's task is sent again after a fork", async () => {
  const { ann, bob, host } = await hostedTeam({ ann: "owner", bob: "member" });
  await ann.client.tasks.create({ title: "Taken over", assign: "openmates" });
  await ann.client.tasks.claim("1");
  const backup = await host.backup();
  await ann.client.tasks.edit("1", { assign: "me" });
  await host.restore(backup);
  await bob.client.tasks.create({ title: "Bob's" });

  await repair(ann);

  expect(await bob.client.tasks.show("1")).toMatchObject({ assignee_name: "ann" });
});
