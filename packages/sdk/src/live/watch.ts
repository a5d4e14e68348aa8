import { fail, type Head, rowKey, subjectOf } from "@openmates/protocol";
import { subjectOfIntent } from "../model/intents.ts";
import type { Project } from "../project/project.ts";
import type { LandedChange, ProjectUpdate, WatchOptions } from "../project/updates.ts";
import type { ProjectView } from "../replica/view.ts";
import { Alarm } from "../util/alarm.ts";
import { queued } from "../writes/outbox.ts";
import { follow } from "./follow.ts";

/** A store that announces no writes is asked: often when no relay will tell of them. Timers need a look each second. */
const LOOK_MS = { alone: 25, told: 250, announced: 1000 };
const ENTRIES_PER_UPDATE = 500;

/** How far a watcher has got in the log and the outbox. */
class Cursor {
  #head: Head | undefined;
  /** The name of each queued write → its subjects. */
  #queued = new Map<string, string[]>();

  constructor(after: Head | undefined) {
    this.#head = after;
  }

  async advance(replica: ProjectView): Promise<Omit<ProjectUpdate, "online">> {
    const { log } = replica;
    const from = this.#head;
    let head = await log.head();
    const reset = !from || (from.hash !== head.hash && from.hash !== (await log.hashAt(from.seq)));
    const changes: LandedChange[] = [];
    if (!reset && from.seq < head.seq) {
      const seq = Math.min(head.seq, from.seq + ENTRIES_PER_UPDATE);
      head = { seq, hash: (await log.hashAt(seq)) as string };
      for await (const commits of log.commitsAfter(from.seq, seq)) {
        for (const [number, { time, account, device, changes: own }] of commits) {
          for (const [index, change] of own.entries()) {
            changes.push({ at: [number, index], time, account, device, subject: subjectOf(change), change });
          }
        }
      }
    }
    this.#head = head;
    return { head, changes, queued: await this.#outboxChanges(replica), reset };
  }

  async #outboxChanges(replica: ProjectView): Promise<string[]> {
    const before = this.#queued;
    const names = await queued.names(replica);
    if (names.length === before.size && names.every((name) => before.has(name))) return [];
    const now = new Map((await queued.list(replica)).map(({ name, intents }) => [name, intents.map(subjectOfIntent)]));
    this.#queued = now;
    const differing = [...before, ...now].filter(([name]) => before.has(name) !== now.has(name));
    return [...new Set(differing.flatMap(([, subjects]) => subjects))];
  }
}

async function requireSeat({ log, owner }: ProjectView): Promise<void> {
  if (!(await log.row(rowKey.roster))?.[owner.account]?.devices.includes(owner.device.id)) {
    fail("FORBIDDEN", "This device was removed from the project, so there is nothing more to watch.");
  }
}

/** The body of `Project.watch`. */
export async function* watchProject(project: Project, { signal, after }: WatchOptions): AsyncGenerator<ProjectUpdate> {
  const ending = new AbortController();
  const alarm = new Alarm();
  let following: Promise<void> | undefined;
  const end = async (): Promise<void> => {
    ending.abort();
    alarm.ring();
    await following;
  };
  signal?.addEventListener("abort", end);
  const forget = project.session.beforeClose(end);
  try {
    if (signal?.aborted) return;
    let { online } = await project.catchUp({ brief: true });
    let failure: { error: unknown } | undefined;
    following = follow(project, ending.signal, (answered) => {
      online = answered;
      alarm.ring();
    }).catch((error) => {
      failure = { error };
      alarm.ring();
    });

    const { store } = project.session.platform;
    store.onWrite?.(alarm.ring, ending.signal);
    const cursor = new Cursor(after);
    let attendedAt = project.session.now();
    for (let wasOnline: boolean | undefined; !ending.signal.aborted; ) {
      const stopped = failure;
      if (online && !stopped && attendedAt !== project.session.now()) {
        attendedAt = project.session.now();
        await project.attendDue();
        if (ending.signal.aborted) break;
      }
      const update = { ...(await project.local.read((replica) => cursor.advance(replica))), online };
      if (update.reset || update.changes.length > 0 || update.queued.length > 0 || update.online !== wasOnline) {
        wasOnline = update.online;
        yield update;
        const mayBeRemoved = update.reset || update.changes.some(({ subject }) => subject === "log");
        if (mayBeRemoved && !ending.signal.aborted) await project.local.read(requireSeat);
      } else if (stopped) throw stopped.error;
      else await alarm.sleep(LOOK_MS[store.onWrite ? "announced" : online ? "told" : "alone"]);
    }
  } finally {
    signal?.removeEventListener("abort", end);
    forget();
    await end();
  }
}
