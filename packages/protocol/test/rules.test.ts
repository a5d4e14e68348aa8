import { encodeJson, hashBytes, utf8 } from "@openmates/crypto";
import fc from "fast-check";
import { expect, test } from "vitest";
import { Author } from "../../relay/test/author.ts";
import { decodeCommit, judge, NO_HASH, OpenMatesError, ROLES, rowKey, rowsRead, STATUSES } from "../src/index.ts";

const uuid = (n) => `00000000-0000-4000-8000-${String(n).padStart(12, "0")}`;
const HASH = hashBytes(utf8("part"));
const authors = Object.fromEntries([...ROLES, "stranger"].map((role) => [role, new Author()]));

/** A log with one member in each role, as rows alone. */
function newLog() {
  const log = {
    rows: new Map(),
    seq: 0,
    commit: (role, changes) => decodeCommit(authors[role].sign(changes, { epoch: log.seq < 2 ? 0 : 1 }).commit),
    apply(commit) {
      const verdict = judge(commit, log.seq + 1, log.rows);
      for (const [key, row] of verdict.changed) log.rows.set(key, row);
      log.seq++;
      return verdict;
    },
    do: (role, ...changes) => log.apply(log.commit(role, changes)),
  };
  const { owner } = authors;
  log.do("owner", { type: "log.found", kind: "project", proof: owner.proof });
  log.do("owner", {
    type: "epoch.start",
    epoch: 1,
    commitment: NO_HASH,
    wraps: [{ device: owner.device, wrap: HASH }],
  });
  for (const role of ROLES.slice(1)) {
    const { account, proof } = authors[role];
    log.do("owner", { type: "member.add", account, role }, { type: "device.add", proof, wrap: HASH });
  }
  return log;
}

const task = fc.integer({ min: 1, max: 3 }).map(uuid);
const status = fc.constantFrom(...STATUSES);
const actor = fc.constantFrom(undefined, undefined, "codex");
const assignee = fc.constantFrom(null, { ai: "codex" }, { ai: "openmates" }, { account: authors.member.account });
const base = fc.constantFrom("current", "current", "current", 1);
const of = (type, fields) => fc.record({ type: fc.constant(type), ...fields }, { noNullPrototype: true });
const anyChange = fc.oneof(
  { weight: 6, arbitrary: of("task.create", { task, status, assignee, actor, card: fc.constant(HASH) }) },
  {
    weight: 8,
    arbitrary: of("task.update", { task, base, status, actor, assignee: fc.option(assignee, { nil: undefined }) }),
  },
  {
    weight: 4,
    arbitrary: of("task.update", {
      task,
      base,
      actor,
      status: fc.constant("in_progress"),
      action: fc.constant("claim"),
    }),
  },
  {
    weight: 2,
    arbitrary: of("task.update", { task, base, actor, status: fc.constant("done"), action: fc.constant("approve") }),
  },
  { weight: 3, arbitrary: of("comment.add", { task, comment: task, text: fc.constant(HASH) }) },
  of("comment.delete", { task, comment: task }),
  of("task.delete", { task, base }),
  of("grant.add", { ai: fc.constant("codex") }),
);
const steps = fc.array(fc.tuple(fc.constantFrom("owner", "member", ...Object.keys(authors)), anyChange), {
  maxLength: 60,
  size: "max",
});

