import { type GrantedAi, needsGrant, rowKey } from "@openmates/protocol";
import type { Intent } from "../model/intents.ts";
import { parseAi } from "../people/roster.ts";
import type { Context } from "../project/context.ts";
import type { Session } from "../project/session.ts";
import type { ProjectView } from "../replica/view.ts";

export async function hasGrant(view: ProjectView, ai: GrantedAi): Promise<boolean> {
  return (await view.log.row(rowKey.member(view.account)))?.grants.includes(ai) ?? false;
}

/** Whether this account has, in any of its projects, created a task from one of the agent's threads. */
export async function isEligible(session: Session, ai: GrantedAi): Promise<boolean> {
  const projects = await session.projects();
  const holdsGrant = async (): Promise<boolean> => {
    for (const project of projects) if (await project.local.read((view) => hasGrant(view, ai))) return true;
    return false;
  };
  if (await holdsGrant()) return true;
  // Another device may have earned it. A project that cannot be synced has nothing to add.
  await Promise.allSettled(projects.map((project) => project.sync()));
  return holdsGrant();
}

/** The agent that `assign` names, if the account is eligible for it. */
export async function eligibleAgent({ session }: Context, assign: string | undefined): Promise<GrantedAi | undefined> {
  const ai = assign === undefined ? undefined : parseAi(assign);
  return needsGrant(ai) && (await isEligible(session, ai)) ? ai : undefined;
}

/** Records an earned grant in this project, unless it is there. */
export async function grantIntents(view: ProjectView, ai: GrantedAi | undefined): Promise<Intent[]> {
  return ai && !(await hasGrant(view, ai)) ? [{ type: "change", change: { type: "grant.add", ai } }] : [];
}
