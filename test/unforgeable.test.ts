import { cpSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { entryHash } from "../packages/protocol/src/entry.ts";
import { newUser, type User } from "./support/cli.ts";
import { query } from "./support/sqlite.ts";

const relayFile = (user: User) => join(user.stateDir, "relay.db");
const replicaOf = (user: User) =>
  query(join(user.stateDir, "replica.db"), "SELECT key, hex(value) FROM replica ORDER BY key");

const pinOf = (user: User) =>
  JSON.parse(query(join(user.stateDir, "replica.db"), "SELECT value FROM replica WHERE key = 'p1/head'")[0].value).seq;

function copyOf(original: User) {
  const user = newUser();
  cpSync(original.stateDir, user.stateDir, { recursive: true });
  return user;
}

/** The same device when it had seen only the two creations, and once it had seen everything. */
let behind: User;
const current = newUser();
/** The entry that each step made. */
const at: Record<string, number> = {};
/** The id, in the relay's tables, of the log that holds the tasks. */
let log: number;

beforeAll(async () => {
  async function step(name, ...args) {
    await current.json(["tasks", ...args]);
    [{ log }] = query(relayFile(current), "SELECT log FROM lifecycle LIMIT 1");
    at[name] = query(relayFile(current), "SELECT seq FROM logs WHERE id = ?", log)[0].seq;
  }
  await step("createFirst", "create", "--title", "Pay the invoice");
  await step("createSecond", "create", "--title", "Rotate the keys");
  behind = copyOf(current);
  await step("editFirst", "edit", "1", "--title", "Pay 100");
  await step("editSecond", "edit", "2", "--title", "Rotate two keys");
  await step("editAgain", "edit", "1", "--title", "Pay 10");
  await step("done", "done", "2");
  await step("comment", "activity", "add", "1", "--message", "Do not pay twice");
});

/** An operator's tools. */
function tamperer(user: User) {
  const sql = (text, ...parameters) => query(relayFile(user), text, ...parameters);
  const where = (seq) => `WHERE log = ${log} AND seq = ${seq}`;
  const read = (table, column, seq) => Buffer.from(sql(`SELECT ${column} FROM ${table} ${where(seq)}`)[0][column]);
  const write = (table, column, seq, value) => sql(`UPDATE ${table} SET ${column} = ? ${where(seq)}`, value);
  return {
    sql,
    write,
    part: (seq) => read("parts", "bytes", seq),
    setPart: (seq, bytes) => write("parts", "bytes", seq, bytes),
    drop: (seq, ...tables) => tables.map((table) => sql(`DELETE FROM ${table} ${where(seq)}`)),
    flipBit(table, column, seq) {
      const bytes = read(table, column, seq);
      bytes[bytes.length >> 1] ^= 1;
      write(table, column, seq, bytes);
    },
    rewriteCommit: (seq, from, to) =>
      write("entries", "body", seq, Buffer.from(read("entries", "body", seq).toString().replace(from, to))),
    /** The running hash needs no key, so a careful forger mends it. */
    mendChain() {
      let hash = "0".repeat(64);
      for (const entry of sql("SELECT * FROM entries WHERE log = ? ORDER BY seq", log)) {
        hash = entryHash(hash, { receivedAt: entry.received_at, commit: entry.body, signature: entry.signature });
        write("entries", "hash", entry.seq, hash);
      }
      sql("UPDATE logs SET hash = ? WHERE id = ?", hash, log);
    },
  };
}

type Forgery = [name: string, step: string, forge: (relay: ReturnType<typeof tamperer>, seq: number) => unknown];

const FORGERIES: Forgery[] = [
  ["a flipped bit in a ciphertext", "editFirst", (relay, seq) => relay.flipBit("parts", "bytes", seq)],
  ["a flipped bit in a commit", "editSecond", (relay, seq) => relay.flipBit("entries", "body", seq)],
  ["a flipped bit in a signature", "comment", (relay, seq) => relay.flipBit("entries", "signature", seq)],
  [
    "two swapped ciphertexts",
    "editFirst",
    (relay, seq) => {
      const [first, second] = [relay.part(seq), relay.part(at.editSecond)];
      relay.setPart(seq, second);
      relay.setPart(at.editSecond, first);
    },
  ],
  ["a restored old version", "editAgain", (relay, seq) => relay.setPart(seq, relay.part(at.editFirst))],
  ["a changed status in a lifecycle row", "done", (relay, seq) => relay.write("lifecycle", "to_status", seq, "failed")],
  [
    "a status changed everywhere, with the chain mended",
    "done",
    (relay, seq) => {
      relay.rewriteCommit(seq, '"done"', '"cancelled"');
      relay.write("lifecycle", "to_status", seq, "cancelled");
      relay.sql("UPDATE derived_rows SET value = replace(value, ?, ?)", '"done"', '"cancelled"');
      relay.mendChain();
    },
  ],
  [
    "an added lifecycle row",
    "comment",
    (relay, seq) =>
      relay.sql("INSERT INTO lifecycle SELECT log, ?, 0, task, 'todo', 'done' FROM lifecycle LIMIT 1", seq),
  ],
  ["a dropped lifecycle row", "done", (relay, seq) => relay.drop(seq, "lifecycle")],
  ["a dropped entry", "editSecond", (relay, seq) => relay.drop(seq, "entries", "parts")],
  ["a dropped last entry", "comment", (relay, seq) => relay.drop(seq, "entries", "parts")],
  ["a comment dropped with no deletion", "comment", (relay, seq) => relay.drop(seq, "parts")],
];

async function expectCaught(user: User, args: string[], seq: number, naming = `\\bentry ${seq}\\b`) {
  const [before, pin] = [replicaOf(user), pinOf(user)];
  expect(await user.error(args)).toMatchObject({
    status: 3,
    code: "INTEGRITY_ERROR",
    message: expect.stringMatching(new RegExp(naming, "i")),
  });
  // It may take in the honest entries that come first, and nothing else may change.
  if (pinOf(user) > pin) expect(pinOf(user)).toBeLessThan(seq);
  else expect(replicaOf(user)).toEqual(before);
}

test.for(FORGERIES)("%s is caught and named, and the client keeps its good state", async ([, step, forge]) => {
  const [reader, verifier] = [copyOf(behind), copyOf(current)];
  forge(tamperer(verifier), at[step]);
  cpSync(relayFile(verifier), relayFile(reader));

  await Promise.all([expectCaught(reader, ["tasks", "list"], at[step]), expectCaught(verifier, ["verify"], at[step])]);

  cpSync(relayFile(current), relayFile(reader));
  expect((await reader.json(["tasks", "list"])).tasks).toMatchObject([{ title: "Pay 10" }]);
});

test("an honest relay verifies", async () => {
  expect(await copyOf(current).run(["verify"])).toMatchObject({ status: 0 });
});

test("a status changed in the relay's own state misleads no reader, and verify names the task", async () => {
  const user = copyOf(current);
  const { task } = await user.json(["tasks", "show", "2"]);
  tamperer(user).sql("UPDATE derived_rows SET value = replace(value, ?, ?)", '"done"', '"todo"');

  expect((await user.json(["tasks", "show", "2"])).task.status).toBe("done");
  await expectCaught(user, ["verify"], at.done, `entry ${at.done} .*${task.task_id}`);
});

test("a relay restored from an older backup is refused for reads and writes", async () => {
  const user = copyOf(current);
  cpSync(relayFile(behind), relayFile(user));
  for (const args of [["tasks", "list"], ["tasks", "create", "--title", "More"], ["sync"], ["verify"]]) {
    await expectCaught(user, args, at.editFirst);
  }
  expect(await user.error(["sync", "--rebuild"])).toMatchObject({ status: 3 });
  expect(pinOf(user)).toBe(at.comment);
});

const last = (pattern) => `key = (SELECT max(key) FROM replica WHERE key GLOB 'p1/${pattern}')`;
const cut = (pattern) => `UPDATE replica SET value = substr(value, 1, length(value) - 1) WHERE ${last(pattern)}`;

test.for([
  ["an entry", cut("l/*")],
  ["a sealed part", cut("e/*-*")],
  ["a lost change", `DELETE FROM replica WHERE ${last("e/*-*")}`],
  ["a row", `UPDATE replica SET value = replace(value, '"done"', '"todo"') WHERE key GLOB 'p1/r/*'`],
  ["a key", cut("k/1/*")],
  ["an index page", cut("i/cards/[0-9]*")],
  ["a lost index page", `DELETE FROM replica WHERE ${last("i/cards/[0-9]*")}`],
  ["the head", cut("head")],
])("verify finds damage to %s of the device's own copy, and its advice mends it", async ([, damage]) => {
  const user = copyOf(current);
  const read = () =>
    Promise.all([user.json(["tasks", "list", "--all"]), user.json(["tasks", "activity", "list", "1"])]);
  const before = await read();
  query(join(user.stateDir, "replica.db"), damage);

  expect(await user.error(["verify"])).toMatchObject({
    status: 3,
    message: expect.stringMatching(/own copy.*sync --rebuild/),
  });
  await user.json(["sync", "--rebuild"]);
  await user.json(["verify"]);
  expect(await read()).toEqual(before);
});

test("deletions are no damage", async () => {
  const user = copyOf(current);
  const { entry } = await user.json(["tasks", "activity", "add", "1", "--message", "Oops"]);
  await user.json(["tasks", "activity", "delete", "1", entry.entry_id]);
  await user.json(["tasks", "delete", "2", "--confirm"]);

  expect(await user.run(["verify"])).toMatchObject({ status: 0 });
});