test("whatever is tried, the rules keep their promises", () => {
  let landed = 0;
  fc.assert(
    fc.property(steps, (tries) => {
      const log = newLog();
      let created = 0;
      for (const [role, template] of tries) {
        const before = log.rows.get(rowKey.task(template.task));
        const change = template.base === "current" ? { ...template, base: before?.version ?? 1 } : template;
        const commit = log.commit(role, [change]);
        const snapshot = JSON.stringify([...log.rows]);
        const outcome = (rows) => {
          try {
            return judge(commit, log.seq + 1, rows);
          } catch (error) {
            expect(error).toBeInstanceOf(OpenMatesError);
            return error.code;
          }
        };
        const verdict = outcome(log.rows);
        expect(JSON.stringify([...log.rows]), "the rules are pure").toBe(snapshot);
        const named = new Map(rowsRead(commit).map((key) => [key, log.rows.get(key)]));
        expect(outcome(named), "they read only the rows that they name").toEqual(verdict);
        if (typeof verdict === "string") continue;

        landed++;
        const grants = log.rows.get(rowKey.member(commit.account)).grants;
        log.apply(commit);
        expect(outcome(log.rows)).toBe("DUPLICATE_INTENT");
        expect(["viewer", "stranger"]).not.toContain(role);
        const after = log.rows.get(rowKey.task(change.task));
        const moved = after && before?.status !== after.status;
        expect(verdict.lifecycle).toEqual(
          moved ? [{ change: 0, task: change.task, from: before?.status ?? null, to: after.status }] : [],
        );
        if (moved && after.status === "done") expect([change.actor, role === "agent"]).toEqual([undefined, false]);
        if (change.type === "task.create") expect(after.number).toBe(++created);
        if ("base" in change) expect([before.version, after.version]).toEqual([change.base, change.base + 1]);
        if (change.type.startsWith("comment")) expect(after).toEqual(before);
        if (change.type.endsWith("delete")) expect(role).not.toBe("agent");
        if (change.action === "claim") expect(before.claim).toBeNull();
        if (change.assignee?.ai === "codex" && before?.assignee?.ai !== "codex") expect(grants).toContain("codex");
        expect(before?.deleted ?? false).toBe(false);
      }
    }),
    { seed: 20_270_102, numRuns: 80 },
  );
  expect(landed).toBeGreaterThan(300);
});

test("from version 2, people put a task in the trash, where it takes no write but restoring and erasing", () => {
  const log = newLog();
  const task = uuid(1);
  const row = () => log.rows.get(rowKey.task(task));
  const change = (type, base = row().version) => ({ type, task, base });
  log.do("member", { type: "task.create", task, status: "todo", assignee: null, card: HASH });
  log.do("agent", { ...change("task.update"), status: "in_progress", action: "claim" });
  log.do("member", { type: "comment.add", task, comment: task, text: HASH });
  const before = row();
  expect(() => log.do("owner", change("task.trash"))).toThrow("needs version 2");
  expect(() => log.do("owner", change("task.restore"))).toThrow("needs version 2");
  log.do("owner", { type: "log.rules", version: 2 });

  expect(() => log.do("member", change("task.restore"))).toThrow("not in the trash");
  expect(() => log.do("member", change("task.trash", 1))).toThrow("version 2, not 1");
  for (const role of ["agent", "viewer"]) expect(() => log.do(role, change("task.trash"))).toThrow(`role ${role}`);
  expect(log.do("member", change("task.trash")).lifecycle).toEqual([]);
  expect(row()).toMatchObject({ version: 3, trashed: log.seq, deleted: false });
  for (const refused of [
    change("task.trash"),
    { ...change("task.update"), status: "done" },
    { type: "comment.add", task, comment: uuid(2), text: HASH },
    { type: "comment.delete", task, comment: task },
  ])
    expect(() => log.do("owner", refused)).toThrow("TASK-1 is in the trash");

  for (const role of ["agent", "viewer"]) expect(() => log.do(role, change("task.restore"))).toThrow(`role ${role}`);
  expect(() => log.do("member", change("task.restore", 2))).toThrow("version 3, not 2");
  log.do("member", change("task.restore"));
  expect(row()).toEqual({ ...before, version: 4, restored: log.seq, updatedAt: expect.any(Number) });
  expect(() => log.do("owner", change("task.delete", 3))).toThrow("version 4, not 3");

  log.do("member", change("task.trash"));
  const erasure = log.commit("owner", [change("task.delete")]);
  log.apply({ ...erasure, seen: { seq: log.seq, hash: HASH } });
  expect(() => log.do("owner", change("task.restore"))).toThrow("no task");
});

