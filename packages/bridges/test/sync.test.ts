import { describe, expect, test } from "vitest";
import { addBridge, bridged, SERVICES, said, started, team } from "./bridged.ts";
import { FakeLinear } from "./services/linear.ts";
import { FakeNotion } from "./services/notion.ts";
import { saved } from "./support.ts";

const NOTHING = { created: 0, updated: 0, comments: 0 };

describe.each(SERVICES)("%s", (_, Remote) => {
  test("a card in Todo becomes a task that its identifier names, and no other card does", async () => {
    const { remote, sync, tasks, all, client } = await bridged(new Remote());
    const fields = { title: "007", description: "$(x) 修复", priority: "High", due: "2027-03-14", labels: ["bug"] };
    remote.say(remote.add(fields), "Since Monday");
    const later = remote.add({ title: "Later", status: "Backlog" });
    remote.say(later, "Said before");
    remote.add({ title: "Finished", status: "Done" });
    remote.add({ title: "Another team's", source: remote.sources.OPS });

    expect((await sync({ dryRun: true })).pulled).toEqual({ created: 1, updated: 0, comments: 1 });
    expect(await all()).toEqual([]);
    expect((await sync()).pulled).toEqual({ created: 1, updated: 0, comments: 1 });
    expect(await tasks.show("eng-1")).toMatchObject({
      title: "007",
      description: "$(x) 修复",
      priority_level: "high",
      due_date: "2027-03-14",
      labels: ["bug"],
      status: "todo",
      auto_claim: true,
    });
    expect((await tasks.activity.list("ENG-1")).entries[1]).toMatchObject({
      message: "Since Monday",
      imported: { author: "Planner" },
    });

    remote.pass(10);
    await sync();
    remote.edit(later, { status: "Todo" });
    expect((await sync()).pulled).toEqual({ created: 1, updated: 0, comments: 1 });
    expect((await all()).map(({ title }) => title)).toEqual(["007", "Later"]);
    expect((await client.bridges.status()).bridges).toMatchObject([{ name: "eng", health: "ok", running: false }]);
  });

  test("a second sync writes nothing on either side, even once the bridge has forgotten all that it knew", async () => {
    const { remote, sync, tasks, head, client } = await bridged(new Remote());
    remote.say(remote.add({ title: "One", description: "- a" }), "In");
    await sync();
    await tasks.edit("ENG-1", { description: "- a\n- __b__\n", status: "in_progress" });
    await tasks.activity.add("ENG-1", { message: "Out" });
    await sync();
    const seq = await head();
    for (const forget of [false, true]) {
      if (forget) await client.bridges.remove("eng").then(() => addBridge(client, remote));
      remote.calls.length = 0;
      expect(await sync()).toMatchObject({ pulled: NOTHING, pushed: NOTHING, error: null });
      expect([remote.writes, await head()]).toEqual([[], seq]);
    }
  });

  test("edits to different fields, and to different lines, both stay", async () => {
    const { remote, sync, tasks } = await bridged(new Remote());
    const card = remote.add({ title: "One", description: "a\n\nb\n\nc", labels: ["bug", "old"] });
    await sync();
    remote.edit(card, { description: "a there\n\nb\n\nc", labels: ["bug", "new"] });
    await tasks.edit("ENG-1", { priority: "urgent", due: "2027-05-01", addLabels: "mine" });
    await sync();
    expect(card).toMatchObject({ description: "a there\n\nb\n\nc", priority: "Urgent", due: "2027-05-01" });
    expect(await tasks.show("ENG-1")).toMatchObject({
      description: card.description,
      priority: 4,
      labels: ["bug", "mine", "new"],
    });

    remote.edit(card, { description: "a again\n\nb\n\nc", title: "Theirs" });
    await tasks.edit("ENG-1", { description: "a there\n\nb\n\nc here", title: "Ours", due: "none" });
    await sync();
    const merged = { description: "a again\n\nb\n\nc here", title: "Theirs" };
    expect(card).toMatchObject({ ...merged, due: null });
    expect(await tasks.show("ENG-1")).toMatchObject(merged);
    expect(JSON.stringify(await tasks.history("ENG-1"))).toContain("Ours");
  });

  test("ten rounds leave a description as it was, though the service reformats it", async () => {
    const { remote, sync, tasks } = await bridged(new Remote());
    const card = remote.add({ title: "One" });
    await sync();
    const description = "- __one__\n- see https://example.com/a\n\n";
    await tasks.edit("ENG-1", { description });
    for (let round = 0; round < 10; round++) {
      await tasks.edit("ENG-1", { priority: round % 5 });
      await sync();
      remote.edit(card, { title: `Round ${round}` });
      await sync();
    }
    expect(card.description).toBe("* **one**\n* see [https://example.com/a](https://example.com/a)");
    expect(await tasks.show("ENG-1")).toMatchObject({ description, title: "Round 9" });
  });

  test("comments cross once and never come back, and a quotation of one is somebody's own", async () => {
    const { remote, sync, tasks, comments } = await bridged(new Remote());
    const card = remote.add({ title: "One" });
    await sync();
    await tasks.start("ENG-1");
    for (const message of ["Same", "Same"]) await tasks.activity.add("ENG-1", { message });
    await sync();
    remote.pass(10);
    await sync();
    remote.say(card, `Yes to this:\n> ${card.comments[0].text}`);
    await sync();
    await sync();
    expect(said(card)).toEqual(["Same", "Same", "Yes to this:"]);
    expect(card.comments[0].text).toContain("— Owner");
    expect(await comments("ENG-1")).toEqual(["Same", "Same", card.comments[2].text]);
    remote.say(card, "Fixed upstream (ref 1a2b3c4d)");
    await sync();
    expect(await comments("ENG-1")).toContain("Fixed upstream (ref 1a2b3c4d)");
  });

  test("an edit follows its comment to the card, and no edit of one that stayed here does", async () => {
    const { remote, sync, tasks, client, comments } = await bridged(new Remote());
    await tasks.create({ title: "Ours" });
    const say = async (message) => (await tasks.activity.add("1", { message })).entry_id;
    const edit = (entry, message) => tasks.activity.edit("1", entry, { message });
    const secret = await say("Private");
    await client.bridges.publish("1");
    const open = await say("Tpyo");
    await edit(open, "Typo");
    await sync();
    await edit(open, "Fixed");
    await edit(secret, "Still private");
    await sync();
    expect((await sync()).pushed).toEqual(NOTHING);
    const texts = [...remote.cards.values()].flatMap((card) => card.comments.map(({ text }) => text.split(/\s+— /)[0]));
    expect(texts).toEqual(["Typo", expect.stringMatching(/^Edited, and now reads:\s+Fixed$/)]);
    expect(await comments("1")).toEqual(["Still private", "Fixed"]);
  });

  test("only published tasks leave, without their earlier comments", async () => {
    const { remote, sync, tasks, client, all } = await bridged(new Remote());
    await tasks.create({ title: "Secret plan" });
    await tasks.create({ title: "Shared", description: "Details", priority: "low" });
    await tasks.activity.add("2", { message: "Secret remark" });
    await client.bridges.publish("2");
    await tasks.activity.add("2", { message: "Open remark" });
    const before = remote.writes.length;
    expect((await sync({ dryRun: true })).pushed).toEqual({ created: 1, updated: 0, comments: 1 });
    expect(remote.writes).toHaveLength(before);
    await sync();
    await sync();
    const [card, other] = remote.cards.values();
    expect([card, other]).toMatchObject([
      { title: "Shared", description: "Details", priority: "Low", status: "Todo" },
      undefined,
    ]);
    expect(said(card)).toEqual(["Open remark"]);
    expect(remote.calls.filter(({ raw }) => raw.includes("Secret"))).toEqual([]);
    remote.edit(card, { title: "Renamed" });
    await sync();
    expect(await tasks.show("ENG-1")).toMatchObject({ short_id: "TASK-2", title: "Renamed" });
    expect(await all()).toHaveLength(2);
  });

  test("an archived or deleted card cancels its task, and a deleted task stays deleted", async () => {
    const { remote, sync, tasks, all, clock, client } = await bridged(new Remote());
    const [archived, deleted, moved, dropped] = ["a", "b", "c", "d"].map((title) => remote.add({ title }));
    await sync();
    remote.pass(10);
    await sync();
    remote.archive(archived);
    remote.cards.delete(deleted.id);
    moved.source = remote.sources.OPS;
    await tasks.delete("ENG-4", { confirm: true });
    remote.edit(dropped, { title: "Still in Todo" });
    clock.ahead += 3_600_000;
    remote.calls.length = 0;
    await sync();
    await tasks.activity.add("ENG-3", { message: "Not for that team" });
    await sync();
    expect((await all()).map(({ status }) => status)).toEqual(["cancelled", "cancelled", "cancelled"]);
    expect(remote.writes).toEqual([]);
    await expect(client.bridges.publish("ENG-2")).rejects.toThrow("Restore it, or publish a new task");

    archived.archivedAt = null;
    remote.edit(archived, {});
    await sync();
    expect((await tasks.show("ENG-1")).status).toBe("todo");
  });

  test("a task in the trash leaves its card alone, and catches up with it when it comes back", async () => {
    const { remote, sync, tasks, all } = await bridged(new Remote());
    const card = remote.add({ title: "One" });
    await sync();
    remote.calls.length = 0;
    await tasks.delete("ENG-1");
    remote.edit(card, { title: "Renamed meanwhile" });
    for (const seconds of [600, 600]) {
      remote.pass(seconds);
      await sync();
    }
    expect([await all(), remote.writes]).toEqual([[], []]);

    await tasks.undelete("ENG-1");
    await sync();
    await sync();
    expect(await all()).toMatchObject([{ title: "Renamed meanwhile" }]);
  });

  test("a failure shows on the card, and Backlog then Todo makes it ready again", async () => {
    const { remote, sync, tasks } = await bridged(new Remote());
    const card = remote.add({ title: "One" });
    await sync();
    await tasks.claim("ENG-1");
    await tasks.edit("ENG-1", { status: "failed" });
    await sync();
    expect(card).toMatchObject({ status: "In Progress", step: expect.stringMatching(/Failed$/) });
    for (const status of ["Backlog", "Todo"]) {
      remote.edit(card, { status });
      await sync();
      expect((await tasks.show("ENG-1")).status).toBe(status.toLowerCase());
    }
    expect(card.step).toBeNull();
    expect((await tasks.ready()).tasks).toMatchObject([{ auto_claim: true }]);
  });

  test("Done approves only with leave, and only work that the card showed in review", async () => {
    const { remote, sync, tasks, client } = await bridged(new Remote());
    const card = remote.add({ title: "One" });
    const move = async (status) => {
      remote.edit(card, { status });
      await sync();
      return (await tasks.show("ENG-1")).status;
    };
    await sync();
    await tasks.claim("ENG-1");
    await tasks.submit("ENG-1");
    await sync();
    expect(card.status).toBe("In Review");
    expect(await move("In Progress")).toBe("awaiting_approval");
    expect(await move("Done")).toBe("awaiting_approval");
    await sync();
    expect(said(card)).toEqual([expect.stringContaining("approve TASK-1 in OpenMates")]);

    await client.bridges.configure("eng", { approve: true });
    expect(await move("Done")).toBe("awaiting_approval");
    await move("In Review");
    await tasks.reject("ENG-1", { message: "Again" });
    await tasks.submit("ENG-1");
    expect(await move("Done")).toBe("awaiting_approval");
    expect(card.status).toBe("In Review");
    expect(await move("Done")).toBe("done");
  });

  test("adding checks the token, the source, the statuses and the role", async () => {
    const remote = await started(new Remote());
    const [owner, member, viewer] = await team({ a: "owner", b: "member", c: "viewer" });
    const refusal = (options, { client } = owner) => addBridge(client, remote, options).catch(({ code }) => code);
    expect(await refusal({ token: "wrong" })).toBe("UNAUTHORIZED");
    expect(await refusal({ source: "XYZ" })).toBe("NOT_FOUND");
    expect(await refusal({ map: "todo=Nowhere" })).toBe("NOT_FOUND");
    expect(await refusal({ map: "backlog=Todo" })).toBe("USAGE");
    expect(await refusal({ approve: true }, member)).toBe("FORBIDDEN");
    expect(await refusal({}, viewer)).toBe("FORBIDDEN");
    const { bridge, notes } = await addBridge(owner.client, remote, { dryRun: true });
    expect(bridge.statuses).toEqual({
      backlog: "Backlog",
      todo: "Todo",
      in_progress: "In Progress",
      awaiting_approval: "In Review",
      done: "Done",
      cancelled: "Canceled",
    });
    expect(notes[0]).toContain("unencrypted");
    expect([remote.writes, (await owner.client.bridges.list()).bridges]).toEqual([[], []]);

    await addBridge(owner.client, remote, { map: "todo=backlog" });
    expect(await refusal({ name: "again" })).toBe("ALREADY_EXISTS");
    for (const status of ["Todo", "Backlog"]) remote.add({ title: status, status });
    await owner.sync();
    expect(await owner.all()).toMatchObject([{ title: "Backlog", status: "todo" }]);
  });
});

