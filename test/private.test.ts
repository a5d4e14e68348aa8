import { mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { newUser, serveRelay, type User } from "./support/cli.ts";
import { filesUnder, placesHolding, recordTraffic } from "./support/leaks.ts";
import { freshPostgres, lacksPostgres, postgresCluster } from "./support/postgres.ts";
import { query } from "./support/sqlite.ts";

const MARKER = "Qz7markerXk41vWy";
const DUE = "2031-05-17";

/** Puts the marker in every field that holds a user's words, and has each index built. */
async function writeEverywhere(user: User, round: string) {
  const project = `${round}-${MARKER}`;
  const cwd = join(user.cwd, project);
  mkdirSync(cwd);
  const tasks = (...args) => user.json(["tasks", ...args], { cwd });
  await user.json(["projects", "create", project], { cwd });
  await user.json(["projects", "link", project], { cwd });
  const fields = ["--description", `Body ${MARKER}`, "--label", MARKER, "--criterion", MARKER, "--due", DUE];
  await tasks("create", "--title", MARKER, ...fields, "--delivery-id", MARKER);
  await tasks("edit", "1", "--title", `New ${MARKER}`, "--description", `New ${MARKER}`, "--add-label", `b${MARKER}`);
  await tasks("block", "1", "--reason-text", MARKER);
  await tasks("activity", "add", "1", "--message", MARKER, "--delivery-id", `comment ${MARKER}`);
  const [task] = (await tasks("list", "--full")).tasks;
  expect(task).toMatchObject({ title: `New ${MARKER}`, blocked_reason: MARKER, due_date: DUE });
  return { task, tasks };
}

function expectNoLeak(places) {
  expect(placesHolding(MARKER, places)).toEqual([]);
  expect(placesHolding(DUE, places)).toEqual([]);
}

test("the search finds a marker however it is spelled", () => {
  const encode = (text, encoding) => Buffer.from(text).toString(encoding);
  const places = {
    folded: MARKER.toLowerCase(),
    wide: Buffer.from(`a${MARKER}b`, "utf16le"),
    base64: encode(`a${MARKER}b`, "base64"),
    both: encode(encode(`ab${MARKER}`, "base64url"), "hex"),
  };
  expect(placesHolding(MARKER, { ...places, clean: "Nothing here" })).toEqual(Object.keys(places));
});

test("no content is in the clear anywhere in the user's home", async () => {
  const user = newUser({ USER: MARKER });
  const { task } = await writeEverywhere(user, "local");
  const files = filesUnder(user.home);
  expect(placesHolding(task.task_id, files)).toEqual([join("state", "relay.db"), join("state", "replica.db")]);
  expectNoLeak(files);
});

test.skipIf(lacksPostgres)("nor in a Postgres dump, the traffic, the relay's log or the outbox", async () => {
  const relay = await serveRelay({ database: await freshPostgres() });
  const wire = await recordTraffic(relay.url);
  const user = newUser({ USER: MARKER });
  await writeEverywhere(user, "uploaded");
  await user.json(["relay", "use", wire.url, "--token", relay.token]);
  const { task, tasks } = await writeEverywhere(user, "remote");
  const { stdout, stderr } = await relay.stop();
  expect((await tasks("create", "--title", `Offline ${MARKER}`)).task.pending).toBe(true);

  const outside = { dump: await (await postgresCluster()).dump(relay.database), traffic: wire.captured() };
  expect(placesHolding(task.task_id, outside)).toEqual(["dump", "traffic"]);
  expect(stderr + stdout).toContain('"call":"push"');
  expectNoLeak({ ...outside, log: stdout + stderr, ...filesUnder(user.home) });
});

describe("deleted ciphertext is gone", () => {
  const NEWEST_PART = "SELECT bytes FROM parts WHERE subject = ? ORDER BY seq DESC, slot DESC LIMIT 1";

  /** Pieces from all along it, each short enough that few straddle two database pages. */
  function holders(ciphertext, places) {
    const pieces = [0.1, 0.5, 0.9].map((along) => ciphertext.subarray(ciphertext.length * along).subarray(0, 24));
    return [...new Set(pieces.flatMap((piece) => placesHolding(piece, places)))].sort();
  }

  const databasesHolding = (ciphertext, folder) => [
    ...new Set(holders(ciphertext, filesUnder(folder)).map((name) => name.replace(/-wal$/, ""))),
  ];

  async function comment(user, message) {
    return (await user.json(["tasks", "activity", "add", "1", "--message", message])).entry;
  }

  test.for([20, 20_000])("from the embedded relay and the replica, for %i characters", async (length) => {
    const user = newUser();
    const text = "x".repeat(length);
    const { task } = await user.json(["tasks", "create", "--title", "Task", "--description", text]);
    const newestPart = () => query(join(user.stateDir, "relay.db"), NEWEST_PART, task.task_id)[0].bytes;
    const body = newestPart();
    const { entry_id } = await comment(user, text);
    const said = newestPart();
    expect(databasesHolding(said, user.stateDir)).toEqual(["relay.db", "replica.db"]);

    await user.json(["tasks", "activity", "delete", "1", entry_id]);
    expect(databasesHolding(said, user.stateDir)).toEqual([]);
    expect(databasesHolding(body, user.stateDir)).toEqual(["relay.db", "replica.db"]);

    await user.json(["tasks", "delete", "1", "--confirm"]);
    expect(databasesHolding(body, user.stateDir)).toEqual([]);
    await user.json(["verify"]);
  });

  /** Deletes a comment that was made before the project moved to `relay`. */
  async function deleteThrough(relay, onRelay) {
    const user = newUser();
    const { task } = await user.json(["tasks", "create", "--title", "Task"]);
    const { entry_id } = await comment(user, "Said too much");
    const [{ bytes }] = query(join(user.stateDir, "relay.db"), NEWEST_PART, task.task_id);
    await user.json(["relay", "use", relay.url, "--token", relay.token]);
    expect(await onRelay(bytes)).not.toEqual([]);

    await user.json(["tasks", "activity", "delete", "1", entry_id]);
    expect(await onRelay(bytes)).toEqual([]);
    expect(databasesHolding(bytes, user.stateDir)).toEqual([]);
    await relay.stop();
  }

  test("from a running relay's files, and from the embedded relay that the project left", async () => {
    const relay = await serveRelay();
    await deleteThrough(relay, (bytes) => databasesHolding(bytes, dirname(relay.database)));
  });

  test.skipIf(lacksPostgres)("from a Postgres dump", async () => {
    const relay = await serveRelay({ database: await freshPostgres() });
    const cluster = await postgresCluster();
    await deleteThrough(relay, async (bytes) => holders(bytes, { dump: await cluster.dump(relay.database) }));
  });
});
