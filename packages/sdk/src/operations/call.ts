import { fail, needsComputer, OpenMatesError, suggest } from "@openmates/protocol";
import { NAMES_TASK } from "../input/fields.ts";
import { parseInput } from "../input/parse.ts";
import type { Caller } from "../model/caller.ts";
import type { Context } from "../project/context.ts";
import type { Project } from "../project/project.ts";
import type { Session } from "../project/session.ts";
import { type TaskWrite, writeListeners } from "../project/writing.ts";
import type { Operation } from "./operation.ts";

export type CallOptions = Partial<Pick<Context, "caller" | "signal" | "refreshing" | "onText" | "onTasks">> & {
  /** Hears which project the call used, if it used one. */
  onProject?(project: Project): void;
  /** Hears of each write to tasks that the call makes in its project. */
  onWrite?(write: TaskWrite): void;
};

function checkAccess({ access, agentShell }: Operation, input: object, caller: Caller): void {
  if (access === "person" && caller.certain) fail("FORBIDDEN", "Only a person can do this.");
  const refuse = (what: string): never =>
    fail("FORBIDDEN", `An agent cannot ${what}. A person must run this in a terminal of their own.`);
  if (access === "person" && !agentShell) refuse("do this");
  for (const [field, value] of Object.entries(input))
    if (value !== undefined && field !== "project" && agentShell?.includes(field) === false) refuse(`set "${field}"`);
}

/** An archived project serves whoever names it. New work must not go there by habit, where nobody looks. */
function checkArchived({ name, session }: Project, { access }: Operation): void {
  const back = suggest("To bring it back", "projects.unarchive", { name, project: undefined });
  if (access === "write") fail("INVALID_STATE", `${name} is archived. Name a project, or link another here.`, back);
  session.notifyOnce("warning", `${name} is archived.`, back);
}

/** The project that a key in the call's ids chooses. Agents' tools, tokens and calls that name a project never cross. */
async function projectByKey(
  session: Session,
  operation: Operation,
  input: Record<string, unknown>,
  caller: Caller | undefined,
): Promise<string | undefined> {
  if (caller?.certain || session.services.token || session.services.project !== undefined) return undefined;
  const ids = Object.entries(operation.input())
    .flatMap(([name, schema]) => (NAMES_TASK.has(schema) ? (input[name] ?? []) : []))
    .flatMap((id) => /^(?!task-)[a-z][a-z\d]{1,9}-\d+(?=$|[.-])/i.exec(String(id).trim())?.[0] ?? []);
  if (ids.length === 0) return undefined;
  const { projects, defaultProject } = await session.catalog();
  if (projects.every(({ id }) => id === defaultProject)) return undefined;
  return (await import("./other-project.ts")).projectMeant(session, ids, operation.access === "read");
}

/** Checks `input` against an operation's schema, and runs it. Every interface calls operations through this. */
export async function callOperation(
  session: Session,
  operation: Operation,
  input: Record<string, unknown>,
  options: CallOptions = {},
): Promise<unknown> {
  const parsed = await parseInput(operation.input(), input);
  const caller = options.caller ?? session.services.caller;
  if (caller) checkAccess(operation, parsed, caller);
  if (operation.needsComputer && (await session.catalog()).browser) needsComputer(operation.needsComputer);
  parsed.project ??= await projectByKey(session, operation, parsed, caller);
  let project: Promise<Project> | undefined;
  const context: Context = {
    ...options,
    session,
    caller,
    project() {
      project ??= session.project(parsed.project).then((opened) => {
        if (opened.entry.archived && (parsed.project ?? session.services.project) === undefined)
          checkArchived(opened, operation);
        options.onProject?.(opened);
        if (options.onWrite) writeListeners.set(opened, options.onWrite);
        return opened;
      });
      return project;
    },
  };
  try {
    return await operation.run(parsed, context);
  } catch (error) {
    // The next step is about this call's project, whichever one a front end would use by itself.
    const used = (await project?.catch(() => undefined))?.name ?? parsed.project;
    for (let next = error instanceof OpenMatesError ? error.next : undefined; used && next; next = next.or)
      if (next.operation) next.input = { project: used, ...next.input };
    throw error;
  }
}
