import { type Assignee, assignedAccount, assignedAi, needsGrant } from "@openmates/protocol";
import type { ProjectView } from "../replica/view.ts";
import { hasGrant } from "./eligibility.ts";
import { roleOf } from "./people.ts";

/** Whether this account may make that assignment here today: the member may have left, and an AI may need a grant. */
export async function isAssignable(view: ProjectView, assignee: Assignee): Promise<boolean> {
  const [account, ai] = [assignedAccount(assignee), assignedAi(assignee)];
  if (account) return !!(await roleOf(view, account));
  return !needsGrant(ai) || hasGrant(view, ai);
}
