import { fail, hasCode, OpenMatesError } from "@openmates/protocol";
import { findMilestone } from "../milestones/resolve.ts";
import type { TaskListItem } from "../model/task.ts";
import { labelKey } from "../model/words.ts";
import { acrossProjects } from "../project/across-projects.ts";
import type { Context } from "../project/context.ts";
import type { Project } from "../project/project.ts";
import type { ProjectView } from "../replica/view.ts";
import { nowOf } from "./conditions.ts";
import type { Filter } from "./filter-fields.ts";
import { creatorNamed, personNamed } from "./filter-people.ts";
import { requireView } from "./view-record.ts";

type Named = "assign" | "createdBy" | "milestone" | "view";

/** The filters whose values are names that one project may know and another not. */
const RESOLVERS: Record<Named, (view: ProjectView, name: string) => Promise<unknown>> = {
  assign: personNamed,
  createdBy: creatorNamed,
  milestone: async (view, name) => labelKey(name) === "none" || findMilestone(view, name, nowOf(view)),
  view: requireView,
};

/** For each name, why a project did not know it, or null once one has. */
type Unknown = Map<string, unknown>;

/** The filter with only the names that this project knows. Undefined if no task of it can match. */
async function asKnownTo<Input extends Filter>(view: ProjectView, input: Input, unknown: Unknown) {
  let own: Input | undefined = input;
  for (const field of Object.keys(RESOLVERS) as Named[]) {
    const names = [input[field] ?? []].flat();
    const known: string[] = [];
    for (const name of names) {
      const key = `${field} ${name}`;
      try {
        await RESOLVERS[field](view, name);
        known.push(name);
        unknown.set(key, null);
      } catch (error) {
        if (!hasCode(error, "USAGE", "NOT_FOUND")) throw error;
        if (!unknown.has(key)) unknown.set(key, error);
      }
    }
    if (known.length < names.length) own = own && known.length > 0 ? { ...own, [field]: known } : undefined;
  }
  return own;
}

/** Runs a read in each project that the account is in and has not archived. `whole` is false if one was left out. */
export async function inEachProject<Input extends Filter & { project?: string }, Output>(
  input: Input,
  context: Context,
  read: (input: Input, context: Context, mark: (tasks: TaskListItem[]) => void) => Promise<Output>,
): Promise<{ outputs: Output[]; whole: boolean }> {
  const { session, caller } = context;
  if (session.services.token || caller?.certain)
    fail("FORBIDDEN", "A token and an agent's tools work in their one project only.", { field: "allProjects" });
  for (const field of ["project", "parent"] as const)
    if (input[field] !== undefined) fail("USAGE", `${field} is for one project, and not for all.`, { field });
  const unknown: Unknown = new Map();
  const outcomes = await acrossProjects(await session.projects(), async (project: Project) => {
    const own = await project.read(async (view) =>
      (await view.shutOut()) ? undefined : asKnownTo(view, input, unknown),
    );
    const mark = (tasks: TaskListItem[]): void => {
      for (const task of tasks) Object.assign(task, { project: project.name, project_id: project.id });
    };
    project.isSynced = true;
    return own && read(own, { ...context, onTasks: undefined, project: async () => project }, mark);
  });
  const outputs: Output[] = [];
  let whole = true;
  for (const outcome of outcomes) {
    if ("result" in outcome) {
      if (outcome.result) outputs.push(outcome.result);
      continue;
    }
    const { error, project } = outcome;
    if (!(error instanceof OpenMatesError) || ["INTEGRITY_ERROR", "USAGE", "LIMIT_EXCEEDED"].includes(error.code))
      throw error;
    session.notify("warning", `${project.name} is left out. ${error.message}`, { next: error.next });
    whole = false;
  }
  // A name that no project knows is a slip of the hand.
  for (const error of unknown.values()) if (error && whole) throw error;
  return { outputs, whole };
}
