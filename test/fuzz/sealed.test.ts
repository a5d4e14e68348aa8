import { randomUUID } from "node:crypto";
import { expect, test } from "vitest";
import { makeDueTasksInPassing } from "../../packages/automation/src/schedules/agenda.ts";
import { encodeJson, hashBytes, seal } from "../../packages/crypto/src/index.ts";
import { operations } from "../../packages/host/src/operations.ts";
import { encodePlace, LIMITS, rowKey, signCommit, subjectKey, subjectOf } from "../../packages/protocol/src/index.ts";
import { createClient } from "../../packages/sdk/src/index.ts";
import { placeOf } from "../../packages/sdk/src/replica/view.ts";
import { scratchFolder } from "../support/scratch.ts";
import { testTeam } from "../support/team.ts";
import { fuzz, unlessRefused } from "./mutate.ts";

const HASH = "ab".repeat(32);
const COMMIT = "ab".repeat(20);
const FIELDS = { card: "card", body: "body", note: "note", comment: "text", files: "files", record: "value" };

/** Alice reads what Bob, another owner with a client of his own making, seals. */
async function scene() {
  const folder = scratchFolder();
  const services = () => ({
    folder: () => ({ root: folder, inRepository: false, lookup: [] }),
    computer: { stateDir: folder, cwd: folder, env: {}, program: [] },
    timer: { kinds: ["schedule"], ring: makeDueTasksInPassing },
  });
  const { alice, bob } = await testTeam({ alice: "owner", bob: "owner" }, { services });
  const client = createClient(alice.session, operations);
  const [{ task_id: task }, { task_id: other }] = [
    await client.tasks.create({ title: "Target", description: "Words" }),
    await client.tasks.create({ title: "Other" }),
  ];
  const project = await bob.session.project();

  /** Lands a change with its parts as they are. `header` is given the replica. */
  async function write(header, contents) {
    const signed = await project.read(async (view) => {
      const [change, { epoch }, seen] = [await header(view), await view.state(), await view.log.head()];
      const key = subjectKey(await view.keys.get(epoch), project.id, subjectOf(change));
      const parts = Object.entries(contents).map(([purpose, content]) => {
        const part = seal(key, encodePlace(placeOf(project.id, epoch, change, purpose)), encodeJson(content));
        change[FIELDS[purpose]] = hashBytes(part);
        return part;
      });
      const [time, intent] = [bob.session.now(), randomUUID().replaceAll("-", "")];
      const author = { project: project.id, account: view.account, device: bob.session.device.id };
      return signCommit(
        bob.session.device.signer(),
        { ...author, time, seen, epoch, intent, changes: [change] },
        parts,
      );
    });
    expect((await (await project.connect()).transport.push(project.id, signed, 0)).refusal).toBeUndefined();
  }
  const version = async (view, key) => (await view.log.row(key))?.version ?? 0;
  return {
    client,
    task,
    other,
    account: project.owner.account,
    device: bob.session.device.id,
    time: bob.session.now(),
    edit: (contents, rest = {}) =>
      write(
        async (view) => ({ type: "task.update", task, base: await version(view, rowKey.task(task)), ...rest }),
        contents,
      ),
    comment: (contents) => write(() => ({ type: "comment.add", task, comment: randomUUID() }), contents),
    put: (kind, id, record) =>
      write(async (view) => ({ type: "record.put", kind, id, base: await version(view, rowKey.record(kind, id)) }), {
        record,
      }),
  };
}

/** Runs every call. A refusal is a fault too, unless the call lets it pass. */
async function allWork(calls) {
  for (const call of calls) {
    await call().catch((error) => {
      throw Object.assign(new Error(), { stack: `${call}: ${error.stack}` });
    });
  }
}

test("whatever a member seals in a task or a comment, everyone can still read and work", async () => {
  let now = await scene();
  const via = { source: "linear", authors: ["kim"] };
  const imported = { source: "jira", id: "X-1", author: "kim", created_at: 1, extras: { a: 1 } };
  const good = ({ other, account }) => ({
    card: {
      ...{ title: "Target", labels: ["a"], priority: 2, due: "2027-03-14", startAt: 1, autoClaim: true },
      ...{ parent: other, dependsOn: [other], discoveredFrom: other, criteria: [{ text: "a", done: false }] },
      ...{ position: "a0", aliases: ["X-1"], importedAi: "codex", claimThread: "t", ran: true, merge: "pending" },
      ...{ link: { provider: "codex", id: "t", title: "t" }, blocked: { code: "other", text: "a" } },
      pullRequestUrl: "https://code.test/1",
    },
    body: { description: "Words", imported, memo: { base: { title: "a" } } },
    note: { thread: "t", origin: "bridge", via, replaced: [{ field: "title", account, version: 1 }] },
    comment: { message: "Words", thread: "t", origin: "import", via, imported },
    files: { files: [{ name: "a.txt", size: 1, key: HASH }] },
  });
  let made = 0;
  const make = async (mutate) => {
    if (++made % 25 === 0) now = await scene();
    const purpose = mutate.pick(["card", "card", "card", "body", "note", "comment", "files"]);
    return [purpose, mutate.json(good(now)[purpose])];
  };
  await fuzz(100, make, async ([purpose, content]) => {
    const { client, task, other } = now;
    const { tasks } = client;
    const { card, body, note, comment, files } = { ...good(now), [purpose]: content };
    await (["comment", "files"].includes(purpose) ? now.comment({ comment, files }) : now.edit({ card, body, note }));
    await allWork([
      ...["show", "history", "tree", "connection"].map((name) => () => tasks[name](task)),
      ...["board", "ready", "waves", "stats", "claims"].map((name) => () => tasks[name]()),
      () => tasks.list({ all: true, full: true, sort: "due" }),
      () => tasks.search("words"),
      () => tasks.activity.list(task),
      () => tasks.attachments.list(task),
      () => tasks.export({ format: "csv" }),
      () => tasks.export(),
      () => client.inbox(),
      () => client.prime(),
      () => tasks.edit(task, { addLabels: ["mine"] }),
      () => unlessRefused(tasks.undo(task)),
      () => unlessRefused(tasks.reorder(other, { before: task })),
    ]);
  });
});

