import { randomUUID } from "node:crypto";
import {
  createClient,
  hashBytes,
  type Key,
  openSession,
  operations,
  randomBytes,
  subjectOf,
  toHex,
} from "../packages/host/src/index.ts";
import { seedOfToken } from "../packages/sdk/src/codes/code.ts";
import { withPrefix } from "../packages/sdk/src/platform.ts";
import { Device } from "../packages/sdk/src/replica/device.ts";
import { placeOf } from "../packages/sdk/src/replica/view.ts";
import {
  accountId,
  type Change,
  type Commit,
  type Entry,
  encodeJson,
  encodePlace,
  entryHash,
  judge,
  seal,
  signCommit,
  subjectKey,
} from "../test/support/sdk.ts";
import type { SampleTask } from "./corpus.ts";
import type { BenchRelay, Env } from "./harness.ts";
import { createIntents } from "./seed.ts";

const WRITERS = 3;
const UPLOAD_ENTRIES = 1500;

/**
 * Puts a team's history on `relay`: for each task a creation, a comment and an edit, each in a commit of its own, by
 * three devices in turn. It seals and signs them itself, since that many commands would take far longer.
 * @returns A token, with which a new device can read the project.
 */
export async function seedHistory(env: Env, relay: BenchRelay, tasks: SampleTask[]): Promise<string> {
  const session = await openSession({ env });
  const client = createClient(session, operations);
  await client.relay.use(relay.url, { token: relay.token });
  const newToken = async (): Promise<string> => (await client.tokens.create({ role: "member" })).token;
  const writers: Device[] = [];
  while (writers.length < WRITERS) writers.push(new Device(seedOfToken(await newToken())));
  const readersToken = await newToken();

  const project = await session.project();
  const { transport } = await project.connect();
  const { rows, epochKey, ...start } = await project.read(async ({ log, keys }) => ({
    rows: new Map(await log.rowRange<unknown>(withPrefix(""))),
    epochKey: (await keys.get(1)) as Key,
    head: await log.head(),
  }));
  let { head } = start;
  const entries: Entry[] = [];

  function append(header: object, contents: { card?: object; body?: object; comment?: object }): void {
    const change = header as Change;
    const key = subjectKey(epochKey, project.id, subjectOf(change));
    const parts = Object.entries(contents).map(([purpose, content]) => {
      const part = seal(key, encodePlace(placeOf(project.id, 1, change, purpose as "card")), encodeJson(content));
      Object.assign(change, { [purpose === "comment" ? "text" : purpose]: hashBytes(part) });
      return part;
    });
    const writer = writers[head.seq % WRITERS] as Device;
    const commit: Commit = {
      project: project.id,
      account: accountId(writer.id),
      device: writer.id,
      time: session.now(),
      seen: head,
      epoch: 1,
      intent: toHex(randomBytes(16)),
      changes: [change],
    };
    const { changed, lifecycle } = judge(commit, head.seq + 1, rows);
    for (const [name, row] of changed) rows.set(name, row);
    const entry = { ...signCommit(writer.signer(), commit, parts), receivedAt: commit.time, lifecycle };
    head = { seq: head.seq + 1, hash: entryHash(head.hash, entry) };
    entries.push({ ...entry, ...head });
  }

  for (const [index, { task, card, description }] of createIntents(tasks).entries()) {
    append({ type: "task.create", task, status: "todo", assignee: null }, { card, body: { description } });
    append({ type: "comment.add", task, comment: randomUUID() }, { comment: { message: card.title } });
    const status = index % 2 ? "in_progress" : undefined;
    append({ type: "task.update", task, base: 1, status }, { card: { ...card, priority: 3 } });
    if (entries.length >= UPLOAD_ENTRIES || index === tasks.length - 1) {
      await transport.extend(project.id, entries.splice(0), true);
    }
  }
  await client.close();
  return readersToken;
}
