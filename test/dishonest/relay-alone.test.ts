import { describe, expect, test } from "vitest";
import { Author } from "../../packages/relay/test/author.ts";
import { encodeJson, fail, hashBytes, randomBytes } from "../support/sdk.ts";
import { testTeam } from "../support/team.ts";
import {
  appended,
  commitOf,
  expectAllAccept,
  expectAllRefuse,
  expectRefusal,
  headOf,
  lastingTeam,
  logOf,
  rechain,
  serving,
  snapshot,
  storedBy,
  sync,
} from "./scene.ts";

const { relay, alice, bob, victim } = await lastingTeam({ alice: "owner", bob: "member", victim: "member" });
const { tasks, projects } = alice.client;
const first = await tasks.create({ title: "First", description: "As it was" });
await tasks.create({ title: "Second" });
await sync(victim);
const victimsAccount = (await victim.session.catalog()).account;
const behind = await snapshot(victim);
const pinned = (await logOf(alice)).length;

/** The index in the log of each entry that the victim has yet to see. */
const at = {};
for (const [name, write] of Object.entries({
  edit: () => tasks.edit("1", { title: "First, edited" }),
  laterEdit: () => tasks.edit("1", { title: "First, edited again" }),
  otherEdit: () => tasks.edit("2", { title: "Second, edited" }),
  comment: () => tasks.activity.add("1", { message: "Do not deploy" }),
  laterComment: () => tasks.activity.add("1", { message: "Deploy" }),
  policy: () => projects.settings({ review: false }),
  claim: () => bob.client.tasks.claim("2"),
  role: () => projects.role("bob", "viewer"),
  removal: () => projects.remove("bob"),
  create: () => tasks.create({ title: "Third", assign: "user" }),
  done: () => tasks.done("3"),
})) {
  await write();
  at[name] = (await logOf(alice)).length - 1;
}
const log = await logOf(alice);
await sync(victim);
const current = await snapshot(victim);

const withEntry = (index, patch) => rechain(log.with(index, { ...log[index], ...patch }));
const upTo = (index, entries = log) => entries.slice(0, index + 1);

function rewritten(index, alter) {
  const commit = commitOf(log[index]);
  alter(commit);
  return withEntry(index, { commit: encodeJson(commit) });
}

/** Also mends the `seen` of every later commit, so that nothing but signatures is left to tell. */
function withSeenMended(entries, from = 0) {
  let mended = rechain(entries);
  for (let index = from; index < entries.length; index++) {
    const commit = commitOf(entries[index]);
    commit.seen.hash = mended[commit.seen.seq - 1]?.hash ?? commit.seen.hash;
    mended = rechain(mended.with(index, { ...entries[index], commit: encodeJson(commit) }));
  }
  return mended;
}

test("the honest log is accepted, in pages of any size", async () => {
  await expectAllAccept(behind, rechain(log));
  const device = await behind(serving(log, 1), { fresh: true });
  expect((await device.client.tasks.show("1")).title).toBe("First, edited again");
});