test("whatever a member seals in a record of any kind, everyone can still read and work", async () => {
  const blob = { blob: { hash: HASH, size: 1 }, key: HASH, size: 1 };
  const diff = { files: [{ path: "a", added: 1, removed: null }], text: blob, complete: true };
  const skill = Buffer.from("---\nname: a\ndescription: b\n---\nDo it").toString("base64");
  const good = ({ task, account, device, time }) => [
    ["settings", "project", { name: "default", auto_claim: true, cursor_cloud: true }],
    ["settings", "relay", { url: "https://relay.test" }],
    ["profile", account, { name: "bob" }],
    ["recording", account, { choice: "on" }],
    ["memory", "project", { text: "Remember", origin: "agent" }],
    ["skill", "a".repeat(32), { files: [{ path: "SKILL.md", base64: skill, executable: false }] }],
    ["computer", device, { name: "pc", agents: ["codex"], folders: ["default"] }],
    [
      "schedule",
      "a".repeat(10),
      {
        ...{ title: "Daily", description: "a", labels: ["a"], criteria: ["a"], priority: 1, assignee: account },
        ...{ dueIn: 1, cron: "0 9 * * *", zone: "Europe/Berlin", since: time - 200_000, paused: false },
      },
    ],
    ["occurrence", "a".repeat(10), { task, trigger: "time", time, through: time - 200_000 }],
    [
      "run",
      `${task}-1`,
      {
        ...{ computer: device, trigger: "sent", agent: "codex", model: "m", folder: "default", continues: 1 },
        ...{
          state: "running",
          claimed: false,
          depth: 1,
          thread: task,
          heard: ["a"],
          seconds: 1,
          tokens: 1,
          estimate: 1,
        },
        approval: { hash: HASH, pieces: [HASH], revised: false },
        question: { kind: "question", text: "a", hash: HASH, askedAt: time, expiresAt: time + 60 },
        ...{ startedAt: time, endedAt: time, deadline: time, notBefore: time, commit: COMMIT, diff },
        work: { name: "TASK-1", start: COMMIT, stackedOn: [{ task, commit: COMMIT }] },
      },
    ],
    ["run-order", `${task}-1`, { type: "snooze", question: HASH, until: time }],
    ["run-log", `${task}-1`, { start: 0, end: 1, text: blob }],
    ["report", task, { move: 1, state: "ready", content: { summary: "a", criteria: [{ text: "a" }] }, diff }],
    ["import", "a", { format: "csv", tasks: 1 }],
    ["bridge-card", task, { source: "a", card: task, fields: { title: { here: "a" } }, move: 1, commentsUpTo: 1 }],
  ];
  let [now, made] = [undefined, 0];
  const make = async (mutate) => {
    if (made % 30 === 0) {
      now = await scene();
      for (const record of good(now)) await now.put(...record);
    }
    const [kind, id, value] = good(now)[made++ % good(now).length];
    return mutate.below(8) ? [kind, id, mutate.json(value)] : [kind, mutate.pick(["-", "__proto__", now.other]), value];
  };
  await fuzz(120, make, async (record) => {
    const { client, task } = now;
    await now.put(...record);
    await allWork([
      () => client.sync(),
      () => client.whoami(),
      () => client.inbox(),
      () => client.prime(),
      () => client.projects.members(),
      () => client.projects.settings(),
      () => client.projects.recording(),
      () => client.tasks.show(task),
      () => client.tasks.claims(),
      () => client.tasks.create({ title: "Mine" }),
      () => client.tasks.export(),
      () => client.memory.show(),
      () => client.skills.list(),
      () => client.schedules.list(),
      () => client.runs.list({ all: true }),
      () => client.runner.status(),
      () => unlessRefused(client.schedules.show("a".repeat(10))),
      () => unlessRefused(client.schedules.history("a".repeat(10))),
      () => unlessRefused(client.runs.show(task)),
      () => unlessRefused(client.runs.logs(task)),
    ]);
  });
});

test("a part of more values than the limit is unreadable, though text may hold any number of commas", async () => {
  const { client, task, edit } = await scene();
  const description = `\\"${",[{".repeat(LIMITS.jsonValues / 2)}`;
  await client.tasks.edit(task, { description });
  await edit({ body: { description: "Dense", extra: Array(LIMITS.jsonValues).fill(0) } });

  expect(await client.tasks.show(task)).toMatchObject({ description, unreadable: { version: 3 } });
});
