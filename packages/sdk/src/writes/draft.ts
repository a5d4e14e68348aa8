import { encodeJson, hashBytes, type Key, seal } from "@openmates/crypto";
import {
  type Change,
  type Commit,
  encodePlace,
  fail,
  type Head,
  hasTooManyValues,
  judge,
  LIMITS,
  lapsedTokens,
  OpenMatesError,
  type RosterRow,
  rowsRead,
  subjectKey,
  subjectOf,
  type Verdict,
} from "@openmates/protocol";
import {
  CONTENT_SCHEMAS,
  type Content,
  type ContentPurpose,
  DEEPEST_NESTING,
  isWellFormed,
  nestsTooDeep,
} from "../model/content.ts";
import type { Write } from "../model/intents.ts";
import { rosterOf } from "../people/roster.ts";
import { type ProjectView, placeOf } from "../replica/view.ts";
import { readClock } from "../store/clock-record.ts";

type Contents = { [Purpose in ContentPurpose]?: Content<Purpose> };

/** In the order in which parts travel, with the header field that holds each one's hash. */
const HASH_FIELDS = {
  card: "card",
  body: "body",
  note: "note",
  comment: "text",
  files: "files",
  record: "value",
} as const;

/** Leaves room in a request for the commit itself. */
const MOST_PART_BYTES = LIMITS.requestBytes - 1024 * 1024;

/** The tokens to remove at `time`. That cannot be undone, so a leap of the clock ends none until it is believed. */
export async function tokensToEnd(replica: ProjectView, roster: RosterRow, time: number): Promise<string[]> {
  if (lapsedTokens(roster, time).length === 0) return [];
  return lapsedTokens(roster, (await readClock(replica.deviceData, time)).settled);
}

/**
 * The current key, unless a new epoch is due: after a removal, when a token has lapsed, when this device's wrap did
 * not open, or when whoever started the epoch kept earlier keys out of it.
 */
export async function soundKey(replica: ProjectView, time: number): Promise<Key | undefined> {
  const { epoch, needsEpoch } = await replica.state();
  const lapsed = await tokensToEnd(replica, await rosterOf(replica), time);
  const hasLapsed = lapsed.length > 0 && !(await (await import("./key-changes.ts")).browserHasShutOut(replica, lapsed));
  return needsEpoch || hasLapsed || (await replica.keys.withholds(epoch)) ? undefined : replica.keys.get(epoch);
}

/** A commit in the making, against one state of a replica. */
export class Draft {
  readonly replica: ProjectView;
  readonly changes: Change[] = [];
  /** By change. */
  readonly parts: Uint8Array[][] = [];
  epoch: number;
  /** Undefined while content needs a new epoch. */
  key: Key | undefined;
  readonly #write: Write;
  readonly #seen: Head;
  #bytes = 0;

  /** @param seen - The replica's head, where `epoch` is the newest. */
  constructor(replica: ProjectView, write: Write, seen: Head, epoch: number) {
    this.replica = replica;
    this.#write = write;
    this.#seen = seen;
    this.epoch = epoch;
  }

  get commit(): Commit {
    const { project, account, device } = this.replica;
    const { time, id: intent } = this.#write;
    return { project, account, device, time, seen: this.#seen, epoch: this.epoch, intent, changes: this.changes };
  }

  /** What the rules make of the changes so far. Throws their refusal. */
  async judge(): Promise<Verdict> {
    const { commit } = this;
    const rows = await this.replica.log.rows(rowsRead(commit));
    try {
      return judge(commit, this.#seen.seq + 1, rows);
    } catch (error) {
      // The rules cannot know the project's key. They never see users' text, so every id in a refusal is theirs.
      if (error instanceof OpenMatesError)
        error.message = error.message.replace(/\bTASK-(\d+)/g, (_, number) => this.replica.taskName(Number(number)));
      throw error;
    }
  }

  async contentKey(): Promise<Key> {
    if (!this.key) await (await import("./key-changes.ts")).startEpoch(this);
    return this.key as Key;
  }

  add(change: Change, parts: Uint8Array[] = []): void {
    for (const part of parts) this.#bytes += part.length;
    if (this.#bytes > MOST_PART_BYTES)
      fail("LIMIT_EXCEEDED", "This is more than the 16 MiB that one request may carry.");
    if (this.changes.length === LIMITS.changesPerCommit) {
      fail("LIMIT_EXCEEDED", `One write may make at most ${LIMITS.changesPerCommit} changes.`);
    }
    this.changes.push(change);
    this.parts.push(parts);
  }

  /** Seals `contents` for a change, and fills in their hashes. */
  async addSealed(header: Partial<Change>, contents: Contents): Promise<void> {
    const change = { ...header } as Change;
    const { project } = this.replica;
    const key = subjectKey(await this.contentKey(), project, subjectOf(change));
    const parts: Uint8Array[] = [];
    for (const purpose of Object.keys(HASH_FIELDS) as ContentPurpose[]) {
      const content = contents[purpose];
      if (!content) continue;
      // What readers would take for rubbish must never be written.
      if (nestsTooDeep(content)) fail("LIMIT_EXCEEDED", `Values can nest at most ${DEEPEST_NESTING} deep.`);
      const fault = !isWellFormed(purpose, content) && CONTENT_SCHEMAS[purpose]().safeParse(content).error?.issues[0];
      if (fault) {
        const limit = fault.code === "too_big" ? `is past its limit of ${fault.maximum}` : undefined;
        fail(
          limit ? "LIMIT_EXCEEDED" : "INVALID_INPUT",
          `The field ${fault.path.join(".")} ${limit ?? "is not valid"}.`,
        );
      }
      const json = encodeJson(content);
      if (hasTooManyValues(json)) fail("LIMIT_EXCEEDED", `One part can hold at most ${LIMITS.jsonValues} values.`);
      const part = seal(key, encodePlace(placeOf(project, this.epoch, change, purpose)), json);
      Object.assign(change, { [HASH_FIELDS[purpose]]: hashBytes(part) });
      parts.push(part);
    }
    this.add(change, parts);
  }
}
