import type { RelayContext } from "./access.ts";
import { type Appended, append, isLight, NO_LOG, type Push } from "./push.ts";
import { waitAtMost } from "./wait-at-most.ts";

/** With two, the relay judges one group while the database writes the other. */
const GROUPS_AT_ONCE = 2;
const LOGS_PER_GROUP = 64;
/** A group that takes longer, on a connection that has gone silent perhaps, no longer holds up the next. */
const PATIENCE_MS = 200;

/** One log's pushes. More may join until `close` is called. */
export interface Pushes {
  pushes: Push[];
  close(): void;
}

interface Waiting extends Pushes {
  project: string;
  resolve(appended: Promise<Appended | undefined>): void;
}

/**
 * Lets light pushes to different logs share a transaction, its statements and its sync of the disk. A group passes
 * over any log that is locked, so that no project waits for another.
 */
export class GroupCommit {
  readonly #context: RelayContext;
  readonly #waiting: Waiting[] = [];
  #running = 0;

  constructor(context: RelayContext) {
    this.#context = context;
  }

  /** The caller makes one call at a time for each log. */
  async append(project: string, { pushes, close }: Pushes): Promise<Appended> {
    const shared = await new Promise<Appended | undefined>((resolve) => {
      this.#waiting.push({ project, pushes, close, resolve });
      this.#startGroup();
    });
    if (shared) return shared;
    const alone = new Map([[project, pushes]]);
    const appended = await this.#context.database.transaction((sql) => append(sql, this.#context, alone));
    return appended.get(project) ?? NO_LOG;
  }

  #startGroup(): void {
    if (this.#running === GROUPS_AT_ONCE || this.#waiting.length === 0) return;
    const group = this.#waiting.splice(0, LOGS_PER_GROUP);
    for (const { close } of group) close();
    const light = new Map(group.flatMap(({ project, pushes }) => (pushes.every(isLight) ? [[project, pushes]] : [])));
    const done = light.size > 0 ? this.#commit(light) : undefined;
    for (const { project, resolve } of group) {
      resolve(done && light.has(project) ? done.then((appended) => appended.get(project)) : Promise.resolve(undefined));
    }
    this.#startGroup();
  }

  #commit(pushes: Map<string, Push[]>): Promise<Map<string, Appended>> {
    const context = this.#context;
    const done = context.database.transaction((sql) => append(sql, context, pushes, { skipLocked: true }));
    this.#running++;
    void waitAtMost(PATIENCE_MS, done).then(() => {
      this.#running--;
      this.#startGroup();
    });
    return done;
  }
}