test("a 5,000-character description reaches a Notion property whole, and comes back unchanged", async () => {
  const { remote, sync, tasks } = await bridged(new FakeNotion().withDescriptionProperty());
  const card = remote.add({ title: "One" });
  await sync();
  const description = `${"a".repeat(1999)}🚀${"b\n".repeat(1500)}`;
  await tasks.edit("ENG-1", { description });
  await sync();
  expect(card.description).toBe(description);
  remote.edit(card, { description: `${description}!` });
  await sync();
  expect((await tasks.show("ENG-1")).description).toBe(`${description}!`);
});

test("a Notion page with a file in it is neither read as changed nor overwritten", async () => {
  const { remote, sync, tasks } = await bridged(new FakeNotion());
  const description = "![](https://files.example/shot.png)";
  const card = remote.add({ title: "One", description });
  await sync();
  expect((await sync()).pulled).toEqual(NOTHING);
  await tasks.edit("ENG-1", { description: "Replaced", status: "in_progress" });
  expect((await sync()).problems).toEqual([{ card: "ENG-1", message: expect.stringContaining("destroy") }]);
  expect(card).toMatchObject({ description, status: "In Progress" });
});

test("a copy of a published Notion page is a card of its own", async () => {
  const { remote, sync, tasks, client, all } = await bridged(new FakeNotion());
  await client.bridges.publish((await tasks.create({ title: "First" })).task_id);
  await sync();
  remote.add({ title: "Copy", mark: [...remote.cards.values()][0].mark });
  await sync();
  expect((await all()).map(({ title }) => title)).toEqual(["First", "Copy"]);
});

test("an issue that was imported earlier is joined to its task", async () => {
  const { remote, sync, tasks, all } = await bridged(new FakeLinear());
  await tasks.import(saved("linear.csv", "ID,Title,Status\nENG-1,One,Todo\n"), { from: "linear" });
  const card = remote.add({ title: "One", description: "Newer" });
  await sync();
  remote.edit(card, { title: "Renamed" });
  await sync();
  expect(await all()).toMatchObject([{ title: "Renamed", description: "Newer" }]);
});
