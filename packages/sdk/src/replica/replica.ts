import { type Change, type CheckedPage, rowKey, subjectOf } from "@openmates/protocol";
import { unpack } from "../model/summary.ts";
import { deleteRange, withPrefix } from "../store/store.ts";
import { TaskIndex } from "./task-index.ts";
import { ProjectView } from "./view.ts";

/** Bounds the memory of a first sync. Fewer would be slower, since each round may reseal every page of the list. */
const TASKS_AT_ONCE = 25_000;

/** Stands before the index's cursor. 0.1.0 reads the same number, and writes it back without this. */
const KNOWS_PLACES = "+";

/** A device's copy of one project, as one transaction sees it: the view, and the means to keep it up to date. */
export class Replica extends ProjectView {
  #indexDeferred = false;

  /** Stores checked entries and takes the keys that they bring. The index follows with `refreshIndex`. */
  async append(page: CheckedPage): Promise<void> {
    await this.dropForecast();
    await this.log.append(page, this.account);
    const bringsKeys = page.entries.some(({ commit }) =>
      commit.changes.some(({ type }) => type === "epoch.start" || type === "device.add"),
    );
    const oldest = bringsKeys ? await this.keys.learn() : undefined;
    const began = oldest === undefined ? undefined : (await this.log.row(rowKey.epoch(oldest)))?.at[0];
    // What was indexed as unreadable may open now.
    if (began !== undefined && began <= (await this.#indexedUpTo())) await this.dropIndex();
  }

  /** Leaves the index as it is during `work`, and then brings it up to date once. */
  async deferringIndex(work: () => Promise<void>): Promise<void> {
    this.#indexDeferred = true;
    await work().finally(() => {
      this.#indexDeferred = false;
    });
    await this.refreshIndex();
  }

  async indexIsCurrent(): Promise<boolean> {
    const { seq } = await this.log.head();
    return seq === 0 || (await this.#cursor()) === `${KNOWS_PLACES}${seq}`;
  }

  async refreshIndex(): Promise<void> {
    if (this.#indexDeferred) return;
    if (await this.indexIsCurrent()) return;
    if (await this.#misfilesPlaced()) await this.dropIndex();
    const from = await this.#indexedUpTo();
    const { seq } = await this.log.head();
    const { changed, deletions, ringsTimer, renames } = await this.#changesBetween(from, seq);
    for (let start = 0; start < changed.length; start += TASKS_AT_ONCE) {
      await (await import("./index-tasks.ts")).indexTasks(this, changed.slice(start, start + TASKS_AT_ONCE));
    }
    if (renames) await (await import("./name-index.ts")).indexNames(this);
    if (ringsTimer) await this.setTimer(0);
    if (deletions.length > 0) {
      await new (await import("./search-index.ts")).SearchIndex(this).purge(deletions);
      // The index of terms may hold an erased task's labels.
      if (deletions.some(({ type }) => type === "task.delete"))
        await deleteRange(this.log.transaction, withPrefix(`${this.indexPrefix}terms/`));
      // After a long sync this is a later transaction than the one that erased their parts.
      this.log.transaction.scrub();
    }
    await this.log.transaction.write([[`${this.indexPrefix}seq`, `${KNOWS_PLACES}${seq}`]]);
  }

  /** Notes in a forecast that writes from the outbox made these changes. */
  markPending(changes: Change[]): Promise<void> {
    return this.log.transaction.write(changes.map((change) => [this.pendingName(subjectOf(change)), "1"]));
  }

  async dropIndex(): Promise<void> {
    await this.dropForecast();
    await deleteRange(this.log.transaction, withPrefix(this.indexPrefix));
    this.index = new TaskIndex(this.log, this.vault, this.indexPrefix);
  }

  async #changesBetween(
    from: number,
    upTo: number,
  ): Promise<{ changed: string[]; deletions: Change[]; ringsTimer: boolean; renames: boolean }> {
    const { timerKinds = [] } = this.owner;
    if (from === 0) {
      // An empty index lacks every task and holds nothing to purge, so the log need not be read again.
      const start = rowKey.task("");
      const changed: string[] = [];
      for await (const rows of this.log.rowTexts(start))
        for (const [key] of rows) changed.push(key.slice(start.length));
      let ringsTimer = false;
      for (const kind of timerKinds) ringsTimer ||= await this.hasRecords(kind);
      return { changed, deletions: [], ringsTimer, renames: true };
    }
    const changed = new Set<string>();
    const deletions: Change[] = [];
    let [ringsTimer, renames] = [false, false];
    for await (const commits of this.log.commitsAfter(from, upTo)) {
      for (const [, { changes }] of commits) {
        for (const change of changes) {
          if (change.type.startsWith("task.")) changed.add(subjectOf(change));
          if (change.type === "task.delete" || change.type === "comment.delete") deletions.push(change);
          ringsTimer ||= change.type === "record.put" && timerKinds.includes(change.kind);
          renames ||= "kind" in change && change.kind === "profile";
        }
      }
    }
    return { changed: [...changed], deletions, ringsTimer, renames };
  }

  /** Whether 0.1.0 indexed a task that a newer client had placed by hand, which it files under its own due date. */
  async #misfilesPlaced(): Promise<boolean> {
    if ((await this.#cursor()).startsWith(KNOWS_PLACES)) return false;
    for await (const page of this.index.list.scan("", ["sortDue"]))
      if (page.some((item) => unpack(item).card.sortDue !== undefined)) return true;
    return false;
  }

  async #cursor(): Promise<string> {
    return String((await this.log.transaction.get(`${this.indexPrefix}seq`)) ?? 0);
  }

  async #indexedUpTo(): Promise<number> {
    return Number(await this.#cursor());
  }
}
