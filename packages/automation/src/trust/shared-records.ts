import {
  type Author,
  type Context,
  fail,
  hashFields,
  type Project,
  type ProjectView,
  type RecordDeclaration,
  RecordType,
  type RecordVersion,
} from "@openmates/sdk";
import * as z from "zod/mini";
import { type ProjectSettings, readSettings, updateSettings } from "../computer/settings.ts";
import { signer, trustCheck } from "./authors.ts";

const SHORTEST_HASH = 12;

/** What a shared record says of its own writing. Any member can put anything there. */
export interface Provenance {
  origin?: unknown;
  from?: unknown;
}

export const provenanceFields = () => ({ origin: z.optional(z.unknown()), from: z.optional(z.unknown()) });

interface Sharing<Value> {
  /** All of the value that an approval covers. */
  content(value: Value): unknown;
  /** True if nothing of the versions before is left in it, so that their authors do not count. */
  standsAlone(value: Value): boolean;
}

/** A kind of record that any member can write, and whose text reaches an agent only if this computer trusts or approves it. */
export class SharedRecord<Value extends object, Input extends object = object> extends RecordType<Value, Input> {
  readonly content: Sharing<Value>["content"];
  readonly standsAlone: Sharing<Value>["standsAlone"];

  constructor(
    declaration: Sharing<NoInfer<Value>> & Pick<RecordDeclaration<Value, Input>, "kind" | "schema" | "tracksOrigin">,
  ) {
    super({ ...declaration, believedFrom: "writers", goesWithTask: false });
    this.content = declaration.content;
    this.standsAlone = declaration.standsAlone;
  }
}

export interface Version<Value> extends RecordVersion<Value> {
  /** The version that it started from, where that is not the one before. */
  from?: number;
  author: Author;
  hash: string;
}

/** Which authors this device trusts, and which texts its owner has approved. */
export interface TrustPolicy {
  trusts(author: Author): boolean;
  /** @param seq - The entry that wrote it. Going back to an approved text is an edit like any other. */
  approved(hash: string, seq?: number): boolean;
}

/** A shared record's current version, and the newest one that this device may use. */
export interface TrustedVersions<Value> {
  current: Version<Value>;
  /** The newest version that may be used here, which is `current` unless that waits for approval. */
  usable: Version<Value> | undefined;
  /** Who has edited `current` since it was last approved here. */
  authors: Author[];
}

export async function projectSettings({ session, id }: Project): Promise<ProjectSettings> {
  return (await readSettings(session)).projects[id] ?? {};
}

export async function trustPolicy(view: ProjectView, { trust, approved }: ProjectSettings): Promise<TrustPolicy> {
  const upTo = new Map(
    approved?.map((entry) => entry.split(" ")).map(([hash, seq]) => [hash, Number(seq ?? Infinity)]),
  );
  return { trusts: await trustCheck(view, trust), approved: (hash, seq = 0) => seq <= (upTo.get(hash) ?? -1) };
}

/** Reads the call's project, with this device's policy for it. */
export async function readWithPolicy<T>(
  context: Context,
  work: (view: ProjectView, policy: TrustPolicy, project: Project) => Promise<T>,
): Promise<T> {
  const project = await context.project();
  const own = await projectSettings(project);
  return project.read(async (view) => work(view, await trustPolicy(view, own), project));
}

/** Marks a record that an agent writes. Only the signer is proven, so this can only lower trust. */
export const originOf = ({ caller }: Context): { origin?: string } => (caller ? { origin: "agent" } : {});

export function hashOf<Value extends object>(shared: SharedRecord<Value>, id: string, value: Value): string {
  return hashFields("record consent", shared.kind, id, JSON.stringify(shared.content(value)));
}

/** The readable versions, newest first. A deletion erases those before it. */
export async function* versionsOf<Value extends object>(
  view: ProjectView,
  shared: SharedRecord<Value>,
  id: string,
): AsyncGenerator<Version<Value>> {
  for await (const version of shared.versions(view, id)) {
    const { origin, from } = version.value as Provenance;
    const signed = signer(version.account, await view.signerOf(version.seq));
    const author = { ...signed, origin: origin == null ? null : String(origin).slice(0, 40) };
    yield {
      ...version,
      from: typeof from === "number" ? from : undefined,
      author,
      hash: hashOf(shared, id, version.value),
    };
  }
}

