import { type Project, type RecordRow, type Replica, rowKey, sortable, type Value, withPrefix } from "@openmates/sdk";
import { isOpen } from "../states.ts";
import { RUN, readRun, type StoredRun } from "./store.ts";

/** Past this many entries, looking at every run's row is quicker than reading the entries. */
const MOST_ENTRIES_READ = 2000;
const SAVE_AFTER_ENTRIES = 20;
const PAGE = 100;

/**
 * Run ids in the order of their creation, and the open ones apart. It holds no content, so a deletion need not reach
 * it. What the store has may lag, and each reader lays the newer entries over it.
 */
export class RunIndex {
  readonly #view: Replica;
  readonly #prefix: string;
  /** Undefined for a run that is gone. */
  readonly #changed = new Map<string, StoredRun | undefined>();
  #lag = 0;

  private constructor(view: Replica) {
    this.#view = view;
    this.#prefix = `${view.indexPrefix}runs/`;
  }

  static async read(view: Replica): Promise<RunIndex> {
    const index = new RunIndex(view);
    const { log } = view;
    const from = Number((await log.transaction.get(`${index.#prefix}seq`)) ?? 0);
    index.#lag = (await log.head()).seq - from;
    const ids = new Set<string>();
    if (index.#lag > MOST_ENTRIES_READ || from === 0) {
      const start = rowKey.record(RUN, "");
      for (const [key, { at, deleted }] of await log.rowRange<RecordRow>(withPrefix(start)))
        if (deleted || at[0] > from) ids.add(key.slice(start.length));
    } else {
      for await (const commits of log.commitsAfter(from))
        for (const change of commits.flatMap(([, { changes }]) => changes))
          if ("id" in change && change.kind === RUN) ids.add(change.id);
    }
    for (const id of ids) index.#changed.set(id, await readRun(view, id));
    return index;
  }

  /** Gives `work` the index, and afterwards brings the stored one up to date if it has fallen behind. */
  static async use<T>(
    project: Project,
    sync: boolean,
    work: (view: Replica, index: RunIndex) => Promise<T>,
  ): Promise<T> {
    let lag = 0;
    const result = await project[sync ? "read" : "readLocal"](async (view) => {
      const index = await RunIndex.read(view);
      lag = index.#lag;
      return work(view, index);
    });
    if (lag > SAVE_AFTER_ENTRIES) await project.local.write(async (view) => (await RunIndex.read(view)).#save());
    return result;
  }

  /** The runs that their computers have not ended, oldest first. */
  async open(): Promise<StoredRun[]> {
    const start = `${this.#prefix}open/`;
    const runs = [...this.#changed.values()];
    for (const [key] of await this.#view.log.transaction.range(withPrefix(start))) {
      const id = key.slice(start.length);
      if (!this.#changed.has(id)) runs.push(await readRun(this.#view, id));
    }
    return runs
      .filter((run): run is StoredRun => !!run && isOpen(run.state))
      .sort((a, b) => a.createdSeq - b.createdSeq);
  }

  async *newestFirst(): AsyncGenerator<StoredRun> {
    const fresh = [...this.#changed.values()].flatMap((run) => run ?? []).sort((a, b) => a.createdSeq - b.createdSeq);
    const range = { ...withPrefix(`${this.#prefix}order/`), limit: PAGE, reverse: true };
    for (let more = true; more; ) {
      const page = await this.#view.log.transaction.range(range);
      for (const [key, id] of page as [string, string][]) {
        range.to = key;
        const run = this.#changed.has(id) ? undefined : await readRun(this.#view, id);
        if (!run) continue;
        while ((fresh.at(-1)?.createdSeq ?? 0) > run.createdSeq) yield fresh.pop() as StoredRun;
        yield run;
      }
      more = page.length === PAGE;
    }
    yield* fresh.reverse();
  }

  async #save(): Promise<void> {
    const { log } = this.#view;
    const batch: [string, Value | null][] = [[`${this.#prefix}seq`, String((await log.head()).seq)]];
    for (const [id, run] of this.#changed) {
      const pointer = `${this.#prefix}place/${id}`;
      const before = (await log.transaction.get(pointer)) as string | undefined;
      const place = run ? `${this.#prefix}order/${sortable(run.createdSeq)}.${id}` : null;
      if (before && before !== place) batch.push([before, null]);
      if (place) batch.push([place, id]);
      batch.push([pointer, place], [`${this.#prefix}open/${id}`, run && isOpen(run.state) ? "1" : null]);
    }
    await log.transaction.write(batch);
  }
}
