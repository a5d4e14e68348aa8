import { expect } from "vitest";
import { openEmbeddedRelay } from "../../packages/relay/src/embedded.ts";
import { compose } from "../../packages/sdk/src/writes/compose.ts";
import { testDevice } from "../support/devices.ts";
import { atEnd } from "../support/scratch.ts";
import {
  decodeCommit,
  EMPTY_HEAD,
  entryHash,
  judge,
  memoryKeyStore,
  memoryStore,
  randomBytes,
  signCommit,
  toHex,
  withPrefix,
} from "../support/sdk.ts";
import { testTeam } from "../support/team.ts";

export const headOf = (entries) => {
  const { seq, hash } = entries.at(-1) ?? EMPTY_HEAD;
  return { seq, hash };
};

export const commitOf = (entry) => decodeCommit(entry.commit);

/** Numbers and hashes entries anew, as a relay would that means to hide what it did to them. */
export function rechain(entries) {
  let { hash } = EMPTY_HEAD;
  return entries.map((entry, index) => {
    hash = entryHash(hash, entry);
    return { ...entry, seq: index + 1, hash };
  });
}

/** Appends a signed commit with the lifecycle rows that the rules give it, or with `lifecycle` if they refuse it. */
export function appended(entries, signed, lifecycle = []) {
  const rows = new Map();
  const fold = (entry, index) => {
    const verdict = judge(commitOf(entry), index + 1, rows);
    for (const [key, row] of verdict.changed) rows.set(key, row);
    return verdict.lifecycle;
  };
  const entry = { ...signed, receivedAt: entries.at(-1).receivedAt, lifecycle };
  try {
    entries.forEach(fold);
    entry.lifecycle = fold(entry, entries.length);
  } catch {}
  return rechain([...entries, entry]);
}

/** A relay that serves `entries`, whatever they are, `pageSize` at a time. */
export function serving(entries, pageSize = Number.POSITIVE_INFINITY) {
  const head = headOf(entries);
  return {
    pull: async (_caller, _project, after) => ({ head, entries: entries.slice(after, after + pageSize) }),
    rows: async () => ({ head, rows: [] }),
  };
}

/** All that a device has stored, but for when it last heard from its relay, traded heads and read its clock. */
export async function storedBy({ session }) {
  const stored = await session.services.store.read((transaction) => transaction.range(withPrefix("")));
  return stored.filter(([key]) => !/\/(contact|heads)$/.test(key) && key !== "clock");
}

/** Makes copies of `device` as it is now. A `fresh` copy knows its project but has no entry of it. */
export async function snapshot(device) {
  const stored = await storedBy(device);
  const seed = await device.session.services.keyStore.load();
  return async (relay, { fresh = false } = {}) => {
    const store = memoryStore();
    await store.write((transaction) => transaction.write(stored.filter(([key]) => !fresh || !/^p\d+\//.test(key))));
    return testDevice(relay, { store, keyStore: memoryKeyStore(seed) });
  };
}

export const sync = async ({ session }) => (await session.project()).sync();

export async function logOf({ session }, name = undefined) {
  const project = await session.project(name);
  return (await (await project.connect()).transport.pull(project.id, 0)).entries;
}

/** Seals `intents` with a member's real keys, and asks no rule. `alter` may change the commit before it is signed. */
export async function signedBy({ session }, entries, intents, alter = (_commit, _parts) => {}) {
  const write = { id: toHex(randomBytes(16)), time: session.now(), intents };
  const draft = await (await session.project()).local.read((view) => compose(view, write));
  const [commit, parts] = [{ ...draft.commit, seen: headOf(entries) }, draft.parts.flat()];
  alter(commit, parts);
  return signCommit(session.device.signer(), commit, parts);
}

/** A team whose relay lasts for the whole test file. */
export async function lastingTeam(roles) {
  const relay = await openEmbeddedRelay(":memory:");
  atEnd(() => relay.close());
  return testTeam(roles, { relay });
}

export async function expectRefusal(device, reason = /./, act = () => sync(device)) {
  const before = await storedBy(device);
  await expect(act()).rejects.toMatchObject({ code: "INTEGRITY_ERROR", message: expect.stringMatching(reason) });
  // Stored values are replaced, never altered, and comparing them byte by byte would take most of the suite's time.
  const after = await storedBy(device);
  expect(after.map(([key]) => key)).toEqual(before.map(([key]) => key));
  expect(after.filter(([, value], index) => value !== before[index][1])).toEqual([]);
}

/** Both a device that has verified part of the log and one at its first sync refuse `entries`, and store nothing. */
export async function expectAllRefuse(copy, entries, reason = /./) {
  for (const fresh of [false, true]) await expectRefusal(await copy(serving(entries), { fresh }), reason);
}

export async function expectAllAccept(copy, entries) {
  for (const fresh of [false, true]) {
    const device = await copy(serving(entries), { fresh });
    await sync(device);
    expect(await (await device.session.project()).local.read(({ log }) => log.head())).toEqual(headOf(entries));
  }
}
