// What a write must leave alone, and what its refusal must not stop.
import { describe, expect, test } from "vitest";
import { dueOf, withDue } from "../src/notion/dates.ts";
import { addBridge, bridged, SERVICES, said, started, team } from "./bridged.ts";
import { FakeLinear } from "./services/linear.ts";
import { FakeNotion } from "./services/notion.ts";

const problem = (card, words) => ({ card, message: expect.stringContaining(words) });

describe.each(SERVICES)("%s", (_, Remote) => {
  test("an edit or a move that is made while the bridge writes is kept", async () => {
    const { remote, sync, tasks } = await bridged(new Remote());
    const card = remote.add({ title: "One", description: "a\n\nb\n\nc" });
    await sync();
    const atFirstWrite = (edit) => {
      remote.intercept = ({ writes }) => {
        if (!writes) return;
        remote.intercept = undefined;
        remote.edit(card, edit);
      };
    };
    await tasks.edit("ENG-1", { title: "Two", description: "a\n\nb\n\nc here" });
    atFirstWrite({ description: "a there\n\nb\n\nc" });
    for (const _ of [1, 2]) expect((await sync()).problems).toEqual([]);
    expect(card).toMatchObject({ title: "Two", description: "a there\n\nb\n\nc here" });

    await tasks.edit("ENG-1", { title: "Three", status: "in_progress" });
    atFirstWrite({ status: "Backlog" });
    for (const _ of [1, 2]) await sync();
    expect([card.status, (await tasks.show("ENG-1")).status]).toEqual(["Backlog", "backlog"]);
  });

  test("a bridge rests while its project is archived", async () => {
    const { remote, client } = await bridged(new Remote());
    await client.projects.create("old");
    await addBridge(client, remote, { source: "OPS", project: "old" });
    remote.add({ title: "Later", source: remote.sources.OPS });
    await client.projects.archive("old");
    remote.calls.length = 0;
    expect((await client.bridges.sync()).bridges).toMatchObject([{ name: "eng" }]);
    const stop = new AbortController();
    const serving = client.bridges.start({}, { signal: stop.signal });
    const states = async () => (await client.bridges.list()).bridges.map(({ health, running }) => [health, running]);
    try {
      await expect.poll(states, { timeout: 20_000 }).toEqual([
        ["ok", true],
        ["resting", false],
      ]);
      expect(JSON.stringify(remote.calls)).not.toContain(remote.sources.OPS);
      await client.projects.unarchive("old");
      await expect
        .poll(async () => (await client.tasks.list({ project: "old" })).tasks, { timeout: 20_000 })
        .toHaveLength(1);
    } finally {
      stop.abort();
      await serving;
    }
  });
});