describe("clear fields", () => {
  const leavesOf = (value, path = []) =>
    value && typeof value === "object"
      ? Object.entries(value).flatMap(([key, inner]) => leavesOf(inner, [...path, key]))
      : [path];
  const OTHER_WORD = { todo: "backlog", done: "failed", in_progress: "blocked", viewer: "owner", claim: undefined };

  /** Another value of the same shape, so that the schema is not what catches it. */
  function another(value) {
    if (typeof value !== "string") return typeof value === "number" ? value + 1 : !value;
    return value in OTHER_WORD ? OTHER_WORD[value] : (value[0] === "0" ? "1" : "0") + value.slice(1);
  }

  test.each(Object.keys(at))("no field of a commit can be changed: %s", async (name) => {
    for (const path of leavesOf(commitOf(log[at[name]]))) {
      const forged = rewritten(at[name], (commit) => {
        const holder = path.slice(0, -1).reduce((value, key) => value[key], commit);
        holder[path.at(-1)] = another(holder[path.at(-1)]);
      });
      for (const entries of [upTo(at[name], forged), withSeenMended(forged, at[name] + 1)]) {
        await expectAllRefuse(behind, entries, /^Entry \d+ of the relay's log fails/);
      }
    }
  });

  test("nor can a receipt's, unless the time changes before anyone has seen it", async () => {
    const { seq, receivedAt } = log[at.edit];
    for (const patch of [{ seq: seq + 1 }, { hash: log[at.laterEdit].hash }, { receivedAt: receivedAt + 1 }]) {
      await expectAllRefuse(behind, log.with(at.edit, { ...log[at.edit], ...patch }));
    }
    await expectAllRefuse(behind, withEntry(at.edit, { receivedAt: 0 }), /builds on a history that is not/);
  });

  test("a commit cannot be padded with a second value for a field", async () => {
    const text = Buffer.from(log[at.done].commit).toString().replace('"status":', '"status":"failed","status":');
    await expectAllRefuse(behind, withEntry(at.done, { commit: Buffer.from(text) }), /malformed/);
  });
});

describe("sealed parts", () => {
  test.each([
    ["task", "edit", "otherEdit"],
    ["entry", "laterComment", "comment"],
    ["version", "laterEdit", "edit"],
  ])("cannot be moved to another %s, even with its hash", async (_, to, from) => {
    const { parts } = log[at[from]];
    await expectAllRefuse(behind, withEntry(at[to], { parts }), /not the one that was signed/);
    const forged = rewritten(at[to], ({ changes: [change] }) => {
      change[change.card ? "card" : "text"] = hashBytes(parts[0]);
    });
    await expectAllRefuse(behind, upTo(at[to], forged.with(at[to], { ...forged[at[to]], parts })), /signature/);
  });

  test("cannot come from another project, and nor can an entry or a whole log", async () => {
    await projects.create("other");
    await tasks.create({ title: "Elsewhere", project: "other" });
    const other = await logOf(alice, "other");
    await expectAllRefuse(behind, withEntry(at.edit, { parts: other.at(-1).parts }), /not the one that was signed/);
    await expectAllRefuse(behind, appended(log, other.at(-1)), /another project/);
    await expectRefusal(await behind(serving(other), { fresh: true }), /another project/);
  });

  test("cannot be altered, cut, left off or added to", async () => {
    const [part] = log[at.comment].parts;
    for (const parts of [[Uint8Array.from(part).with(20, part[20] ^ 1)], [part.subarray(1)], [], [part, part]]) {
      await expectAllRefuse(behind, withEntry(at.comment, { parts }), /sealed part/);
    }
  });

  test.each(["edit", "comment", "removal"])("cannot be withheld: %s", async (name) => {
    const withheld = withEntry(at[name], { parts: log[at[name]].parts.with(0, null) });
    await expectAllRefuse(behind, withheld, /missing, and nobody deleted it/);
  });

  test("an old epoch's wraps cannot stand in for the new one's", async () => {
    const parts = log[at.removal].parts.map((part, index) => (index === 0 ? part : log[2].parts[0]));
    await expectAllRefuse(behind, withEntry(at.removal, { parts }), /not the one that was signed/);
  });

  test("a deletion cannot be faked", async () => {
    const commit = { ...commitOf(log.at(-1)), seen: headOf(log), intent: "ab".repeat(16) };
    commit.changes = [{ type: "task.delete", task: first.task_id, base: 3 }];
    const signed = { commit: encodeJson(commit), signature: log.at(-1).signature, parts: [] };
    await expectAllRefuse(behind, appended(withEntry(at.edit, { parts: [null] }), signed), /signature/);
  });
});

describe("a part that is missing when its entry comes", async () => {
  const { alice: owner, victim: reader } = await lastingTeam({ alice: "owner", victim: "member" });
  await owner.client.tasks.create({ title: "Kept" });
  await sync(reader);
  const copy = await snapshot(reader);
  const doomed = await owner.client.tasks.activity.add("1", { message: "Deleted later" });
  const index = (await logOf(owner)).length - 1;
  await owner.client.tasks.activity.add("1", { message: "Stays" });
  await owner.client.tasks.activity.delete("1", doomed.entry_id);
  const entries = await logOf(owner);

  test("is accepted once its deletion comes on a later page", async () => {
    expect(entries[index].parts).toEqual([null]);
    const { client } = await copy(serving(entries, 1));
    expect((await client.tasks.activity.list("1")).entries.flatMap(({ message }) => message ?? [])).toEqual(["Stays"]);
  });

  test("is refused, with all that follows it, if the log ends first", async () => {
    await expectRefusal(await copy(serving(entries.slice(0, -1), 1)), /nobody deleted it/);
  });

  test("is not excused by the deletion of another comment", async () => {
    await expectAllRefuse(copy, entries.with(index + 1, { ...entries[index + 1], parts: [null] }), /nobody deleted/);
  });

  test("is not kept if the relay falls silent before the deletion", async () => {
    const honest = serving(entries, 1);
    const pull = async (...call) => (call[2] > index ? fail("RELAY_UNREACHABLE", "Gone.") : honest.pull(...call));
    const device = await copy({ pull });
    const before = await storedBy(device);
    await expect(sync(device)).rejects.toMatchObject({ code: "RELAY_UNREACHABLE" });
    expect(await storedBy(device)).toEqual(before);
  });
});

describe("the order of entries", () => {
  test.each(Object.keys(at))("none can be replayed: %s", async (name) => {
    await expectAllRefuse(behind, appended(log, log[at[name]], log[at[name]].lifecycle), /landed already/);
  });

  test.each(Object.keys(at).slice(0, -1))("none can be dropped, or swapped with the next: %s", async (name) => {
    const index = at[name];
    for (const entries of [log.toSpliced(index, 1), log.toSpliced(index, 2, log[index + 1], log[index])]) {
      for (const shown of [entries, rechain(entries), withSeenMended(entries)]) await expectAllRefuse(behind, shown);
    }
  });

  test("a log that is cut short of the head that it claims is refused", async () => {
    const cut = { ...serving(log), pull: async () => ({ head: headOf(log), entries: [] }) };
    await expectRefusal(await behind(cut), /withheld/);
  });

  test("a relay cannot keep a sync going for ever by sending what the device has", async () => {
    let pulls = 0;
    const pull = async () => {
      if (++pulls > 20) throw new Error("The device keeps asking");
      return { head: headOf(log), entries: log.slice(0, pinned) };
    };
    await expectRefusal(await behind({ ...serving(log), pull }), /out of order/);
  });

  test("a rollback is refused, to any entry or to nothing", async () => {
    for (let length = 0; length < log.length; length++) {
      await expectRefusal(await current(serving(log.slice(0, length))), /ends before it/);
    }
    const denying = { ...serving(log), pull: async () => fail("PROJECT_NOT_FOUND", "No.") };
    await expectRefusal(await current(denying), /no longer has this project/);
  });

  test("after a refusal, the device goes on with an honest relay", async () => {
    const device = await behind(serving(withEntry(at.edit, { parts: [null] })));
    await expectRefusal(device);
    device.network.relay = relay;
    expect((await device.client.tasks.show("1")).title).toBe("First, edited again");
  });
});

describe("forks", () => {
  // The relay's own clock is enough to make a second history out of honest commits.
  const fork = withEntry(at.done, { receivedAt: 1 });

  test("a device refuses another history than the one that it has verified", async () => {
    await expectAllAccept(behind, fork);
    await expectRefusal(await current(serving(fork)), /another history/);
    await expectRefusal(await current(serving(appended(fork, log[at.edit]))), /does not follow the history/);
  });

  test("even if the relay claims that an owner has repaired it", async () => {
    const repair = [`repair/${log[at.done].hash}`, JSON.stringify({ seq: log.length, first: log.length })];
    const claiming = { ...serving(fork), rows: async () => ({ head: headOf(fork), rows: [repair] }) };
    await expectRefusal(await current(claiming), /No owner has signed a repair/);
  });

  test("a fork or a hidden tail shows when two devices compare heads", async () => {
    const head = `${log.length}:${headOf(log).hash}`;
    for (const shown of [fork, upTo(at.role)]) {
      const device = await behind(serving(shown));
      await sync(device);
      await expectRefusal(device, /the given head/, () => device.client.verify({ head }));
    }
  });
});

describe("inventions", () => {
  const stranger = Object.assign(new Author(), { project: commitOf(log[1]).project, head: headOf(log), epoch: 2 });
  const { account, device } = commitOf(log.at(-1));

  test("a lifecycle row cannot be added, changed or dropped", async () => {
    const [row] = log[at.done].lifecycle;
    await expectAllRefuse(behind, withEntry(at.edit, { lifecycle: [row] }), /lifecycle/);
    const changed = Object.entries({ change: 1, task: first.task_id, from: null, to: "failed" });
    for (const lifecycle of [[], [row, row], ...changed.map(([key, value]) => [{ ...row, [key]: value }])]) {
      await expectAllRefuse(behind, withEntry(at.done, { lifecycle }), /lifecycle/);
    }
  });

  test("nor can an actor", async () => {
    const forged = rewritten(at.comment, ({ changes }) => Object.assign(changes[0], { actor: "codex" }));
    await expectAllRefuse(behind, upTo(at.comment, forged), /signature/);
  });

  test.each([
    ["a member", () => [{ type: "member.add", account: stranger.account, role: "owner" }]],
    [
      "a device",
      () => [
        { type: "member.add", account: stranger.account, role: "member" },
        { type: "device.add", proof: stranger.proof, wrap: stranger.part() },
      ],
    ],
    ["a role", () => [{ type: "member.role", account: victimsAccount, role: "viewer" }]],
    ["eligibility", () => [{ type: "grant.add", ai: "codex" }]],
    ["a task", () => [stranger.creation()]],
    ["newer rules", () => [{ type: "log.rules", version: 3 }]],
    ["a move", () => [{ type: "log.move" }]],
  ])("nor can %s, under the relay's own key or in an owner's name", async (_, changes) => {
    await expectAllRefuse(behind, appended(log, stranger.sign(changes())), /not a member/);
    const forged = appended(log, stranger.sign(changes(), { account, device }));
    await expectAllRefuse(behind, forged, /signature/);
    await expectAllRefuse(behind, appended(forged, log[at.edit]), /signature/);
  });
});

describe("answers to a write", () => {
  const create = (device) => () => device.client.tasks.create({ title: "Mine" });
  const answering = (reply) => ({ ...serving(log), push: async () => ({ head: headOf(log), entries: [], ...reply }) });

  test("an acknowledgement counts only if the log shows the write", async () => {
    const device = await current(answering({}));
    await expectRefusal(device, /not in its log/, create(device));
  });

  test.each(["STALE_EPOCH", "VERSION_CONFLICT", "ALREADY_CLAIMED", "DUPLICATE_INTENT"])(
    "a refusal that the log does not bear out is not believed: %s",
    async (code) => {
      const device = await current(answering({ refusal: { code, message: "So I say." } }));
      await expectRefusal(device, /its own log allows/, create(device));
    },
  );

  test("a relay that shows an old epoch again gets nothing sealed under it", async () => {
    const pushed = [];
    const device = await current({ ...serving(upTo(at.role)), push: async (...call) => pushed.push(call) });
    await expectRefusal(device, /ends before it/, create(device));
    expect(pushed).toEqual([]);
  });

  /** The relay keeps a commit and says that it was lost, so the write waits in the outbox. */
  async function withHeldCommit() {
    const { relay, alice: writer, bob: other } = await testTeam({ alice: "owner", bob: "member" });
    const held = [];
    writer.network.relay = {
      pull: (...call) => relay.pull(...call),
      push: async (...call) => fail("RELAY_UNREACHABLE", `Lost ${held.push(call)}.`),
    };
    expect(await create(writer)()).toMatchObject({ pending: true });
    writer.network.relay = relay;
    await other.client.tasks.create({ title: "Theirs" });
    return { relay, writer, held };
  }

  test("a commit that was said to be lost and lands later is not sent again", async () => {
    const { relay, writer, held } = await withHeldCommit();
    expect((await relay.push(...held[0])).refusal).toBeUndefined();
    const { tasks } = await writer.client.tasks.list();
    expect(tasks).toMatchObject([{ title: "Theirs" }, { title: "Mine", pending: false }]);
  });

  test("and once it was sealed again and has landed, the first copy cannot land too", async () => {
    const { writer, held } = await withHeldCommit();
    await sync(writer);
    writer.network.relay = serving(appended(await logOf(writer), held[0][2]));
    await expectRefusal(writer, /landed already/);
  });
});

describe("signatures that a sync may skip", () => {
  const spoilt = (index, entries = log) =>
    withSeenMended(entries.with(index, { ...entries[index], signature: randomBytes(64) }));

  test("one is skipped only for a later signature that is good, and that saw the same bytes", async () => {
    for (let index = 0; index < log.length; index++) {
      const unmended = withEntry(index, { signature: randomBytes(64) });
      for (const entries of [unmended, spoilt(index)]) {
        await expectRefusal(await behind(serving(entries), { fresh: true }));
      }
    }
  });

  test("nothing of a page is kept on the word of a signature that a later page may bring", async () => {
    const device = await behind(serving(spoilt(at.edit), 1));
    await expectRefusal(device, new RegExp(`^Entry ${at.edit + 1} .* signature`));
  });
});
