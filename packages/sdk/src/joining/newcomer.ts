import { accountId, fullDevices, isBrowserProof, type Role } from "@openmates/protocol";
import { takeOverTasks } from "../account/take-over.ts";
import type { Newcomer } from "../codes/answer.ts";
import type { Intent } from "../model/intents.ts";
import { PROFILE } from "../people/records.ts";
import { memberName, rosterOf } from "../people/roster.ts";
import type { Invitation } from "../project/catalog.ts";
import type { Project } from "../project/project.ts";
import type { ProjectView } from "../replica/view.ts";
import { freeMemberName } from "../team/members.ts";
import { vacate } from "./reseat.ts";

/** An invitation lands once, whichever of its secrets is answered. */
export const onceFor = ({ secret }: Invitation): string[] => ["code", secret];

/** What lets the newcomer in, and the name that they then have. */
async function seating(
  view: ProjectView,
  { replaces }: Invitation,
  role: Role,
  { proof, receipt, browser, ...answer }: Newcomer,
): Promise<[Intent[], string]> {
  const account = accountId(proof.first);
  const device: Intent = { type: "device", proof, receipt, browser };
  const seat = (await rosterOf(view))[account];
  // A browser cannot bring in its account's computer, so an invitation does. It gives only the role that it names.
  if (seat && fullDevices(seat).length === 0 && (replaces ?? account) === account) {
    const change = { type: "member.role", account, role } as const;
    return [[{ type: "change", change }, device], await memberName(view, account)];
  }
  const name = replaces ? await memberName(view, replaces) : await freeMemberName(view, answer.name, account);
  const intents: Intent[] = [
    { type: "change", change: { type: "member.add", account, role } },
    ...(replaces ? await vacate(view, replaces, account) : []),
    device,
    PROFILE.put(account, { name }),
  ];
  return [intents, name];
}

/** Lands the admission of whoever answered an invitation, and returns their name. */
export async function admitMember(
  project: Project,
  invitation: Invitation,
  role: Role,
  newcomer: Newcomer,
  check: (view: ProjectView) => Promise<void>,
): Promise<string> {
  const { proof } = newcomer;
  const account = accountId(proof.first);
  let name: string | undefined;
  await project.land(async (view) => {
    await check(view);
    const [intents, given] = await seating(view, invitation, role, newcomer);
    name = given;
    return intents;
  }, onceFor(invitation));
  const { replaces = account } = invitation;
  if (replaces !== account) await takeOverTasks(project, replaces, account);
  const where = newcomer.browser || isBrowserProof(proof) ? ", in a browser" : "";
  if (name) project.session.notify("info", `${name} has joined ${project.name} as ${role}${where}.`);
  return name ?? newcomer.name;
}