describe("Notion", () => {
  test("a body is replaced only if its Markdown holds all of it", async () => {
    const { remote, sync, tasks } = await bridged(new FakeNotion());
    const url = `url="${remote.url}/block"`;
    const kept = [
      `Intro\n<unknown ${url} alt="bookmark"/>`,
      `\`\`\`md\n\`\`\`\n\`\`\`\n<unknown ${url} alt="embed"/>`,
      `<callout>\n\t<unknown ${url} alt="link_preview"/>\n</callout>`,
      `<synced_block ${url}>\n\tShared\n</synced_block>`,
      `<page ${url}>Child</page>`,
      `<meeting-notes>\n\tMonday\n</meeting-notes>`,
      `<embed src="${remote.url}"></embed>`,
    ];
    const plain = "Use `<div>` or \\<p\\>.<br>\n```html\n<section>\n```\n<callout>\n\tNote\n</callout>";
    const cards = [...kept, plain].map((description) => remote.add({ title: "One", description }));
    await sync();
    for (const { number } of cards)
      await tasks.edit(`ENG-${number}`, { title: "Two", description: '<page url="other">\n`<page>`' });
    const { problems } = await sync();
    expect(problems).toHaveLength(kept.length);
    for (const { message } of problems) expect(message).toContain("destroy");
    expect(cards.map(({ description }) => description)).toEqual([...kept, '\\<page url="other">\n`<page>`']);

    await tasks.edit("ENG-1", { title: "Three" });
    await sync();
    expect([cards[0].title, (await tasks.show("ENG-1")).title]).toEqual(["Three", "Three"]);
  });

  test("a property keeps its range, mentions and formatting", async () => {
    const { remote, sync, tasks } = await bridged(new FakeNotion().withDescriptionProperty());
    const dates = { start: "2027-03-01", due: "2027-03-14" };
    const card = remote.add({ title: "Ask {{@Planner}}", description: "Do not, {{*not}} ever", ...dates });
    const preview = remote.add({ title: `See {{>${remote.url}}}` });
    await sync();
    await tasks.edit("ENG-1", { title: "Ask @Planner today", description: "So: Do not, not now", due: "2027-03-20" });
    await tasks.edit("ENG-2", { title: `Read ${remote.url}`, priority: "high" });
    expect((await sync()).problems).toEqual([problem("ENG-2", "link preview")]);
    expect(preview).toMatchObject({ title: `See {{>${remote.url}}}`, priority: "High" });
    const range = { start: "2027-03-01", due: "2027-03-20" };
    expect(card).toMatchObject({ title: "Ask {{@Planner}} today", description: "So: Do not, {{*not}} now", ...range });
    for (const due of ["2027-02-01", "none"]) {
      await tasks.edit("ENG-1", { due });
      expect((await sync()).problems).toContainEqual(problem("ENG-1", "a range from 2027-03-01"));
      expect(card).toMatchObject(range);
    }
  });

  test("a range of times keeps its zone and its hour", () => {
    const zoned = { start: "2027-03-01T09:00:00.000", end: "2027-03-02T17:00:00.000", time_zone: "Asia/Tokyo" };
    const eight = Date.UTC(2027, 2, 2, 8) / 1000;
    expect(dueOf(zoned)).toBe(eight);
    expect(withDue(zoned, "2027-04-05")).toEqual({ ...zoned, end: "2027-04-05T17:00:00.000" });
    expect(withDue(zoned, eight + 3600)).toEqual({ ...zoned, end: "2027-03-02T18:00:00.000" });
    const offset = { start: "2027-03-01T09:00:00.000+09:00", end: "2027-03-02T17:00:00.000+09:00", time_zone: null };
    expect(withDue(offset, "2027-04-05")).toMatchObject({
      start: "2027-03-01T00:00:00.000Z",
      end: "2027-04-05T08:00:00.000Z",
    });
  });

  test("a database's own property is not taken over", async () => {
    const remote = await started(new FakeNotion());
    remote.properties["Current Status"] = { id: "own", type: "rich_text" };
    const [{ client }] = await team({ a: "owner" });
    await expect(addBridge(client, remote)).rejects.toThrow("would overwrite");
  });

  test("a full workspace or a missing capability stops only what needs it", async () => {
    const { remote, sync, tasks, client } = await bridged(new FakeNotion());
    const [written, discussed] = ["One", "Two"].map((title) => remote.add({ title }));
    await sync();
    Object.assign(remote, { isFull: true, lacks: ["insert comments"] });
    await tasks.edit("ENG-1", { description: "More", status: "in_progress" });
    await tasks.activity.add("ENG-2", { message: "Hello" });
    await tasks.edit("ENG-2", { status: "done" });
    await client.bridges.publish((await tasks.create({ title: "New" })).task_id);
    const { error, problems } = await sync();
    expect([error, written.status, discussed.status]).toEqual([null, "In Progress", "Done"]);
    expect(problems).toHaveLength(3);
    expect(problems).toEqual(
      expect.arrayContaining([
        problem("ENG-1", "free blocks"),
        problem("ENG-2", "insert comments"),
        problem("TASK-3", "free blocks"),
      ]),
    );
    Object.assign(remote, { isFull: false, lacks: [] });
    expect((await sync()).problems).toEqual([]);
    expect([written.description, said(discussed), remote.cards.size]).toEqual(["More", ["Hello"], 3]);
  });

  test("an answer that was resolved unread is asked for again, and no resolved comment is sent twice", async () => {
    const { remote, sync, tasks, comments } = await bridged(new FakeNotion());
    const card = remote.add({ title: "One" });
    const resolveAll = () => card.comments.map((comment) => Object.assign(comment, { resolved: true }));
    await sync();
    await tasks.block("ENG-1", { reasonText: "Which language?" });
    remote.intercept = ({ raw }) => (raw.includes("Unwelcome") ? remote.refusal("Not this") : undefined);
    for (const message of ["Unwelcome", "Which language?"]) await tasks.activity.add("ENG-1", { message });
    await sync();
    expect(card.comments.at(-1).text).toContain("Leave your answer unresolved");
    remote.say(card, "English");
    resolveAll();
    for (const _ of [1, 2]) await sync();
    expect(said(card)).toEqual(["Which language?", "English", expect.stringContaining("answer again")]);

    remote.say(card, "English, I said");
    await sync();
    resolveAll();
    await sync();
    expect(card.comments).toHaveLength(4);
    expect(await comments("ENG-1")).toContain("English, I said");
  });
});

describe("Linear", () => {
  test("a team's own label and an integration's attachment stay", async () => {
    const { remote, sync, tasks } = await bridged(new FakeLinear());
    const url = `${remote.url}/pull/1`;
    const card = remote.add({ title: "One", labels: ["Agent: Codex"], pullRequest: url });
    await sync();
    await tasks.edit("ENG-1", { status: "failed", pullRequest: url });
    await sync();
    expect(card).toMatchObject({ labels: ["Agent: Codex"], step: "Agent: Failed" });
    expect(remote.calls.map(({ raw }) => /(\w+) Attach/.exec(raw)?.[1]).filter(Boolean)).toEqual(["query"]);
  });

  test("issues that a firewall or a fault of Linear's stops hold up no other", async () => {
    const { remote, sync, tasks, all } = await bridged(new FakeLinear());
    const cards = [1, 2, 3, 4].map((number) => remote.add({ title: `Card ${number}` }));
    await sync();
    remote.pass(10);
    await sync();
    const broken = remote.add({ title: "Broken" });
    remote.add({ title: "Sound" });
    const errors = [{ message: "Internal error", extensions: { type: "internal error" } }];
    remote.intercept = ({ raw, writes }) => {
      if (raw.includes("query Comments") && raw.includes(broken.id)) return { status: 200, body: { errors } };
      if (writes && raw.includes("Suspect")) return { status: 403, body: "Blocked" };
    };
    for (const { number } of cards) await tasks.edit(`ENG-${number}`, { title: number < 4 ? "Suspect" : "Fine" });
    const { error, problems } = await sync();
    expect([error, problems.length, cards[3].title]).toEqual([null, 4, "Fine"]);
    expect((await all()).at(-1).title).toBe("Sound");
  });
});
