import type { Device } from "../../packages/sdk/src/replica/device.ts";
import { accountId, decodeCommit, type Entry, encodeEntry, toHex } from "../../test/support/sdk.ts";
import { type Case, COMMENT, fixedKey, OTHER, TASK, type Vectors } from "./cases.ts";
import { alice, bob, carol, epochKey, LogWriter, type Sealed, type Writing } from "./log-writer.ts";

const ERASED = "33333333-3333-4333-8333-333333333333";

/** Alice founds a project, Bob works in it as an agent and is removed, and Carol then joins and reads it all. */
export async function logs(): Promise<Vectors> {
  const log = new LogWriter();
  const invalid: Case[] = [];
  function refuse(fault: string, name: string, author: Device, changes: Sealed[], writing?: Writing): void {
    const next = toHex(encodeEntry(log.next(author, changes, writing)));
    invalid.push({ name, fault, keep: log.entries.length, next, result: null });
  }
  const contents = {
    settings: { name: "Website" },
    card: { title: "Prepare the release", labels: ["ops"], priority: 3, due: "2027-03-01" },
    body: { description: "Tag it, then publish." },
    comment: { message: "Verified." },
    newCard: { title: "Prepare release 2", fromANewerClient: [1, 2] },
  };
  const update = (base: number, fields: object): Sealed => [{ type: "task.update", task: TASK, base, ...fields }];
  const moved = (from: unknown, to: string): Entry["lifecycle"] =>
    [{ change: 0, task: TASK, from, to }] as Entry["lifecycle"];
  const comment = (id: string, content: object, epoch?: number): Sealed =>
    log.content({ type: "comment.add", task: TASK, comment: id }, { comment: content }, epoch);

  refuse("project", "another project's first commit", bob, [
    [{ type: "log.found", kind: "project", proof: await bob.prove() }],
  ]);
  log.append(alice, [[{ type: "log.found", kind: "project", proof: await alice.prove() }]]);
  log.epoch = 1;
  const settings = log.content(
    { type: "record.put", kind: "settings", id: "project", base: 0 },
    { record: contents.settings },
  );
  refuse("rule", "content before the first epoch", alice, [settings]);
  log.append(alice, [await log.startEpoch(1, [alice]), settings]);
  log.append(alice, [[{ type: "member.add", account: accountId(bob.id), role: "agent" }], await log.addDevice(bob)]);
  const { card, body } = contents;
  const creation = log.content({ type: "task.create", task: TASK, status: "todo", assignee: null }, { card, body });
  log.append(alice, [creation], moved(null, "todo"));

  const said = comment(COMMENT, contents.comment);
  const part = said[1] as Uint8Array;
  const flaws: [fault: string, name: string, writing: Writing][] = [
    ["chain", "a gap", { entry: { seq: 6 } }],
    ["chain", "a wrong hash", { entry: { hash: OTHER } }],
    ["signature", "another commit's signature", { entry: { signature: (log.entries[3] as Entry).signature } }],
    ["signature", "in another member's name", { commit: { account: accountId(alice.id), device: alice.id } }],
    ["encoding", "white space", { text: (json) => json.replace(":", ": ") }],
    ["encoding", "a repeated key", { text: (json) => json.replace("{", '{"epoch":0,') }],
    ["encoding", "a number with a fraction", { text: (json) => json.replace('"epoch":1', '"epoch":1.0') }],
    ["encoding", "an unknown field", { text: (json) => json.replace("{", '{"extra":1,') }],
    ["project", "for another project", { commit: { project: OTHER } }],
    ["seen", "built on another history", { commit: { seen: { seq: 4, hash: OTHER } } }],
    ["part", "an altered part", { entry: { parts: [part.subarray(1)] } }],
    ["part", "a part that nobody signed", { entry: { parts: [part, part] } }],
    ["part", "a withheld part", { entry: { parts: [null] } }],
    ["lifecycle", "an invented lifecycle row", { entry: { lifecycle: moved("todo", "done") } }],
    ["rule", "in another account's name", { commit: { account: accountId(alice.id) } }],
  ];
  for (const [fault, name, writing] of flaws) refuse(fault, name, bob, [said], writing);
  refuse("rule", "from a stranger", carol, [said]);
  refuse("rule", "an unknown kind of change", bob, [[{ type: "task.merge" }]]);
  log.append(bob, [said]);

  const claim = update(1, { status: "in_progress", action: "claim", actor: "codex" });
  refuse("lifecycle", "a missing lifecycle row", bob, [claim]);
  log.append(bob, [claim], moved("todo", "in_progress"));
  const { intent } = decodeCommit((log.entries.at(-1) as Entry).commit);
  refuse("rule", "a repeated intent", bob, [update(2, {})], { commit: { intent } });
  refuse("rule", "a stale version", bob, [update(1, {})]);
  refuse("rule", "a second claim", alice, [update(2, { status: "in_progress", action: "claim" })]);
  refuse("rule", "an assignment with no grant", alice, [update(2, { assignee: { ai: "claude_code" } })]);
  refuse("rule", "an agent's deletion", bob, [[{ type: "task.delete", task: TASK, base: 2 }]]);
  log.append(
    bob,
    [update(2, { status: "awaiting_approval", actor: "codex" })],
    moved("in_progress", "awaiting_approval"),
  );
  const approval = update(3, { status: "done", action: "approve" });
  refuse("rule", "an agent's approval", bob, [approval], { entry: { lifecycle: moved("awaiting_approval", "done") } });
  log.append(alice, [approval], moved("awaiting_approval", "done"));
  log.append(bob, [comment(ERASED, { message: "A mistake" })]);
  (log.entries.at(-1) as Entry).parts = [null];
  log.append(alice, [[{ type: "comment.delete", task: TASK, comment: ERASED }]]);

  const removal: Sealed = [{ type: "member.remove", account: accountId(bob.id) }];
  refuse("rule", "an epoch for a removed device", alice, [removal, await log.startEpoch(2, [alice, bob])]);
  refuse("rule", "the last owner's leaving", alice, [[{ type: "member.remove", account: accountId(alice.id) }]]);
  log.epoch = 2;
  log.append(alice, [removal, await log.startEpoch(2, [alice])]);
  const late = "44444444-4444-4444-8444-444444444444";
  refuse("rule", "a removed member's write", bob, [comment(late, contents.comment)]);
  refuse("rule", "content under an old epoch", alice, [comment(late, contents.comment, 1)], { commit: { epoch: 1 } });
  log.append(alice, [
    [{ type: "member.add", account: accountId(carol.id), role: "viewer" }],
    await log.addDevice(carol),
  ]);
  refuse("rule", "a viewer's write", carol, [comment(late, contents.comment)]);
  log.append(alice, [log.content(update(4, {})[0], { card: contents.newCard })]);

  const result = { head: log.head, contents: Object.values(contents) };
  return {
    project: log.project,
    seed: toHex(fixedKey("carol")),
    epochKey: toHex(epochKey(2)),
    entries: log.entries.map((entry) => toHex(encodeEntry(entry))),
    rows: log.rows(),
    cases: [{ name: "the whole log", keep: log.entries.length, result }, ...invalid],
  };
}
