import type { Role } from "@openmates/protocol";
import type { ProjectView } from "../replica/view.ts";
import { appUrlOf } from "../team/app-url.ts";
import { requireMember, requireOwner } from "../team/members.ts";
import { requireOnlyBrowsers } from "./reseat.ts";

/** The role that an invitation gives, whose seat, and where its link leads. */
export async function invitationTerms(
  view: ProjectView,
  input: { role?: Role; replace?: string },
): Promise<{ role: Role; replaces?: string; appUrl?: string }> {
  await requireOwner(view, "invite");
  const former = input.replace === undefined ? undefined : await requireMember(view, input.replace);
  if (former) await requireOnlyBrowsers(view, former.account_id);
  // An owner's browser had only a member's powers, and the plain code would give it all.
  const role = input.role ?? (former && former.role !== "owner" ? former.role : "member");
  const hasLink = role !== "owner" && (await view.state()).rules > 1;
  return { role, replaces: former?.account_id, appUrl: hasLink ? await appUrlOf(view) : undefined };
}
