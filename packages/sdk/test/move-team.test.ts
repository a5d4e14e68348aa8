import { expect, test } from "vitest";
import { hostedTeam, testHost } from "../../../test/support/hosts.ts";
import { TEST_RELAY_URL as OLD, said } from "../../../test/support/team.ts";
import { fail } from "../src/index.ts";

const NEW = "https://new.test";
const titles = async ({ client }) => (await client.tasks.list()).tasks.map(({ title }) => title);
const relayOf = async ({ session }) => (await session.project()).relay.url;
const fileOf = async ({ client }) => String(Buffer.from(await (await client.tasks.attachments.get("1", "f")).bytes()));

async function team() {
  const made = await hostedTeam({ ann: "owner", bob: "member" });
  made.hosts[NEW] = await testHost();
  await made.ann.client.tasks.create({ title: "First" });
  await made.ann.client.tasks.activity.add("1", { attach: { name: "f", data: "content" } });
  await made.bob.client.sync();
  return made;
}

test("members follow an owner's move with their queued writes, and the files come along", async () => {
  const { ann, bob, host } = await team();
  host.up = false;
  await bob.client.tasks.create({ title: "Queued" });
  host.up = true;

  expect(await ann.client.relay.use(NEW)).toMatchObject({ projects: ["default"], unannounced: [] });
  await bob.client.tasks.create({ title: "After" });

  host.up = false;
  expect(await relayOf(bob)).toBe(NEW);
  expect(await titles(ann)).toEqual(["First", "Queued", "After"]);
  expect(await fileOf(bob)).toBe("content");
  await bob.client.verify();
});

test("a write that races the move at any step ends up on the new relay", async () => {
  const { ann, bob, host, before } = await team();
  const written = ["First"];
  before.ann = async (method) => {
    if (method === "push" && written.length % 3 === 0) return;
    written.push((await bob.client.tasks.create({ title: `During ${written.length}` })).title);
  };

  await ann.client.relay.use(NEW);

  before.ann = undefined;
  host.up = false;
  expect(await titles(ann)).toEqual(written);
});

test("a push that was sealed before the move is refused by the old relay and lands on the new", async () => {
  const { ann, bob, host, before } = await team();
  before.bob = async (method) => {
    if (method !== "push") return;
    before.bob = undefined;
    await ann.client.relay.use(NEW);
  };

  expect((await bob.client.tasks.create({ title: "Late" })).pending).toBe(false);

  host.up = false;
  expect(await titles(ann)).toEqual(["First", "Late"]);
});

test("wherever the mover is cut off, the team keeps working and ends on one relay", async () => {
  for (let calls = 0, cut = true; cut; calls++) {
    const { ann, bob, before, host } = await team();
    let left = calls;
    before.ann = () => left-- <= 0 && fail("RELAY_UNREACHABLE", "Cut.");
    cut = await ann.client.relay.use(NEW).then(
      () => false,
      () => true,
    );
    before.ann = undefined;

    expect((await bob.client.tasks.create({ title: "Meanwhile" })).pending).toBe(false);
    await ann.client.relay.use(NEW);
    await bob.client.sync();

    host.up = false;
    expect([await relayOf(bob), await titles(ann), await fileOf(bob)]).toEqual([
      NEW,
      ["First", "Meanwhile"],
      "content",
    ]);
  }
}, 60_000);

test("a member who cannot reach the new relay queues, and gives its address by hand", async () => {
  const { ann, bob, hosts, before } = await team();
  await ann.client.relay.use(NEW);
  before.bob = (_method, url) => url === NEW && fail("RELAY_UNREACHABLE", "No such name here.");

  expect((await bob.client.tasks.create({ title: "Queued" })).pending).toBe(true);
  expect(bob.notices.at(-1)).toMatchObject({
    message: expect.stringContaining("has moved"),
    next: { operation: "relay.use" },
  });

  hosts["https://alias.test"] = hosts[NEW];
  await bob.client.relay.use("https://alias.test");
  expect(await titles(ann)).toEqual(["First", "Queued"]);
});

