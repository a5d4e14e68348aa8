import {
  type Context,
  type Inbox,
  type InboxItem,
  type InboxRequest,
  type InboxSource,
  type ProjectView,
  readInbox,
  removedDevices,
  rosterOf,
} from "@openmates/sdk";
import { canRunAgents } from "../computer/local-runner.ts";
import { deviceNamer } from "../devices/names.ts";
import { RUN_KIND } from "../records/run-kind.ts";
import { stoppedAssistant } from "./assistant.ts";

/** Only a project that has had a run needs these. */
const [runs, interrupted] = [() => import("./runs.ts"), () => import("./interrupted.ts")];
const hasRuns = (view: ProjectView): Promise<boolean> => view.hasRecords(RUN_KIND);

/** Only a project from which a device has been removed needs this, and it loads all of consent. */
const removals = () => import("./removals.ts");

/**
 * The SDK's inbox, with the entries of runs and of removed devices. It saves their indexes, or a device that asks for
 * nothing else would read every run each time.
 */
export async function listInbox(input: InboxRequest, context: Context): Promise<Inbox> {
  const { project: named, limit } = input;
  const { session } = context;
  // The store takes one transaction at a time, so a source cannot read the devices' names.
  const nameOf = await deviceNamer(session);
  const withRemovals = new Set<string>();
  const raised = new Set<string>();
  const removed: InboxSource = async (view, _now, others) => {
    if ((await removedDevices(view)).size === 0) return others;
    withRemovals.add(view.project);
    const entries = await (await removals()).removalEntries(view, nameOf);
    // A device leaves all its account's projects at once, and is vouched for in all at once.
    return [...others, ...entries.filter(({ device_ids }) => raised.size < raised.add(device_ids.join()).size)];
  };
  const projects = named === undefined ? await session.projects() : [await context.project()];
  const withRuns = new Set<string>();
  const ofRuns: InboxSource = async (view, now, others) => {
    if (!(await hasRuns(view))) return others;
    withRuns.add(view.project);
    return (await runs()).runEntries(view, now, others);
  };
  const asked = new Set<string>();
  const browsers: InboxSource = async (view, _now, others) => {
    if (!canRunAgents(session) || !Object.values(await rosterOf(view)).some((seat) => seat.browsers?.length))
      return others;
    const entries = await (await import("./browsers.ts")).browserEntries(view, nameOf);
    // One answer holds in all projects.
    return [...others, ...entries.filter(({ browser_id }) => asked.size < asked.add(browser_id).size)];
  };
  const sources = [ofRuns, stoppedAssistant(session), removed, browsers];
  const ran = await Promise.all(projects.map((project) => project.readConfirmed(hasRuns).catch(() => false)));
  if (ran.includes(true)) sources.splice(1, 0, await (await interrupted()).interruptedRuns(projects));
  const { items: all, errors, ...more } = await readInbox({ project: named, all: input.all }, context, sources);
  // A removal holds other work up, and may mean a theft.
  const items = all
    .sort((a, b) => Number(b.kind === "removed_device") - Number(a.kind === "removed_device"))
    .slice(0, limit);
  for (const project of projects) {
    if (errors.some((error) => error.project === project.name)) continue;
    for (const { project_id, task_id, hash } of items as (InboxItem & { hash?: string })[])
      if (hash && task_id && project_id === project.id)
        await (await runs()).notePermission(context, project, task_id, hash);
    if (withRuns.has(project.id)) await (await runs()).keepRuns(project);
    if (withRemovals.has(project.id)) await (await removals()).keepRemovals(project);
  }
  return { items, errors, ...more, ...(limit !== undefined && { total: all.length }) };
}