export async function currentVersion<Value extends object>(
  view: ProjectView,
  shared: SharedRecord<Value>,
  id: string,
): Promise<Version<Value> | undefined> {
  return (await versionsOf(view, shared, id).next()).value;
}

/** The versions that `versions[start]` is made of, itself first, less those that an approval covers. */
async function* lineageOf<Value extends object>(
  shared: SharedRecord<Value>,
  versionAt: (index: number) => Promise<Version<Value> | undefined>,
  start: number,
  policy: Pick<TrustPolicy, "approved">,
): AsyncGenerator<[index: number, Version<Value>]> {
  // A merged edit can bring back text from before a clearing or an approval.
  let oldest = Infinity;
  for (let index = start, version = await versionAt(index); version; version = await versionAt(++index)) {
    const approved = policy.approved(version.hash, version.seq);
    if (!approved) {
      yield [index, version];
      oldest = Math.min(oldest, version.from ?? Infinity);
    }
    if ((approved || shared.standsAlone(version.value)) && version.version <= oldest) return;
  }
}

/** Reads versions only as far back as they are asked for. */
function versionReader<Value>(versions: AsyncGenerator<Version<Value>>) {
  const read: (Version<Value> | undefined)[] = [];
  return async (index: number): Promise<Version<Value> | undefined> => {
    while (read.length <= index) read.push((await versions.next()).value);
    return read[index];
  };
}

/** An edit does not vouch for the rest of a text, so one untrusted version holds back all that build on it. */
export async function trustedVersions<Value extends object>(
  view: ProjectView,
  shared: SharedRecord<Value>,
  id: string,
  policy: TrustPolicy,
): Promise<TrustedVersions<Value> | undefined> {
  const versionAt = versionReader(versionsOf(view, shared, id));
  const current = await versionAt(0);
  if (!current) return undefined;
  const authors = new Map([[JSON.stringify(current.author), current.author]]);
  for await (const [, { author }] of lineageOf(shared, versionAt, 0, policy))
    authors.set(JSON.stringify(author), author);

  /** The next version that may be usable, if the one at `start` is not. */
  async function instead(start: number): Promise<number | undefined> {
    let isPlain = true;
    for await (const [index, { author, from }] of lineageOf(shared, versionAt, start, policy)) {
      if (!policy.trusts(author)) return (isPlain ? index : start) + 1;
      isPlain &&= from === undefined;
    }
  }
  let usable = 0;
  for (let next = await instead(0); next !== undefined; next = await instead(next)) usable = next;
  return { current, usable: await versionAt(usable), authors: [...authors.values()] };
}

/** All the authors of a record as it was before entry `seq`. */
export async function authorsBefore<Value extends object>(
  view: ProjectView,
  shared: SharedRecord<Value>,
  id: string,
  seq: number,
): Promise<Author[]> {
  const versionAt = versionReader(versionsOf(view, shared, id));
  let start = 0;
  while (((await versionAt(start))?.seq ?? 0) >= seq) start++;
  const authors: Author[] = [];
  for await (const [, { author }] of lineageOf(shared, versionAt, start, { approved: () => false }))
    authors.push(author);
  return authors;
}

/** Approves, on this device, the content whose hash the user was shown. */
export async function approveHash(context: Context, what: string, hash: string, shown: string): Promise<void> {
  if (shown.length < SHORTEST_HASH) fail("USAGE", `Give at least the first ${SHORTEST_HASH} digits of the hash.`);
  if (!hash.startsWith(shown.toLowerCase()))
    fail("VERSION_CONFLICT", `${what} does not have that hash. It may have changed: read it again.`);
  const project = await context.project();
  const { seq } = await project.readConfirmed((view) => view.head());
  await updateSettings(context.session, project.id, (own) => {
    own.approved = [...(own.approved ?? []).filter((entry) => !entry.startsWith(hash)), `${hash} ${seq}`];
  });
  // It may have lifted the hold on a schedule that is due.
  await project.updateDerived((view) => view.setTimer(0));
}
