import { type Assignee, assignedAccount, assignedAi, type GrantedAi, needsGrant } from "@openmates/protocol";
import type { Intent } from "../model/intents.ts";
import { isBrowser, roleOf } from "../people/roster.ts";
import type { Session } from "../project/session.ts";
import type { ProjectView } from "../replica/view.ts";

const hasGrant = async (view: ProjectView, ai: GrantedAi): Promise<boolean> => (await view.grants()).includes(ai);

/** Whether this account has, in any of its projects, created a task from one of the agent's threads. */
export async function isEligible(session: Session, ai: GrantedAi, { sync = true } = {}): Promise<boolean> {
  const projects = await session.allProjects();
  const holdsGrant = async (): Promise<boolean> => {
    for (const project of projects) if (await project.local.read((view) => hasGrant(view, ai))) return true;
    return false;
  };
  if (await holdsGrant()) return true;
  if (!sync) return false;
  // Another device may have earned it. A project that cannot be synced has nothing to add.
  await Promise.allSettled(projects.map((project) => project.sync()));
  return holdsGrant();
}

/** `ai`, if it needs a grant and the account is eligible for one. */
export async function eligibleAgent(
  session: Session,
  ai: ReturnType<typeof assignedAi>,
): Promise<GrantedAi | undefined> {
  return needsGrant(ai) && (await isEligible(session, ai)) ? ai : undefined;
}

/** Records an earned grant in this project, unless it is there. A browser records none. */
export async function grantIntents(view: ProjectView, ai: GrantedAi | undefined): Promise<Intent[]> {
  if (!ai || (await hasGrant(view, ai)) || (await isBrowser(view))) return [];
  return [{ type: "change", change: { type: "grant.add", ai } }];
}

/** Whether this account may make that assignment here today: the member may have left, and an AI may need a grant. */
export async function isAssignable(view: ProjectView, assignee: Assignee): Promise<boolean> {
  const [account, ai] = [assignedAccount(assignee), assignedAi(assignee)];
  if (account) return !!(await roleOf(view, account));
  return !needsGrant(ai) || hasGrant(view, ai);
}
