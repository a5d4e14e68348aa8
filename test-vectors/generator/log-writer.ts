import { wrapKey } from "../../packages/crypto/src/wrap.ts";
import { Device } from "../../packages/sdk/src/replica/device.ts";
import {
  accountId,
  type Change,
  type Commit,
  type ContentPurpose,
  concat,
  decodeCommit,
  EMPTY_HEAD,
  type Entry,
  encodeJson,
  encodePlace,
  entryHash,
  epochCommitment,
  fromHex,
  type Head,
  hashBytes,
  judge,
  type Key,
  NO_HASH,
  placeOf,
  previousKeyPlace,
  projectId,
  type Rows,
  seal,
  subjectKey,
  subjectOf,
  toHex,
  wrapPlace,
} from "../../test/support/sdk.ts";
import { fixedKey, nextNonce, TIME } from "./cases.ts";

/** A change, and its sealed parts. */
export type Sealed = [change: object, ...parts: Uint8Array[]];

export interface Writing {
  /** Laid over the commit before it is signed. */
  commit?: Partial<Commit>;
  /** Alters the commit's text before it is signed. */
  text?(json: string): string;
  /** Laid over the entry before it is hashed. */
  entry?: Partial<Entry>;
}

export const alice = new Device(fixedKey("alice"));
export const bob = new Device(fixedKey("bob"));
export const carol = new Device(fixedKey("carol"));
export const epochKey = (epoch: number): Key => fixedKey(`epoch ${epoch}`);
const HASH_FIELDS: Record<string, string> = { comment: "text", record: "value" };

/** Makes entries with no regard for the rules. */
export class LogWriter {
  readonly entries: Entry[] = [];
  project = NO_HASH;
  epoch = 0;

  get head(): Head {
    const { seq, hash } = this.entries.at(-1) ?? EMPTY_HEAD;
    return { seq, hash };
  }

  /** The entry that would come next. */
  next(author: Device, changes: Sealed[], writing: Writing = {}): Entry {
    const { head, project, epoch } = this;
    const text = JSON.stringify({
      project,
      account: accountId(author.id),
      device: author.id,
      time: TIME + head.seq,
      seen: head,
      epoch,
      intent: toHex(fixedKey(`intent ${head.seq}`).subarray(0, 16)),
      changes: changes.map(([change]) => change),
      ...writing.commit,
    });
    const commit = new TextEncoder().encode(writing.text?.(text) ?? text);
    const entry = {
      receivedAt: TIME + head.seq + 1,
      commit,
      signature: author.signer().sign("commit", commit),
      lifecycle: [],
      parts: changes.flatMap(([, ...parts]) => parts),
      ...writing.entry,
    };
    return { seq: head.seq + 1, hash: entryHash(head.hash, entry), ...entry };
  }

  append(author: Device, changes: Sealed[], lifecycle: Entry["lifecycle"] = []): void {
    const entry = this.next(author, changes, { entry: { lifecycle } });
    if (this.entries.push(entry) === 1) this.project = projectId(entry.commit);
  }

  /** What the rules make of the entries. */
  rows(): object {
    const rows: Rows = new Map();
    for (const { commit, seq } of this.entries) {
      for (const [name, row] of judge(decodeCommit(commit), seq, rows).changed) rows.set(name, row);
    }
    return Object.fromEntries(rows);
  }

  content(header: object, contents: Partial<Record<ContentPurpose, object>>, epoch = this.epoch): Sealed {
    const change = { ...header } as Change;
    const key = subjectKey(epochKey(epoch), this.project, subjectOf(change));
    const parts = Object.entries(contents).map(([purpose, content]) => {
      const place = encodePlace(placeOf(this.project, epoch, change, purpose as ContentPurpose));
      const part = seal(key, place, encodeJson(content), nextNonce);
      Object.assign(change, { [HASH_FIELDS[purpose] ?? purpose]: hashBytes(part) });
      return part;
    });
    return [change, ...parts];
  }

  async addDevice(device: Device, fields: object = {}): Promise<Sealed> {
    const wrap = await this.#wrap(device, this.epoch);
    return [{ type: "device.add", proof: await device.prove(), wrap: hashBytes(wrap), ...fields }, wrap];
  }

  async startEpoch(epoch: number, devices: Device[]): Promise<Sealed> {
    const { project } = this;
    const earlier = concat(Array.from({ length: epoch - 1 }, (_, index) => epochKey(index + 1)));
    const logKey = subjectKey(epochKey(epoch), project, "log");
    const previous = epoch > 1 ? [seal(logKey, previousKeyPlace(project, epoch), earlier, nextNonce)] : [];
    const wraps = await Promise.all(devices.map((device) => this.#wrap(device, epoch)));
    const change = {
      type: "epoch.start",
      epoch,
      commitment: epochCommitment(epochKey(epoch), project, epoch),
      previous: previous.map(hashBytes)[0],
      wraps: devices.map(({ id }, index) => ({ device: id, wrap: hashBytes(wraps[index] as Uint8Array) })),
    };
    return [change, ...previous, ...wraps];
  }

  async #wrap(device: Device, epoch: number): Promise<Uint8Array> {
    return wrapKey(fromHex((await device.prove()).wrapKey), wrapPlace(this.project, epoch, device.id), epochKey(epoch));
  }
}
