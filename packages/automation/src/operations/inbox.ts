import { count, type Inbox, type InboxSource, operation, readInbox, removedDevices } from "@openmates/sdk";

const runs: InboxSource = async (...call) => (await import("../inbox/runs.ts")).runEntries(...call);
const removals = () => import("../inbox/removals.ts");

/**
 * `inbox`, with the entries of runs and of removed devices. It keeps their indexes, or a device that asks for nothing
 * else would read every run each time.
 */
export const inbox = operation({
  description: "List what waits for you in all your projects: reviews, questions and overdue work",
  access: "read",
  args: [],
  input: () => ({ limit: count("At most this many") }),
  async run(input, context): Promise<Inbox> {
    const { session } = context;
    // The store takes one transaction at a time, so a source cannot read these.
    const { projects } = await (await import("../computer/settings.ts")).readSettings(session);
    const nameOf = await (await import("../devices/names.ts")).deviceNamer(session);
    const withRemovals = new Set<string>();
    const raised = new Set<string>();
    const removed: InboxSource = async (view, _now, others) => {
      if ((await removedDevices(view)).size === 0) return others;
      withRemovals.add(view.project);
      const entries = await (await removals()).removalEntries(view, projects[view.project] ?? {}, nameOf);
      // A device leaves all its account's projects at once, and is vouched for in all at once.
      return [...others, ...entries.filter(({ device_ids }) => raised.size < raised.add(device_ids.join()).size)];
    };
    const found = await readInbox(input, context, [runs, removed]);
    const { RunIndex } = await import("../records/run-index.ts");
    const isNamed = input.project !== undefined;
    for (const project of isNamed ? [await context.project()] : await session.projects()) {
      if (found.errors.some((error) => error.project === project.name)) continue;
      await RunIndex.keep(project);
      if (withRemovals.has(project.id)) await (await removals()).keepRemovals(project);
    }
    return found;
  },
});
