import {
  type Project,
  type ProjectView,
  type RecordRow,
  rowKey,
  scanRange,
  sortable,
  type Value,
  withPrefix,
} from "@openmates/sdk";
import { isOpen } from "../states.ts";
import { RUN, readRun, type StoredRun } from "./run.ts";

/** Past this many entries, looking at every run's row is quicker than reading the entries. */
const MOST_ENTRIES_READ = 2000;
const SAVE_AFTER_ENTRIES = 20;
const PAGE = 100;
const TIME_DIGITS = 16;

const keysOf = ({ id, createdSeq, createdAt, state }: StoredRun): string[] => [
  `order/${sortable(createdSeq)}.${id}`,
  `time/${sortable(createdAt, TIME_DIGITS)}.${id}`,
  ...(isOpen(state) ? [`open/${id}`] : []),
];

/**
 * Run ids in the order of their creation and by its time, and the open ones apart.
 * It holds no content, so a deletion need not reach it.
 * What the store has may lag, and each reader lays the newer entries over it.
 */
export class RunIndex {
  readonly #view: ProjectView;
  readonly #prefix: string;
  /** Undefined for a run that is gone. */
  readonly #changed = new Map<string, StoredRun | undefined>();

  private constructor(view: ProjectView) {
    this.#view = view;
    this.#prefix = `${view.indexPrefix}run/`;
  }

  static async read(view: ProjectView): Promise<RunIndex> {
    const index = new RunIndex(view);
    const { log } = view;
    const from = await index.#savedUpTo();
    const ids = new Set<string>();
    if ((await log.head()).seq - from > MOST_ENTRIES_READ || from === 0) {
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

  /** Gives `work` the index, and afterwards keeps it. */
  static async use<T>(
    project: Project,
    sync: boolean,
    work: (view: ProjectView, index: RunIndex) => Promise<T>,
  ): Promise<T> {
    const result = await project[sync ? "read" : "readLocal"](async (view) => work(view, await RunIndex.read(view)));
    await RunIndex.keep(project);
    return result;
  }

  /** Brings the stored index up to date if it has fallen behind. */
  static async keep(project: Project): Promise<void> {
    const lag = await project.local.read(
      async (view) => (await view.head()).seq - (await new RunIndex(view).#savedUpTo()),
    );
    if (lag > SAVE_AFTER_ENTRIES) await project.local.write(async (view) => (await RunIndex.read(view)).#save());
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

  /** In no order. A run's time is its sender's word, so a later run may have an earlier one. */
  async *sentSince(time: number): AsyncGenerator<StoredRun> {
    const start = `${this.#prefix}time/`;
    const range = { ...withPrefix(start), from: start + sortable(Math.max(0, time), TIME_DIGITS) };
    for await (const page of scanRange(this.#view.log.transaction, range)) {
      for (const [, id] of page as [string, string][]) {
        const run = this.#changed.has(id) ? undefined : await readRun(this.#view, id);
        if (run) yield run;
      }
    }
    for (const run of this.#changed.values()) if (run && run.createdAt >= time) yield run;
  }

  async #savedUpTo(): Promise<number> {
    return Number((await this.#view.log.transaction.get(`${this.#prefix}seq`)) ?? 0);
  }

  async #save(): Promise<void> {
    const { log } = this.#view;
    const batch: [string, Value | null][] = [[`${this.#prefix}seq`, String((await log.head()).seq)]];
    for (const [id, run] of this.#changed) {
      const pointer = `${this.#prefix}keys/${id}`;
      const before: string[] = JSON.parse(((await log.transaction.get(pointer)) as string | undefined) ?? "[]");
      const keys = run ? keysOf(run) : [];
      for (const key of before) if (!keys.includes(key)) batch.push([this.#prefix + key, null]);
      for (const key of keys) batch.push([this.#prefix + key, id]);
      batch.push([pointer, run ? JSON.stringify(keys) : null]);
    }
    await log.transaction.write(batch);
  }
}
