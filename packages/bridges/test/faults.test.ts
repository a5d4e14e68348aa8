import { readdirSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { buildSchema } from "graphql";
import { describe, expect, test } from "vitest";
import { addBridge, bridged, SERVICES, said, started, team } from "./bridged.ts";
import { FakeLinear } from "./services/linear.ts";
import { LINEAR_SCHEMA } from "./services/linear-schema.ts";
import { FakeNotion } from "./services/notion.ts";

const OUTAGE = { status: 503, body: "Service Unavailable" };
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

describe.each(SERVICES)("%s", (_, Remote) => {
  test("a first sync takes full pages, and later ones cost what changed", async () => {
    const { remote, sync, all, comments } = await bridged(new Remote());
    const cards = times(230, (index) => remote.add({ title: `Card ${index}`, status: index % 20 ? "Done" : "Todo" }));
    times(260, (index) => remote.say(cards[0], `Comment ${index}`));
    remote.pass(10);
    remote.calls.length = 0;
    await sync();
    expect(
      remote.calls.filter(({ url, raw }) => /query$/.test(url.pathname) || raw.includes("query Issues")),
    ).toHaveLength(3);
    expect(await all()).toHaveLength(12);
    expect(await comments("ENG-1")).toHaveLength(260);
    for (const changed of [[], [cards[20]]]) {
      for (const card of changed) remote.edit(card, { title: "Changed" });
      remote.calls.length = 0;
      expect((await sync()).pulled.updated).toBe(changed.length);
      expect(remote.calls).toHaveLength(1 + 2 * changed.length);
    }
  });

  test("it waits as long as Retry-After says, and asks nothing during a long pause", async () => {
    const { remote, sync, clock } = await bridged(new Remote());
    remote.add({ title: "One" });
    const replies = [remote.rateLimited(1), OUTAGE];
    remote.intercept = () => replies.shift();
    remote.calls.length = 0;
    expect((await sync()).pulled.created).toBe(1);
    expect(remote.calls[1].at - remote.calls[0].at).toBeGreaterThanOrEqual(1000);

    replies.push(remote.rateLimited(600));
    remote.calls.length = 0;
    for (const _ of [1, 2]) expect((await sync()).error.code).toBe("RATE_LIMITED");
    expect(remote.calls).toHaveLength(1);
    clock.ahead += 601_000;
    expect((await sync()).error).toBeNull();
  });

  test("no pause or sweep that was timed by a clock a year ahead outlasts its correction", async () => {
    const { remote, sync, clock, tasks } = await bridged(new Remote());
    const card = remote.add({ title: "One" });
    clock.ahead = 365 * 86_400_000;
    await sync();
    remote.intercept = () => remote.rateLimited(600);
    expect((await sync()).error.code).toBe("RATE_LIMITED");
    remote.intercept = () => undefined;
    remote.pass(3600);
    remote.cards.delete(card.id);
    clock.ahead = 0;
    expect((await sync()).error).toBeNull();
    expect((await tasks.show("ENG-1")).status).toBe("cancelled");
  });

  test("a revoked token or lost access fails the bridge, cancels nothing and loses nothing", async () => {
    const { remote, sync, tasks, client, clock } = await bridged(new Remote());
    const card = remote.add({ title: "One" });
    await sync();
    await tasks.activity.add("ENG-1", { message: "Meanwhile" });
    clock.ahead += 3_600_000;
    remote.shared = false;
    expect((await sync()).error.code).toBe("UNAUTHORIZED");
    remote.shared = true;
    remote.token += "-new";
    expect((await sync()).error.message).toContain("refuses the token");
    expect((await client.bridges.list()).bridges[0].health).toBe("failing");

    await client.bridges.configure("eng", { token: `${remote.token}\r\n` });
    expect((await sync()).error).toBeNull();
    expect([said(card), (await tasks.show("ENG-1")).status]).toEqual([["Meanwhile"], "todo"]);
  });

  test("one refused card or task holds up no other, and is tried again", async () => {
    const { remote, sync, tasks, all, client } = await bridged(new Remote());
    const [refused, huge, fine] = times(3, (index) => remote.add({ title: `Card ${index}` }));
    huge.description = "x".repeat(2 ** 20 + 1);
    expect((await sync()).problems).toEqual([{ card: "ENG-2", message: expect.stringContaining("1 MiB") }]);
    remote.edit(huge, { description: "Short" });
    remote.intercept = ({ writes, raw }) =>
      writes && raw.includes("Unwelcome") ? remote.refusal("Not this") : undefined;
    await tasks.edit("ENG-1", { title: "Unwelcome", status: "in_progress" });
    await tasks.edit("ENG-3", { title: "Welcome" });
    expect((await sync()).problems).toEqual([{ card: "ENG-1", message: expect.stringContaining("Not this") }]);
    expect([refused.status, fine.title, (await all()).length]).toEqual(["In Progress", "Welcome", 3]);
    expect((await client.bridges.list()).bridges[0].health).toBe("troubled");
    remote.intercept = undefined;
    expect((await sync()).problems).toEqual([]);
    expect(refused.title).toBe("Unwelcome");
  });

  test("a write whose answer is lost is not made twice", async () => {
    const { remote, sync, tasks, client, all } = await bridged(new Remote());
    await client.bridges.publish((await tasks.create({ title: "One" })).task_id);
    await tasks.activity.add("1", { message: "Once" });
    const lost = new Set();
    remote.intercept = async ({ writes, raw }, carryOut) => {
      if (writes && lost.size < lost.add(raw).size) return carryOut().then(() => OUTAGE);
    };
    for (const _ of [1, 2]) expect((await sync()).problems).toHaveLength(1);
    expect((await sync()).problems).toEqual([]);
    expect([...remote.cards.values()].map(said)).toEqual([["Once"]]);
    expect(await all()).toHaveLength(1);
  });

  test("two computers at once double no task, card or comment", async () => {
    const remote = await started(new Remote());
    const computers = await team({ a: "owner", b: "member" });
    const [a, b] = computers;
    for (const { client } of computers) await addBridge(client, remote);
    const cards = times(4, (index) => remote.add({ title: `Card ${index}` }));
    const both = async () => {
      for (const { error } of await Promise.all(computers.map(({ sync }) => sync()))) expect(error).toBeNull();
    };
    await both();
    await a.client.bridges.publish((await a.tasks.create({ title: "Published" })).task_id);
    for (const round of [1, 2, 3]) {
      for (const card of cards) {
        remote.say(card, `In ${round}`);
        await b.tasks.activity.add(`ENG-${card.number}`, { message: `Out ${round}` });
      }
      await both();
    }
    await both();
    expect([remote.cards.size, (await b.all()).length]).toEqual([5, 5]);
    const expected = ["In 1", "In 2", "In 3", "Out 1", "Out 2", "Out 3"];
    for (const card of cards) {
      expect(said(card).sort()).toEqual(expected);
      expect((await a.comments(`ENG-${card.number}`)).sort()).toEqual(expected);
    }
  });

  test("a slow computer's old reading does not undo a newer one", async () => {
    const remote = await started(new Remote());
    const [slow, quick] = await team({ a: "owner", b: "member" });
    for (const { client } of [slow, quick]) await addBridge(client, remote);
    const card = remote.add({ title: "First" });
    await slow.sync();
    remote.intercept = async (_, carryOut) => {
      remote.intercept = undefined;
      const old = await carryOut();
      remote.edit(card, { title: "Second" });
      await quick.sync();
      return old;
    };
    await slow.sync();
    expect(await slow.tasks.show("ENG-1")).toMatchObject({ title: "Second", version: 2 });
  });
});

test("a Notion bridge keeps to three requests a second by default", async () => {
  const remote = await started(new FakeNotion());
  const [{ client }] = await team({ a: "owner" });
  await addBridge(client, remote, { rate: undefined });
  await client.bridges.sync();
  const begun = performance.now();
  for (const _ of [1, 2, 3]) await client.bridges.sync();
  expect(performance.now() - begun).toBeGreaterThan(900);
});

test("each bridge has its own project, and one that fails holds up no other", async () => {
  const { remote: linear, client } = await bridged(new FakeLinear());
  const notion = await started(new FakeNotion());
  for (const project of ["ops", "docs"]) await client.projects.create(project);
  await addBridge(client, linear, { source: "OPS", project: "ops" });
  await addBridge(client, notion, { name: "docs", project: "docs" });
  linear.add({ title: "For eng" });
  linear.add({ title: "For ops", source: linear.sources.OPS });
  notion.token = "revoked";
  const { ok, bridges } = await client.bridges.sync();
  expect([ok, ...bridges.map(({ error }) => error?.code)]).toEqual([false, undefined, undefined, "UNAUTHORIZED"]);
  expect((await client.tasks.list({ project: "ops" })).tasks).toMatchObject([{ title: "For ops" }]);
  expect((await client.tasks.list({ project: "default" })).tasks).toMatchObject([{ title: "For eng" }]);
});

test("a Notion database past the limit of one query is read whole", async () => {
  const { remote, sync, all } = await bridged(new FakeNotion());
  remote.mostResults = 4;
  times(9, (index) => remote.pass(1) ?? remote.add({ title: `Card ${index}` }));
  await sync();
  expect((await all()).map(({ title }) => title)).toEqual(times(9, (index) => `Card ${index}`));
});

test("the loopback Linear has no field or argument that Linear's own schema lacks", () => {
  const folder = dirname(createRequire(import.meta.url).resolve("@linear/sdk"));
  const file = readdirSync(folder).find((name) => /^index-.*\.d\.mts$/.test(name));
  const shipped = new Map();
  for (const [, name, body] of readFileSync(join(folder, file), "utf8").matchAll(
    /^type (\w+)(?:\$1)? = [^\n]*\{\n(.*?)^\};/gms,
  ))
    shipped.set(name, body);
  const wanted = Object.values(buildSchema(LINEAR_SCHEMA).getTypeMap())
    .filter((type) => type.getFields && !type.name.startsWith("__"))
    .flatMap((type) =>
      Object.values(type.getFields()).flatMap(({ name, args = [] }) => [
        [type.name, name],
        ...args.map((argument) => [`${type.name}${name[0].toUpperCase()}${name.slice(1)}Args`, argument.name]),
      ]),
    );
  expect(wanted.length).toBeGreaterThan(100);
  expect(wanted.filter(([type, field]) => !new RegExp(`^  ${field}\\??:`, "m").test(shipped.get(type)))).toEqual([]);
});
