import { type ErrorData, OpenMatesError } from "@openmates/protocol";
import type { ProjectId } from "../model/ids.ts";
import { acrossProjects } from "../project/across-projects.ts";
import type { Context } from "../project/context.ts";
import type { ProjectView } from "../replica/view.ts";
import { type InboxEntry, taskEntries } from "./items.ts";

/** One thing that waits for a person, with its project. */
export interface InboxItem extends InboxEntry {
  /** The project's name. */
  project: string;
  /** The project's id. */
  project_id: ProjectId;
}

/** Why one project could not be read. */
export interface InboxError extends ErrorData {
  /** The project's name. */
  project: string;
}

/** What waits for a person in their projects. */
export interface Inbox {
  /** What has waited longest comes first, but overdue work and quiet claims come last. */
  items: InboxItem[];
  /** How many there are in all, if a limit was given. */
  total?: number;
  /** The projects that could not be read. The others are listed all the same. */
  errors: InboxError[];
}

/** Gets the entries of the sources before it, and returns those that it keeps together with its own. */
export type InboxSource = (view: ProjectView, now: number, entries: InboxEntry[]) => Promise<InboxEntry[]>;

/** What is merely late comes after what someone is waiting on. */
const LAST_KINDS = ["overdue", "quiet_claim"];

/** @param sources - More kinds of item, from packages that the SDK does not know. */
export async function readInbox(
  input: { project?: string; limit?: number },
  { session, project: named }: Context,
  sources: InboxSource[],
): Promise<Inbox> {
  const isNamed = input.project !== undefined;
  const inbox: Inbox = { items: [], errors: [] };
  const outcomes = await acrossProjects(isNamed ? [await named()] : await session.projects(), (project) =>
    project.read(async (view) => {
      let entries = await taskEntries(view, session.now());
      for (const source of sources) entries = await source(view, session.now(), entries);
      return entries;
    }),
  );
  for (const outcome of outcomes) {
    const { name: project, id } = outcome.project;
    if ("result" in outcome) {
      for (const entry of outcome.result) inbox.items.push({ ...entry, project, project_id: id });
      continue;
    }
    const { error } = outcome;
    if (isNamed || !(error instanceof OpenMatesError) || error.code === "INTEGRITY_ERROR") throw error;
    inbox.errors.push({ project, ...error.data });
  }
  inbox.items.sort((a, b) => LAST_KINDS.indexOf(a.kind) - LAST_KINDS.indexOf(b.kind) || a.since - b.since);
  if (input.limit === undefined) return inbox;
  return { ...inbox, items: inbox.items.slice(0, input.limit), total: inbox.items.length };
}
