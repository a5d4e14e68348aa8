import { Alarm, type Context, type InboxItem, OpenMatesError, type Project, pause } from "@openmates/sdk";
import { listInbox } from "./list.ts";

/** Snoozes end, work falls due and projects are joined with no change in a log that is watched. */
const LOOK_AGAIN_MS = 20_000;
/** Lets a burst of changes settle. */
const SETTLE_MS = 100;

/** What has come to the inbox. */
export interface InboxArrivals {
  /** The unread items that were not among those `seen`. Empty if the wait was ended. */
  items: InboxItem[];
  /** Pass it to the next call. */
  seen: string[];
}

export async function waitForInbox(
  input: { project?: string; seen?: string[] },
  context: Context,
): Promise<InboxArrivals> {
  const { session } = context;
  const known = new Set(input.seen);
  const [alarm, ending, watches] = [new Alarm(), new AbortController(), new Map<string, Promise<void>>()];
  const signal = AbortSignal.any([ending.signal, context.signal ?? []].flat());
  signal.addEventListener("abort", alarm.ring);
  const forget = session.beforeClose(async () => ending.abort());
  async function watch(project: Project): Promise<void> {
    try {
      for await (const _ of project.watch({ signal })) alarm.ring();
    } catch (error) {
      // The inbox itself reports a project that cannot be read.
      if (!(error instanceof OpenMatesError)) throw error;
      watches.delete(project.id);
    }
  }
  try {
    while (!signal.aborted) {
      const { items } = await listInbox({ project: input.project }, { ...context, refreshing: true });
      const fresh = items.filter(({ item_id, unread }) => unread && !known.has(item_id));
      const seen = items.map(({ item_id }) => item_id);
      if (fresh.length > 0 || !input.seen) return { items: fresh, seen };
      // What leaves and comes back, as after a snooze, is told again.
      for (const id of known) if (!seen.includes(id)) known.delete(id);
      for (const project of input.project === undefined ? await session.projects() : [await context.project()])
        if (!watches.has(project.id)) watches.set(project.id, watch(project));
      await alarm.sleep(LOOK_AGAIN_MS);
      await pause(SETTLE_MS, signal);
    }
    return { items: [], seen: [...known] };
  } finally {
    forget();
    ending.abort();
    await Promise.all(watches.values());
  }
}
