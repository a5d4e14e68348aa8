import { type LocalData, type Project, type ProjectView, sortable } from "@openmates/sdk";
import { isOpen } from "../states.ts";
import { RUN, readRun, type StoredRun } from "./run.ts";

/** Past this many entries, looking at every run's row is quicker than reading the entries. */
const MOST_ENTRIES_READ = 2000;
const SAVE_AFTER_ENTRIES = 20;
const PAGE = 100;
const TIME_DIGITS = 16;

const PREFIX = "run/";

const savedUpTo = async (view: ProjectView): Promise<number> =>
  Number((await view.derived.getClear(`${PREFIX}seq`)) ?? 0);

const keysOf = ({ id, createdSeq, createdAt, state }: StoredRun): string[] => [
  `order/${sortable(createdSeq)}.${id}`,
  `time/${sortable(createdAt, TIME_DIGITS)}.${id}`,
  ...(isOpen(state) ? [`open/${id}`] : []),
];

/**
 * Run ids in the order of their creation and by its time, and the open ones apart.
 * It holds no content, so a deletion need not reach it.
 * The saved index may be behind the log, so each reader adds the runs that have changed since.
 */
export class RunIndex {
  readonly #view: ProjectView;

  /** Undefined for a run that is gone. */
  readonly #changed = new Map<string, StoredRun | undefined>();

  private constructor(view: ProjectView) {
    this.#view = view;
  }

  static async read(view: ProjectView): Promise<RunIndex> {
    const index = new RunIndex(view);
    const from = await savedUpTo(view);
    const ids = new Set<string>();
    if ((await view.head()).seq - from > MOST_ENTRIES_READ || from === 0) {
      for (const [id, { at, deleted }] of await RUN.list(view, { deleted: true }))
        if (deleted || at[0] > from) ids.add(id);
    } else {
      for await (const commits of view.changesSince(from))
        for (const change of commits.flatMap(([, { changes }]) => changes))
          if ("id" in change && change.kind === RUN.kind) ids.add(change.id);
    }
    for (const id of ids) index.#changed.set(id, await readRun(view, id));
    return index;
  }

  /** Gives `work` the index, and then saves it if it has fallen behind. */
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
    const lag = await project.readConfirmed(async (view) => (await view.head()).seq - (await savedUpTo(view)));
    if (lag > SAVE_AFTER_ENTRIES) await project.updateDerived(async (view) => (await RunIndex.read(view)).#save());
  }

  /** The runs that their computers have not ended, oldest first. */
  async open(): Promise<StoredRun[]> {
    const runs = [...this.#changed.values()];
    for await (const run of this.#saved("open/")) runs.push(run);
    return runs
      .filter((run): run is StoredRun => !!run && isOpen(run.state))
      .sort((a, b) => a.createdSeq - b.createdSeq);
  }

  async *newestFirst(): AsyncGenerator<StoredRun> {
    const fresh = [...this.#changed.values()].flatMap((run) => run ?? []).sort((a, b) => a.createdSeq - b.createdSeq);
    for await (const run of this.#saved("order/", { limit: PAGE, reverse: true })) {
      while ((fresh.at(-1)?.createdSeq ?? 0) > run.createdSeq) yield fresh.pop() as StoredRun;
      yield run;
    }
    yield* fresh.reverse();
  }

  /** In no order. A run's time comes from its sender's clock, so a later run may have an earlier one. */
  async *sentSince(time: number): AsyncGenerator<StoredRun> {
    yield* this.#saved("time/", { from: sortable(Math.max(0, time), TIME_DIGITS) });
    for (const run of this.#changed.values()) if (run && run.createdAt >= time) yield run;
  }

  /** The runs in one of the stored lists, less those that have changed since it was saved. */
  async *#saved(list: string, range?: Parameters<LocalData["scanClear"]>[1]): AsyncGenerator<StoredRun> {
    for await (const [, id] of this.#view.derived.scanClear(PREFIX + list, range)) {
      const run = this.#changed.has(id) ? undefined : await readRun(this.#view, id);
      if (run) yield run;
    }
  }

  async #save(): Promise<void> {
    const { derived } = this.#view;
    const batch = new Map<string, string | null>([["seq", String((await this.#view.head()).seq)]]);
    for (const [id, run] of this.#changed) {
      const keys = run ? keysOf(run) : [];
      for (const key of JSON.parse((await derived.getClear(`${PREFIX}keys/${id}`)) ?? "[]")) batch.set(key, null);
      for (const key of keys) batch.set(key, id);
      batch.set(`keys/${id}`, run ? JSON.stringify(keys) : null);
    }
    await derived.setClear([...batch].map(([key, value]) => [PREFIX + key, value]));
  }
}