test("with the old relay gone, one command moves each device, and a repair fetches the files later", async () => {
  const { ann, bob, host } = await team();
  await bob.client.tasks.create({ title: "Only Bob has this" });
  host.up = false;

  expect((await ann.client.relay.use(NEW)).unannounced).toEqual(["default"]);
  await bob.client.relay.use(NEW);

  expect(await titles(ann)).toEqual(["First", "Only Bob has this"]);
  await expect(fileOf(ann)).rejects.toMatchObject({ code: "NOT_FOUND" });
  host.up = true;
  expect((await ann.client.sync({ repair: true })).projects[0].repair.missing_files).toEqual([]);
  expect(await fileOf(bob)).toBe("content");
});

test("a device that missed two moves follows both, also back to where it began", async () => {
  const { ann, bob, hosts } = await team();
  hosts["https://third.test"] = await testHost();
  await ann.client.relay.use(NEW);
  await ann.client.relay.use("https://third.test");
  await bob.client.sync();
  expect(await relayOf(bob)).toBe("https://third.test");

  await ann.client.relay.use(OLD);
  await bob.client.tasks.create({ title: "Home" });
  expect([await relayOf(bob), await titles(ann)]).toEqual([OLD, ["First", "Home"]]);
});

test("a member cannot move the team, and a watcher follows a move", async () => {
  const { ann, bob } = await team();
  await expect(bob.client.relay.use(NEW, { project: "default" })).rejects.toMatchObject({ code: "FORBIDDEN" });
  const events = bob.client.watch();
  await events.ready;
  const next = events[Symbol.asyncIterator]().next();

  await ann.client.relay.use(NEW);
  await ann.client.tasks.create({ title: "There" });

  expect((await next).value.task.title).toBe("There");
  await bob.client.close();
});

test("the account's other devices follow too, and put new projects on the new relay", async () => {
  const { ann, host, pair } = await team();
  const laptop = await pair(ann, "laptop");

  await ann.client.relay.use(NEW);
  await laptop.client.sync();

  host.up = false;
  await laptop.client.projects.create("second");
  await laptop.client.tasks.create({ title: "There", project: "second" });
  expect((await ann.client.tasks.list({ project: "second" })).tasks).toHaveLength(1);
});

test("a file that is attached at any step of the move ends up on the new relay", async () => {
  const { ann, bob, host, before } = await team();
  const names = [];
  before.ann = async (method) => {
    if (names.length > 12 || method === "putBlob") return;
    const name = `file-${names.length}`;
    names.push(name);
    await bob.client.tasks.activity.add("1", { attach: { name, data: name } });
  };

  await ann.client.relay.use(NEW);

  before.ann = undefined;
  host.up = false;
  for (const name of names)
    expect(String(Buffer.from(await (await ann.client.tasks.attachments.get("1", name)).bytes()))).toBe(name);
});

test("a move admits whoever has answered an invitation, and ends the others, which both sides are told", async () => {
  const { ann, host, newDevice } = await team();
  const [cam, dee] = [await newDevice("cam"), await newDevice("dee")];
  const [answered, open] = [await ann.client.projects.invite(), await ann.client.projects.invite()];
  await cam.client.projects.join(answered.code);

  await ann.client.relay.use(NEW);

  expect(said(ann)).toMatch(new RegExp(`${open.invite_id}.*make a new one`));
  await expect(dee.client.projects.join(open.code)).rejects.toThrow("Ask for a new one");
  await cam.client.sync();
  host.up = false;
  expect([await titles(cam), await relayOf(cam)]).toEqual([["First"], NEW]);
});

test("an owner who has not heard of another's move admits nobody who could not follow", async () => {
  const { ann, bob, newDevice } = await team();
  await ann.client.projects.role("bob", "owner");
  const cam = await newDevice("cam");
  await cam.client.projects.join((await bob.client.projects.invite()).code);
  await ann.client.relay.use(NEW);

  expect((await bob.client.projects.members()).members).toHaveLength(2);
  expect(said(bob)).toContain("make a new one");
});
