import {
  type Context,
  fail,
  hashFields,
  type Project,
  type Replica,
  rowKey,
  versionWritten,
  withPrefix,
} from "@openmates/sdk";
import type { LogEvent } from "@openmates/sdk/replica/log";
import type { Author } from "@openmates/sdk/tasks/authors";
import { type ProjectSettings, readSettings, updateSettings } from "../computer/settings.ts";
import { signer, trustCheck } from "./trust.ts";

const SHORTEST_HASH = 12;

/** A kind of record that any member can write, and whose text may reach an agent. */
export interface SharedKind<Value> {
  kind: string;
  parse(content: unknown): Value | undefined;
  /** All of the value that an approval covers. */
  content(value: Value): unknown;
  /** True if nothing of the versions before is left in it, so that their authors do not count. */
  standsAlone(value: Value): boolean;
}

export interface Version<Value> {
  value: Value;
  version: number;
  time: number;
  author: Author;
  hash: string;
}

/** This computer's view of whose words may be acted on. */
export interface Judge {
  trusts(author: Author): boolean;
  approved(hash: string): boolean;
}

export interface Standing<Value> {
  current: Version<Value>;
  /** The newest version that may be used here, which is `current` unless that waits for approval. */
  usable: Version<Value> | undefined;
  /** Who had a hand in `current` since it was last approved here. */
  authors: Author[];
}

export async function projectSettings({ session, id }: Project): Promise<ProjectSettings> {
  return (await readSettings(session)).projects[id] ?? {};
}

export async function judgeOf(view: Replica, { trust, approved }: ProjectSettings): Promise<Judge> {
  const hashes = new Set(approved);
  return { trusts: await trustCheck(view, trust), approved: (hash) => hashes.has(hash) };
}

/** What a record says of its own writing. Only the signer is proven, so this can only lower trust. */
export const originOf = ({ caller }: Context): { origin?: string } => (caller ? { origin: "agent" } : {});

export function hashOf<Value>(shared: SharedKind<Value>, id: string, value: Value): string {
  return hashFields("record consent", shared.kind, id, JSON.stringify(shared.content(value)));
}

/** The readable versions, newest first. A deletion erases those before it. */
export async function* versionsOf<Value>(
  view: Replica,
  shared: SharedKind<Value>,
  id: string,
): AsyncGenerator<Version<Value>> {
  for await (const event of view.log.events(`${shared.kind}:${id}`, { reverse: true, limit: 4 })) {
    const content = await view.open(event, "record");
    const value = content && shared.parse(content);
    if (value) yield { value, ...(await factsOf(view, event, content.origin)), hash: hashOf(shared, id, value) };
  }
}

async function factsOf(
  view: Replica,
  event: LogEvent,
  origin: unknown,
): Promise<Omit<Version<never>, "value" | "hash">> {
  const { account, change, time, at } = event;
  const author = {
    ...signer(account, await view.log.deviceAt(at[0])),
    origin: origin == null ? null : String(origin).slice(0, 40),
  };
  return { version: versionWritten(change), time, author };
}

export async function currentVersion<Value>(
  view: Replica,
  shared: SharedKind<Value>,
  id: string,
): Promise<Version<Value> | undefined> {
  return (await versionsOf(view, shared, id).next()).value;
}

/** The ids of a kind's records that are not deleted, and start with `prefix`. */
export async function recordIds(view: Replica, kind: string, prefix = ""): Promise<string[]> {
  const start = rowKey.record(kind, "");
  const rows = await view.log.rowRange<{ deleted: boolean }>(withPrefix(start + prefix));
  return rows.flatMap(([key, { deleted }]) => (deleted ? [] : key.slice(start.length)));
}

/** An edit does not vouch for the rest of a text, so one untrusted version holds back all that build on it. */
export async function standingOf<Value>(
  view: Replica,
  shared: SharedKind<Value>,
  id: string,
  judge: Judge,
): Promise<Standing<Value> | undefined> {
  let current: Version<Value> | undefined;
  let usable: Version<Value> | undefined;
  const authors = new Map<string, Author>();
  let inCurrent = true;
  for await (const version of versionsOf(view, shared, id)) {
    current ??= version;
    usable ??= version;
    const approved = judge.approved(version.hash);
    if (inCurrent && (!approved || version === current)) authors.set(JSON.stringify(version.author), version.author);
    if (approved) break;
    if (!judge.trusts(version.author)) usable = undefined;
    if (!shared.standsAlone(version.value)) continue;
    if (usable) break;
    inCurrent = false;
  }
  return current && { current, usable, authors: [...authors.values()] };
}

/** Lets this computer use the content whose hash the owner was shown. */
export async function approveHash(context: Context, what: string, hash: string, shown: string): Promise<void> {
  if (shown.length < SHORTEST_HASH) fail("USAGE", `Give at least the first ${SHORTEST_HASH} digits of the hash.`);
  if (!hash.startsWith(shown.toLowerCase()))
    fail("VERSION_CONFLICT", `${what} does not have that hash. It may have changed: read it again.`);
  await updateSettings(context.session, (await context.project()).id, (own) => {
    own.approved = [...new Set([...(own.approved ?? []), hash])];
  });
}
