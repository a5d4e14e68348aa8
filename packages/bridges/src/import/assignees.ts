import {
  ACTIVE_AIS,
  type AiIdentity,
  type Assignee,
  memberNames,
  needsGrant,
  type ProjectView,
  rosterOf,
} from "@openmates/sdk";
import type { SourceTask } from "../source/record.ts";
import type { Warnings } from "../text/warnings.ts";

export type Assigner = (task: SourceTask) => { assignee: Assignee; importedAi?: AiIdentity };

/** Assigns only as the importer could by hand. Any other assignee stays a fact, and grants nothing. */
export async function assigner(view: ProjectView, warnings: Warnings): Promise<Assigner> {
  const members = await memberNames(view, Object.keys(await rosterOf(view)));
  const grants = await view.grants();
  const byName = new Map<string, string | null>();
  for (const [account, name] of members)
    byName.set(name.toLowerCase(), byName.has(name.toLowerCase()) ? null : account);

  return ({ assignee: name, own }) => {
    if (own?.ai) {
      const ai = ACTIVE_AIS.find((active) => active === own.ai);
      return ai && (!needsGrant(ai) || grants.includes(ai))
        ? { assignee: { ai } }
        : { assignee: null, importedAi: own.ai };
    }
    if (name === undefined) return { assignee: null };
    // Other tools give a task to several people. Here it goes to the first of them who is a member.
    const account =
      [name, ...name.split(/[,;]/)]
        .map((one) => byName.get(one.trim().replace(/^@/, "").toLowerCase()))
        .find(Boolean) ??
      (own?.assignedToExporter && members.size === 1 && view.account);
    if (!account) warnings.add("Assignees who are not members are kept as text, and their tasks are unassigned", name);
    return { assignee: account ? { account } : null };
  };
}
