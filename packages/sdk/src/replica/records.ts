import { type BlobRef, type RecordRow, rowKey } from "@openmates/protocol";
import type * as z from "zod/mini";
import type { Intent } from "../model/intents.ts";
import { type ProjectView, type RecordRange, versionWritten } from "./view.ts";

/** One version of a record. Only its signer is proven. */
export interface RecordVersion<Value> {
  id: string;
  value: Value;
  version: number;
  /** The entry that holds it. `ProjectView.signerOf` gives its device. */
  seq: number;
  time: number;
  account: string;
}

export type BelievedFrom<Value> = (version: RecordVersion<Value>) => boolean | Promise<boolean>;

export interface RecordDeclaration<Value, Input> {
  /** The relay sees it. */
  kind: string;
  /** Any member can seal anything, so a version that does not fit is passed over. Wrap it in `lazy`. */
  schema(): z.ZodMiniType<Value, Input>;
  /** Whose versions count: those of anyone whom the rules let write, or those that pass the test which this makes. */
  believedFrom: "writers" | ((view: ProjectView, id: string) => BelievedFrom<Value> | Promise<BelievedFrom<Value>>);
  /** Its id starts with a task's, and it is erased with that task. */
  goesWithTask: boolean;
  /** Each version builds on the text of earlier ones. A repair that may have mixed in another's sets its `origin`. */
  tracksOrigin?: boolean;
}

export interface VersionRange {
  oldestFirst?: boolean;
  /** Stops at versions from before this entry. Only for the newest first. */
  since?: number;
}

/** Nearly every reader wants only one version. */
const VERSIONS_AT_ONCE = 2;

/** A kind of sealed, versioned value in a project's log, such as a member's profile. */
export class RecordType<Value extends object = object, Input extends object = Value> {
  readonly kind: string;
  readonly goesWithTask: boolean;
  readonly tracksOrigin?: boolean;
  readonly #declaration: RecordDeclaration<Value, Input>;

  constructor(declaration: RecordDeclaration<Value, Input>) {
    this.kind = declaration.kind;
    this.goesWithTask = declaration.goesWithTask;
    this.tracksOrigin = declaration.tracksOrigin;
    this.#declaration = declaration;
  }

  /** The versions that count, newest first. A deletion erases those before it. */
  async *versions(
    view: ProjectView,
    id: string,
    { oldestFirst, since = 0 }: VersionRange = {},
  ): AsyncGenerator<RecordVersion<Value>> {
    const { schema, believedFrom } = this.#declaration;
    const range = { reverse: !oldestFirst, limit: VERSIONS_AT_ONCE };
    let believes: BelievedFrom<Value> | undefined;
    for await (const event of view.log.events(this.subject(id), range)) {
      const { time, account, change } = event;
      const [seq] = event.at;
      if (seq < since) return;
      const value = schema().safeParse(await view.open(event, "record")).data;
      if (!value) continue;
      const version = { id, value, version: versionWritten(change), seq, time, account };
      if (believedFrom !== "writers") believes ??= await believedFrom(view, id);
      if (!believes || (await believes(version))) yield version;
    }
  }

  /** The newest version that counts. */
  async read(view: ProjectView, id: string, range?: VersionRange): Promise<RecordVersion<Value> | undefined> {
    return (await this.versions(view, id, range).next()).value;
  }

  async readAll(view: ProjectView, range?: RecordRange): Promise<RecordVersion<Value>[]> {
    const records: RecordVersion<Value>[] = [];
    for (const [id] of await this.list(view, range)) records.push(...[(await this.read(view, id)) ?? []].flat());
    return records;
  }

  /** What the relay knows of each record, in the order of their ids. It opens none. */
  list(view: ProjectView, range?: RecordRange): Promise<[id: string, state: RecordRow][]> {
    return view.recordIds(this.kind, range);
  }

  /** What the relay knows of one record, which may be deleted. */
  state(view: ProjectView, id: string): Promise<RecordRow | undefined> {
    return view.log.row(rowKey.record(this.kind, id));
  }

  /** Without `ifVersion` it builds on the record as the plan saw it, so of two writers one plans again. */
  put(id: string, value: Input, options: { ifVersion?: number; blobs?: BlobRef[] } = {}): Intent & { id: string } {
    return { type: "record", kind: this.kind, id, value: value as Record<string, unknown>, ...options };
  }

  /** Nothing if there is no such record. */
  async erase(view: ProjectView, id: string): Promise<Intent[]> {
    return (await this.state(view, id))?.deleted === false
      ? [{ type: "record", kind: this.kind, id, value: null }]
      : [];
  }

  /** What its keys and blobs are filed under. */
  subject(id: string): string {
    return `${this.kind}:${id}`;
  }
}
