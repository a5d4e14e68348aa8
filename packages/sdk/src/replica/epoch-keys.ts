import { asKey, fromHex, KEY_BYTES, type Key, open, toHex } from "@openmates/crypto";
import { type ChangeOf, epochCommitment, previousKeyPlace, rowKey, subjectKey, wrapPlace } from "@openmates/protocol";
import type { Device } from "./device.ts";
import type { LogEvent, StoredLog } from "./log.ts";

/** A project's epoch keys. They are unwrapped once, when the log brings them, and kept under the local key. */
export class EpochKeys {
  readonly #log: StoredLog;
  readonly #project: string;
  readonly #device: Device;
  readonly #byEpoch = new Map<number, Key>();

  constructor(log: StoredLog, project: string, device: Device) {
    this.#log = log;
    this.#project = project;
    this.#device = device;
  }

  /** Starts the names that the keys are stored under. */
  get prefix(): string {
    return `${this.#log.prefix}k/`;
  }

  /** Undefined if this device was never given a key that matches the log's commitment. */
  async get(epoch: number): Promise<Key | undefined> {
    const known = this.#byEpoch.get(epoch);
    if (known) return known;
    const row = await this.#log.row(rowKey.epoch(epoch));
    if (!row) return undefined;
    const key =
      this.#device.epochKeys.get(this.#id(epoch, row.commitment)) ?? (await this.#stored(epoch, row.commitment));
    if (key) {
      this.#byEpoch.set(epoch, key);
      this.remember(epoch, row.commitment, key);
    }
    return key;
  }

  /** Spares this device the unwrapping of a key that it made itself. */
  remember(epoch: number, commitment: string, key: Key): void {
    this.#device.epochKeys.set(this.#id(epoch, commitment), key);
  }

  /** Whether the epoch's key leads to fewer earlier keys than this device holds, so that a newcomer would lack some. */
  async withholds(epoch: number): Promise<boolean> {
    return epoch > 1 && (await this.#log.transaction.get(this.#withholdsName())) === String(epoch);
  }

  /** Stores every key that the log now lets this device reach. Returns the oldest epoch among the new ones. */
  async learn(): Promise<number | undefined> {
    let oldest: number | undefined;
    const offered = new Map<number, Key[]>();
    const newest = (await this.#log.row(rowKey.log))?.epoch ?? 0;
    let passedOn: Key[] = [];
    for (let epoch = newest; epoch > 0; epoch--) {
      const row = await this.#log.row(rowKey.epoch(epoch));
      const start = (row && (await this.#log.event("log", row.at))) as LogEvent<ChangeOf<"epoch.start">> | undefined;
      if (!row || !start) continue;
      const matches = (key: Key | null): key is Key =>
        !!key && epochCommitment(key, this.#project, epoch) === row.commitment;
      const stored = await this.#stored(epoch, row.commitment);
      const key =
        stored ??
        (await this.get(epoch)) ??
        offered.get(epoch)?.find(matches) ??
        (await this.#unwrap(start)).find(matches);
      if (!key) continue;
      if (!stored) {
        await this.#device.vault.put(this.#log.transaction, this.#name(epoch, row.commitment), toHex(key));
        oldest = epoch;
      }
      const earlierKeys = this.#earlierKeys(start, key);
      if (epoch === newest) passedOn = earlierKeys;
      else if (!matches(passedOn[epoch - 1] ?? null))
        await this.#log.transaction.write([[this.#withholdsName(), String(newest)]]);
      for (const [index, earlier] of earlierKeys.entries()) {
        const candidates = offered.get(index + 1) ?? [];
        candidates.push(earlier);
        offered.set(index + 1, candidates);
      }
    }
    return oldest;
  }

  #earlierKeys({ change, parts }: LogEvent<ChangeOf<"epoch.start">>, key: Key): Key[] {
    const place = previousKeyPlace(this.#project, change.epoch);
    const keys = change.previous && parts[0] && open(subjectKey(key, this.#project, "log"), place, parts[0]);
    if (!keys || keys.length !== (change.epoch - 1) * KEY_BYTES) return [];
    return Array.from({ length: change.epoch - 1 }, (_, n) => asKey(keys.subarray(n * KEY_BYTES, (n + 1) * KEY_BYTES)));
  }

  /** What opens of the wrap made for this device when the epoch started, or when the device was added during it. */
  async #unwrap({ change, parts }: LogEvent<ChangeOf<"epoch.start">>): Promise<(Key | null)[]> {
    const { id } = this.#device;
    const index = change.wraps.findIndex(({ device }) => device === id);
    const row = await this.#log.row(rowKey.device(id));
    const added = row && (await this.#log.event("log", row.addedAt));
    const wrap =
      index >= 0
        ? parts[index + (change.previous ? 1 : 0)]
        : added?.epoch === change.epoch
          ? added.parts[0]
          : undefined;
    if (!wrap) return [];
    const { unwrapKey } = await import("@openmates/crypto/wrap");
    return [await unwrapKey(this.#device.wrapSeed(), wrapPlace(this.#project, change.epoch, id), wrap)];
  }

  async #stored(epoch: number, commitment: string): Promise<Key | undefined> {
    const hex = await this.#device.vault.get<string>(this.#log.transaction, this.#name(epoch, commitment));
    return hex === undefined ? undefined : asKey(fromHex(hex));
  }

  /** A member can copy a commitment from another epoch or project, so that alone names no key. */
  #id(epoch: number, commitment: string): string {
    return `${this.#project}/${epoch}/${commitment}`;
  }

  #withholdsName(): string {
    return `${this.prefix}withholds`;
  }

  #name(epoch: number, commitment: string): string {
    return `${this.prefix}${epoch}/${commitment}`;
  }
}
