import { type Context, fail, type GrantedAi, isEligible, sdkOperations, type Task } from "@openmates/sdk";
import { computerOf } from "../system/environment.ts";
import { applyChanges, changedLines } from "../system/file-changes.ts";
import { afterSetup, createFirstTask } from "./first-task.ts";
import { planRemoval, planSetup } from "./plan.ts";

/** What set-up changes in one file. */
export interface SetupChange {
  /** The file. */
  path: string;
  /** The lines that go. */
  removed: string[];
  /** The lines that come. */
  added: string[];
}

/** What set-up did, or would do. */
export interface SetupResult {
  /** The agent that it was for. */
  agent: GrantedAi;
  /** False when the changes were only shown. */
  applied: boolean;
  /** The lines that change, never whole files: an agent's configuration may hold secrets. */
  changes: SetupChange[];
  /** Set when the folder's link to a project is new or changes. */
  link: {
    /** The folder that is linked. */
    folder: string;
    /** The project's name. */
    project: string;
  } | null;
  /** What was left alone, and why. */
  notes: string[];
  /** Whether the account may assign tasks to this agent. */
  eligible: boolean;
  /** The task that `firstTask` created, if it created one. */
  first_task: Task | null;
}

export async function setUp(
  { agent, yes = false, remove, firstTask }: { agent: GrantedAi; yes?: boolean; remove?: boolean; firstTask?: boolean },
  context: Context,
): Promise<SetupResult> {
  if (remove && firstTask)
    fail("USAGE", "firstTask cannot be used when the set-up is being removed.", { field: "firstTask" });
  const { session } = context;
  const { env, cwd, program, stateDir } = computerOf(context.session);
  const { root: folder, workTree, lookup } = session.services.folder?.() ?? { root: cwd, lookup: [cwd] };
  const [command = "openmates", ...args] = program;
  // An agent that is started from a desktop sees neither the shell's PATH nor its variables.
  const server = { command, args: [...args, "mcp"], env: { OPENMATES_STATE_DIR: stateDir } };
  const { changes, notes } = (remove ? planRemoval : planSetup)({
    agent,
    folder: workTree ?? folder,
    env,
    server,
  });

  const project = await context.project();
  const { links } = await session.catalog();
  const linked = lookup.map((path) => links[path]).find(Boolean);
  const link = remove || linked === project.id ? null : { folder, project: project.name };
  if (yes) {
    applyChanges(changes);
    if (link) await sdkOperations["projects.link"].run({ name: project.id }, context);
  }
  const eligible = await isEligible(session, agent);
  const first = yes && firstTask && !eligible ? await createFirstTask(context, agent, folder).catch(afterSetup) : null;
  return {
    agent,
    applied: yes,
    changes: changes.map((change) => ({ path: change.path, ...changedLines(change) })),
    link,
    notes,
    eligible: eligible || first !== null,
    first_task: first,
  };
}