test("from version 2, a comment is edited by its author's account, and by no AI but the one that wrote it", () => {
  const log = newLog();
  const [task, old, own, byAi, byAgent] = [1, 2, 3, 4, 5].map(uuid);
  const add = (role, comment, actor) => log.do(role, { type: "comment.add", task, comment, actor, text: HASH });
  const edit = (role, comment, base, actor) =>
    log.do(role, { type: "comment.edit", task, comment, base, actor, text: HASH });
  log.do("member", { type: "task.create", task, status: "todo", assignee: null, card: HASH });
  add("member", old, "codex");
  expect(Object.keys(log.rows.get(rowKey.comment(task, old)))).toEqual(["account", "at", "deleted"]);
  expect(() => edit("member", old, 1)).toThrow("needs version 2");
  log.do("owner", { type: "log.rules", version: 2 });
  add("member", own);
  add("member", byAi, "codex");
  add("agent", byAgent);
  const before = log.rows.get(rowKey.task(task));

  for (const role of ["owner", "agent"]) expect(() => edit(role, own, 1)).toThrow("Only its author");
  expect(() => edit("viewer", own, 1)).toThrow("role viewer");
  for (const comment of [old, own]) expect(() => edit("member", comment, 1, "codex")).toThrow("only its own");
  expect(() => edit("member", byAi, 1, "claude_code")).toThrow("only its own");
  edit("member", old, 1);
  edit("member", byAi, 1, "codex");
  edit("member", byAi, 2);
  edit("agent", byAgent, 1);
  const erasure = log.commit("owner", [{ type: "task.delete", task, base: 1 }]);
  const seen = { seq: log.seq, hash: HASH };
  expect(edit("member", own, 1).lifecycle).toEqual([]);
  expect(() => log.apply({ ...erasure, seen })).toThrow("comments of TASK-1 have changed");
  expect(() => edit("member", own, 1)).toThrow("version 2, not 1");
  expect(log.rows.get(rowKey.task(task))).toEqual(before);

  log.do("owner", { type: "comment.delete", task, comment: own });
  expect(() => edit("member", own, 2)).toThrow("no comment");
  log.do("owner", { type: "task.trash", task, base: 1 });
  expect(() => edit("member", old, 2)).toThrow("in the trash");
});

test("a batch lands whole or not at all", () => {
  const log = newLog();
  const create = { type: "task.create", task: uuid(1), status: "todo", assignee: null, card: HASH };

  expect(() => log.do("member", create, { type: "task.delete", task: uuid(2), base: 1 })).toThrow("no task");
  expect(log.rows.has(rowKey.task(uuid(1)))).toBe(false);
});

test("newer rules ask for an upgrade, and only an owner raises them", () => {
  const log = newLog();

  expect(() => log.do("member", { type: "log.rules", version: 2 })).toThrow("role member");
  log.do("owner", { type: "log.rules", version: 2 });
  log.do("owner", { type: "log.policy", review: false });
  expect(() => log.do("owner", { type: "log.rules", version: 2 })).toThrow("only goes up");
  log.do("owner", { type: "log.rules", version: 3 });
  expect(() => log.do("owner", { type: "log.policy", review: false })).toThrow("Upgrade");
});

test("a raise stands alone, except where version 1 let it share a commit", () => {
  const log = newLog();
  const policy = { type: "log.policy", review: false };

  log.do("owner", { type: "log.rules", version: 2 }, policy);
  expect(log.rows.get(rowKey.log)).toMatchObject({ rules: 2, review: false });
  expect(() => log.do("owner", policy, { type: "log.rules", version: 3 })).toThrow("stands alone");
});

test.each([
  ["a lifecycle row", (commit) => encodeJson({ ...commit, lifecycle: [] })],
  ["a lifecycle change", (commit) => encodeJson({ ...commit, changes: [{ type: "lifecycle", task: uuid(1) }] })],
  ["a display name", (commit) => encodeJson({ ...commit, changes: [{ ...commit.changes[0], name: "Codex" }] })],
  ["no changes", (commit) => encodeJson({ ...commit, changes: [] })],
  ["a repeated key", (commit) => utf8(JSON.stringify(commit).replace("{", '{"epoch":7,'))],
  ["white space", (commit) => utf8(JSON.stringify(commit, null, 1))],
])("a commit with %s is malformed", (_, spoil) => {
  const commit = newLog().commit("owner", [{ type: "log.policy", review: false }]);

  expect(decodeCommit(encodeJson(commit))).toEqual(commit);
  expect(() => decodeCommit(spoil(commit))).toThrow("malformed");
});
