import { fail, type Head } from "@openmates/protocol";
import type { Project } from "../project/project.ts";
import type { Session } from "../project/session.ts";
import type { TaskEvent } from "./watch-events.ts";

/** What to watch, and from when. */
export interface TaskWatchOptions {
  /** A project's name or id. By default, the one that the CLI would use. */
  project?: string;
  /** An earlier event's `cursor`. By default the watch starts now. */
  after?: string;
  /** Ends the watch, as leaving the loop or closing the client does. */
  signal?: AbortSignal;
}

/** The changes to a project's tasks, as they land. */
export interface TaskStream extends AsyncIterable<TaskEvent> {
  /** Once this resolves, no change that lands is missed. */
  ready: Promise<void>;
}

async function parseCursor(project: Project, cursor: string): Promise<{ head: Head; skip: number }> {
  const [, seq, index, start] =
    /^([1-9]\d{0,9})\.(\d{1,3})\.([0-9a-f]{16})$/.exec(cursor) ??
    fail("USAGE", "The cursor is not one that watch gave.");
  const before = Number(seq) - 1;
  const hash = await project.local.read(({ log }) => log.hashAt(before));
  if (!hash?.startsWith(start as string)) {
    fail("NOT_FOUND", "The cursor is not in this project's history. List the tasks again, and watch without it.");
  }
  return { head: { seq: before, hash }, skip: Number(index) };
}

/** Takes its starting point at once, so that the loop may begin later. */
export function watchTasks(session: Session, { project: name, after, signal }: TaskWatchOptions = {}): TaskStream {
  const opening = session.project(name).then(async (project) => {
    const { head } = await project.catchUp();
    return { project, start: after === undefined ? { head } : await parseCursor(project, after) };
  });
  const ready = opening.then(() => {});
  // The loop throws it too, and most callers never look here.
  ready.catch(() => {});
  return {
    ready,
    async *[Symbol.asyncIterator]() {
      const { project, start } = await opening;
      yield* (await import("./watch-events.ts")).taskEvents(project, start, signal);
    },
  };
}
