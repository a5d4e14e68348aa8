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
import { type ProjectSettings, readSettings, settingsOf, updateSettings } from "../computer/settings.ts";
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

  /** What an approval of this value names. */
  hashOf(id: string, value: Value): string {
    return hashFields("record consent", this.kind, id, JSON.stringify(this.content(value)));
  }

  /** As `read`, with its author and its hash. */
  current(view: ProjectView, id: string): Promise<Version<Value> | undefined> {
    return this.#history(view, id)(0);
  }

  /** An edit does not vouch for the rest of a text, so one untrusted version holds back all that build on it. */
  async trusted(view: ProjectView, id: string, policy: TrustPolicy): Promise<TrustedVersions<Value> | undefined> {
    const versionAt = this.#history(view, id);
    const current = await versionAt(0);
    if (!current) return undefined;
    const authors = new Map([[JSON.stringify(current.author), current.author]]);
    for await (const [, { author }] of this.#lineage(versionAt, 0, policy)) authors.set(JSON.stringify(author), author);

    /** The next version that may be usable, if the one at `start` is not. */
    const instead = async (start: number): Promise<number | undefined> => {
      let isPlain = true;
      for await (const [index, { author, from }] of this.#lineage(versionAt, start, policy)) {
        if (!policy.trusts(author)) return (isPlain ? index : start) + 1;
        isPlain &&= from === undefined;
      }
    };
    let usable = 0;
    for (let next = await instead(0); next !== undefined; next = await instead(next)) usable = next;
    return { current, usable: await versionAt(usable), authors: [...authors.values()] };
  }

  /** All the authors of a record as it was before entry `seq`. */
  async authorsBefore(view: ProjectView, id: string, seq: number): Promise<Author[]> {
    const versionAt = this.#history(view, id);
    let start = 0;
    while (((await versionAt(start))?.seq ?? 0) >= seq) start++;
    const authors: Author[] = [];
    for await (const [, { author }] of this.#lineage(versionAt, start, { approved: () => false })) authors.push(author);
    return authors;
  }

  /** Reads versions only as far back as they are asked for. */
  #history(view: ProjectView, id: string): History<Value> {
    const versions = this.versions(view, id);
    const read: (Version<Value> | undefined)[] = [];
    return async (index) => {
      while (read.length <= index) {
        const { value: version } = await versions.next();
        read.push(version && (await this.#withAuthor(view, version)));
      }
      return read[index];
    };
  }

  async #withAuthor(view: ProjectView, version: RecordVersion<Value>): Promise<Version<Value>> {
    const { origin, from } = version.value as Provenance;
    const signed = signer(version.account, await view.signerOf(version.seq));
    const author = { ...signed, origin: origin == null ? null : String(origin).slice(0, 40) };
    const hash = this.hashOf(version.id, version.value);
    return { ...version, from: typeof from === "number" ? from : undefined, author, hash };
  }

  /** The versions that the one at `start` is made of, itself first, less those that an approval covers. */
  async *#lineage(
    versionAt: History<Value>,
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
      if ((approved || this.standsAlone(version.value)) && version.version <= oldest) return;
    }
  }
}

/** A record's versions by how far back they are. The current one is 0. */
type History<Value> = (index: number) => Promise<Version<Value> | undefined>;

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

/** @param settings - By default this device's, as they are now. */
export async function trustPolicy(view: ProjectView, settings?: ProjectSettings): Promise<TrustPolicy> {
  const { trust, approved } = settings ?? (await settingsOf(view));
  const upTo = new Map(
    approved?.map((entry) => entry.split(" ")).map(([hash, seq]) => [hash, Number(seq ?? Infinity)]),
  );
  return { trusts: await trustCheck(view, trust), approved: (hash, seq = 0) => seq <= (upTo.get(hash) ?? -1) };
}

/** Marks a record that an agent writes. Only the signer is proven, so this can only lower trust. */
export const originOf = ({ caller }: Context): { origin?: string } => (caller ? { origin: "agent" } : {});

/** Approves, on this device, the content whose hash the user was shown. */
export async function approveHash(context: Context, what: string, hash: string, shown: string): Promise<void> {
  if (shown.length < SHORTEST_HASH) fail("USAGE", `Give at least the first ${SHORTEST_HASH} digits of the hash.`);
  if (!hash.startsWith(shown.toLowerCase()))
    fail("VERSION_CONFLICT", `${what} does not have that hash. It may have changed: read it again.`);
  const project = await context.project();
  const { seq } = await project.head();
  await updateSettings(context.session, project.id, (own) => {
    own.approved = [...(own.approved ?? []).filter((entry) => !entry.startsWith(hash)), `${hash} ${seq}`];
  });
  // It may have lifted the hold on a schedule that is due.
  await project.updateDerived((view) => view.setTimer(0));
}
