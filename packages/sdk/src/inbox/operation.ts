import { type ErrorCode, OpenMatesError, type Status } from "@openmates/protocol";
import { count } from "../input/fields.ts";
import { operation } from "../operations/operation.ts";
import type { ProjectView } from "../replica/view.ts";

/** One thing that waits for a person. A source may add fields of its own. */
export interface InboxEntry {
  /** `review`, `question`, `rejected`, `overdue`, `quiet_claim`, or a kind that another source adds. */
  kind: string;
  task_id: string | null;
  short_id: string | null;
  title: string;
  status: Status | null;
  /** The question, or why the work was sent back. */
  detail: string | null;
  /** Since when it has waited. */
  since: number;
}

export interface InboxItem extends InboxEntry {
  project: string;
  project_id: string;
}

export interface Inbox {
  items: InboxItem[];
  /** How many there are in all, if a limit was given. */
  total?: number;
  /** The projects that could not be read. The others are listed all the same. */
  errors: { project: string; code: ErrorCode; message: string }[];
}

/** Gets the entries of the sources before it, and returns those that stand, with its own. */
export type InboxSource = (view: ProjectView, now: number, entries: InboxEntry[]) => Promise<InboxEntry[]>;

const taskSource: InboxSource = async (view, now) => (await import("./items.ts")).taskEntries(view, now);

/** What merely is late comes after what someone is waiting on. */
const LAST_KINDS = ["overdue", "quiet_claim"];

/** @param sources - More kinds of item, from packages that the SDK does not know. */
export function inboxOperation(...sources: InboxSource[]) {
  return operation({
    description: "List what waits for you in all your projects: reviews, questions and overdue work",
    access: "read",
    args: [],
    input: () => ({ limit: count("At most this many") }),
    async run(input, { session, project: named }): Promise<Inbox> {
      const isNamed = input.project !== undefined;
      const inbox: Inbox = { items: [], errors: [] };
      const { acrossProjects } = await import("../project/across-projects.ts");
      const outcomes = await acrossProjects(isNamed ? [await named()] : await session.projects(), (project) =>
        project.read(async (view) => {
          let entries: InboxEntry[] = [];
          for (const source of [taskSource, ...sources]) entries = await source(view, session.now(), entries);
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
        inbox.errors.push({ project, code: error.code, message: error.message });
      }
      inbox.items.sort((a, b) => LAST_KINDS.indexOf(a.kind) - LAST_KINDS.indexOf(b.kind) || a.since - b.since);
      if (input.limit === undefined) return inbox;
      return { ...inbox, items: inbox.items.slice(0, input.limit), total: inbox.items.length };
    },
  });
}
