import type { Device } from "../../packages/sdk/src/replica/device.ts";
import { accountId, type Entry, encodeEntry, toHex } from "../../test/support/sdk.ts";
import { type Case, COMMENT, fixedKey, TASK, type Vectors } from "./cases.ts";
import { alice, bob, carol, epochKey, LogWriter, type Sealed, type Writing } from "./log-writer.ts";

const ERASED = "33333333-3333-4333-8333-333333333333";
const EDITED = "44444444-4444-4444-8444-444444444444";
const RETRACTED = "55555555-5555-4555-8555-555555555555";

/** Alice raises a project to version 2. Carol, a member, uses the trash and edits comments. Bob is an agent. */
export async function logs2(): Promise<Vectors> {
  const log = new LogWriter();
  const others: Case[] = [];
  const encoded = (entry: Entry): string => toHex(encodeEntry(entry));
  function refuse(fault: string, name: string, author: Device, changes: Sealed[], writing?: Writing): void {
    others.push({
      name,
      fault,
      keep: log.entries.length,
      next: encoded(log.next(author, changes, writing)),
      result: null,
    });
  }
  const contents = {
    card: { title: "Prepare the release" },
    comment: { message: "Verified." },
    note: { origin: "restore" },
    newCard: { title: "Prepare release 2" },
    byAi: { message: "Teh tests pass." },
    firstEdit: { message: "The tests pass." },
    secondEdit: { message: "The tests pass on Linux." },
  };
  const raise = (version: number): Sealed => [{ type: "log.rules", version }];
  const trash = (base: number, task = TASK): Sealed => [{ type: "task.trash", task, base }];
  const restore = (base: number, task = TASK): Sealed => [{ type: "task.restore", task, base }];
  const policy: Sealed = [{ type: "log.policy", review: false }];
  const create = (task: string, card: object): void =>
    log.append(
      alice,
      [log.content({ type: "task.create", task, status: "todo", assignee: null }, { card })],
      [{ change: 0, task, from: null, to: "todo" }],
    );
  const comment = (id: string, content = contents.comment, actor?: string): Sealed =>
    log.content({ type: "comment.add", task: TASK, comment: id, actor }, { comment: content });
  const edit = (id: string, base: number, content = contents.firstEdit, actor?: string): Sealed =>
    log.content({ type: "comment.edit", task: TASK, comment: id, base, actor }, { comment: content });

  log.append(alice, [[{ type: "log.found", kind: "project", proof: await alice.prove() }]]);
  log.epoch = 1;
  log.append(alice, [await log.startEpoch(1, [alice])]);
  log.append(alice, [[{ type: "member.add", account: accountId(bob.id), role: "agent" }], await log.addDevice(bob)]);
  log.append(alice, [
    [{ type: "member.add", account: accountId(carol.id), role: "member" }],
    await log.addDevice(carol),
  ]);
  create(TASK, contents.card);

  refuse("version", "trashing before the raise", carol, [trash(1)]);
  refuse("version", "editing a comment before the raise", carol, [comment(EDITED), edit(EDITED, 1)]);
  refuse("version", "trashing in the commit of the raise", alice, [raise(2), trash(1)]);
  refuse("version", "a raise to the current version", alice, [raise(1)]);
  refuse("rule", "a member's raise", carol, [raise(2)]);
  const shared = log.next(alice, [raise(2), policy]);
  others.push({
    name: "a raise that shares a commit of version 1",
    keep: log.entries.length,
    next: encoded(shared),
    result: { head: { seq: shared.seq, hash: shared.hash }, contents: [contents.card] },
  });
  log.append(alice, [raise(2)]);
  refuse("version", "a second raise to 2", alice, [raise(2)]);
  refuse("version", "going back to version 1", alice, [raise(1)]);
  refuse("version", "a raise that shares a commit of version 2", alice, [policy, raise(3)]);

  log.append(bob, [comment(COMMENT)]);
  refuse("trash", "restoring a live task", carol, [restore(1)]);
  refuse("trash", "trashing a task that never was", carol, [trash(1, ERASED)]);
  refuse("trash", "trashing a stale version", carol, [trash(0)]);
  refuse("rule", "an agent's trashing", bob, [trash(1)]);
  refuse("lifecycle", "a lifecycle row for a trashing", carol, [trash(1)], {
    entry: { lifecycle: [{ change: 0, task: TASK, from: "todo", to: "cancelled" }] },
  });
  log.append(carol, [trash(1)]);
  const [said, trashing] = log.entries.slice(-2) as [Entry, Entry];
  others.push({
    name: "a comment that is erased for a mere trashing",
    fault: "part",
    keep: said.seq - 1,
    next: [encoded({ ...said, parts: [null] }), encoded(trashing)],
    result: null,
  });

  refuse("trash", "trashing twice", carol, [trash(2)]);
  refuse("trash", "an edit in the trash", carol, [[{ type: "task.update", task: TASK, base: 2 }]]);
  refuse("trash", "a comment in the trash", carol, [comment(ERASED)]);
  refuse("trash", "editing a comment in the trash", bob, [edit(COMMENT, 1)]);
  refuse("trash", "deleting a comment in the trash", alice, [
    [{ type: "comment.delete", task: TASK, comment: COMMENT }],
  ]);
  refuse("trash", "restoring a stale version", carol, [restore(1)]);
  refuse("rule", "an agent's restoring", bob, [restore(2)]);
  const restoring = log.content(restore(2)[0], { note: contents.note });
  refuse("part", "a restoring whose note is withheld", carol, [restoring], { entry: { parts: [null] } });
  log.append(carol, [restoring]);
  refuse("trash", "erasing that lost the race with a restoring", alice, [
    [{ type: "task.delete", task: TASK, base: 2 }],
  ]);
  log.append(carol, [log.content({ type: "task.update", task: TASK, base: 3 }, { card: contents.newCard })]);

  create(ERASED, { title: "A mistake" });
  (log.entries.at(-1) as Entry).parts = [null];
  log.append(carol, [trash(1, ERASED)]);
  log.append(alice, [[{ type: "task.delete", task: ERASED, base: 2 }]]);
  refuse("trash", "restoring an erased task", carol, [restore(3, ERASED)]);

  log.append(carol, [comment(EDITED, contents.byAi, "codex")]);
  refuse("edit", "an owner's edit of another's comment", alice, [edit(EDITED, 1)]);
  refuse("edit", "an AI's edit of another AI's comment", carol, [edit(EDITED, 1, undefined, "claude_code")]);
  refuse("edit", "an AI's edit of its user's comment", carol, [
    comment(RETRACTED),
    edit(RETRACTED, 1, undefined, "codex"),
  ]);
  refuse("edit", "editing a comment that never was", carol, [edit(RETRACTED, 1)]);
  refuse("part", "an edit whose text is withheld", carol, [edit(EDITED, 1)], { entry: { parts: [null] } });
  log.append(carol, [edit(EDITED, 1, contents.firstEdit, "codex")]);
  refuse("edit", "editing a stale version of a comment", carol, [edit(EDITED, 1)]);
  refuse("part", "an edit that carries the version before it", carol, [edit(EDITED, 2)], {
    entry: { parts: (log.entries.at(-1) as Entry).parts },
  });
  log.append(carol, [edit(EDITED, 2, contents.secondEdit)]);

  log.append(carol, [comment(RETRACTED)]);
  log.append(carol, [edit(RETRACTED, 1)]);
  for (const entry of log.entries.slice(-2)) entry.parts = [null];
  log.append(carol, [[{ type: "comment.delete", task: TASK, comment: RETRACTED }]]);
  refuse("edit", "editing a deleted comment", carol, [edit(RETRACTED, 2)]);

  const result = { head: log.head, contents: Object.values(contents) };
  return {
    project: log.project,
    seed: toHex(fixedKey("carol")),
    epochKey: toHex(epochKey(1)),
    entries: log.entries.map(encoded),
    rows: log.rows(),
    cases: [{ name: "the whole log", keep: log.entries.length, result }, ...others],
  };
}
