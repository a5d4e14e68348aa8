import { type Assignee, assignedAccount, assignedAi, needsGrant } from "@openmates/protocol";
import { roleOf } from "../people/roster.ts";
import type { ProjectView } from "../replica/view.ts";
import { hasGrant } from "./eligibility.ts";

/** Whether this account may make that assignment here today: the member may have left, and an AI may need a grant. */
export async function isAssignable(view: ProjectView, assignee: Assignee): Promise<boolean> {
  const [account, ai] = [assignedAccount(assignee), assignedAi(assignee)];
  if (account) return !!(await roleOf(view, account));
  return !needsGrant(ai) || hasGrant(view, ai);
}
