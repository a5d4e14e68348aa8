import {
  type CheckedEntry,
  EMPTY_HEAD,
  erasedBy,
  fail,
  type Head,
  isLive,
  ownerOf,
  rowKey,
  suggest,
  type TaskRow,
} from "@openmates/protocol";
import type { Project } from "../project/project.ts";
import { type Access, heldAccess } from "../replica/access.ts";
import type { Replica } from "../replica/replica.ts";
import { scanRange, withPrefix } from "../store/store.ts";
import { expectingLog, failAsLost, pull } from "../sync/pull.ts";
import { ignoring } from "../util/ignoring.ts";
import type { AuditedLog } from "./audited-log.ts";

function damaged(what: string): never {
  const advice = suggest("To fetch it again from the relay, run", "sync", { rebuild: true });
  return fail("INTEGRITY_ERROR", `This device's own copy is damaged, at ${what}.`, advice);
}

async function readablePin({ log }: Replica): Promise<Head | undefined> {
  try {
    const pin = await log.head();
    return Number.isSafeInteger(pin?.seq) && typeof pin.hash === "string" ? pin : undefined;
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
  }
}

export async function soundPin(replica: Replica): Promise<Head> {
  return (await readablePin(replica)) ?? damaged("its head");
}

/** The names under `prefix` whose sealed values do not open. */
async function unopenable({ log, vault }: Replica, prefix: string): Promise<string[]> {
  const names: string[] = [];
  for await (const found of scanRange(log.transaction, withPrefix(prefix))) {
    for (const [name, value] of found) if (typeof value !== "string" && !vault.opens(name, value)) names.push(name);
  }
  return names;
}

async function indexHolds({ log, index }: Replica): Promise<boolean> {
  const start = rowKey.task("");
  let unlisted = 0;
  for await (const rows of log.rowTexts(start)) {
    const live = rows.filter(([, json]) => isLive(JSON.parse(json) as TaskRow));
    if ((await index.tasks(live.map(([key]) => key.slice(start.length)))).length !== live.length) return false;
    unlisted += live.length;
  }
  for await (const page of index.list.scan()) unlisted -= page.length;
  return unlisted === 0;
}

/** Compares a replica with a log that is being checked from its first entry, while other processes go on writing. */
export class ReplicaCheck {
  /** What differs, unless a later deletion explains it: subject → item → entry. */
  readonly #suspects = new Map<string, Map<string, number>>();
  readonly #access: Access;

  constructor(access: Access) {
    this.#access = access;
  }

  async compareEntries(entries: CheckedEntry[]): Promise<void> {
    await this.#access.read(async ({ log }) => {
      const pin = await log.head();
      for (const checked of entries) {
        const { seq } = checked.entry;
        if (seq <= pin.seq && !(await log.holdsEntry(checked.entry))) this.#suspect("", "", seq);
        for (const change of seq <= pin.seq ? await log.changesNotHeld(checked) : []) {
          const { subject, item } = ownerOf(change);
          this.#suspect(subject, item, seq);
        }
        for (const erased of checked.commit.changes.flatMap((change) => erasedBy(change) ?? [])) {
          if (erased.item) this.#suspects.get(erased.subject)?.delete(erased.item);
          else this.#suspects.delete(erased.subject);
        }
      }
    });
  }

  /** Call once the whole log has passed. Returns false if the replica has since gone beyond `head`. */
  finish(head: Head, audited: AuditedLog): Promise<boolean> {
    return this.#access.read(async (replica) => {
      const { log } = replica;
      const pin = await log.head();
      if (pin.seq > head.seq) return false;
      for (const items of this.#suspects.values()) for (const seq of items.values()) damaged(`entry ${seq}`);
      const wrong = await audited.firstDifference(log.rowTexts(), pin.seq);
      if (wrong) damaged(`the row ${wrong.key}`);
      if ((await unopenable(replica, replica.keys.prefix)).length > 0) damaged("one of the project's keys");
      if ((await unopenable(replica, replica.indexPrefix)).length > 0) damaged("its index");
      if ((await replica.indexIsCurrent()) && !(await indexHolds(replica).catch(ignoring("STORAGE_ERROR"))))
        damaged("its index");
      return true;
    });
  }

  #suspect(subject: string, item: string, seq: number): void {
    const items = this.#suspects.get(subject) ?? new Map<string, number>();
    if (!items.has(item)) this.#suspects.set(subject, items.set(item, seq));
  }
}

/** Fetches the whole log again. The outbox stays, and so does the old copy unless the relay has all of its history. */
export async function fetchAgain(project: Project): Promise<void> {
  const connection = await project.connect();
  await project.session.platform.store.write(async (transaction) => {
    const access = heldAccess(transaction, project.owner);
    await access.write(async (replica) => {
      const pin = (await readablePin(replica)) ?? EMPTY_HEAD;
      await transaction.write((await unopenable(replica, replica.keys.prefix)).map((name) => [name, null]));
      await replica.log.clear();
      await replica.dropIndex();
      await expectingLog(pin, pull({ ...connection, access }, EMPTY_HEAD));
      if ((await replica.log.hashAt(pin.seq)) !== pin.hash) {
        failAsLost(`The relay lacks entry ${pin.seq} as this device verified it.`);
      }
    });
  });
}
