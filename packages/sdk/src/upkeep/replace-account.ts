import { fail, OpenMatesError, retryWith } from "@openmates/protocol";
import { currentDevices, findAccountLog } from "../account/account-log.ts";
import { createPhrase, type NewPhrase } from "../account/create-phrase.ts";
import { reconcile } from "../account/reconcile.ts";
import { deviceRows, memberName, roleOf, rosterOf } from "../people/roster.ts";
import { keysOf } from "../people/successors.ts";
import { accessTo, requireOwnAccount } from "../project/catalog.ts";
import type { ReplacedSeat, Replacement } from "../project/key-change.ts";
import type { Session } from "../project/session.ts";
import type { ProjectView } from "../replica/view.ts";
import { beginKeyChange, endCodes, finishOrExplain } from "./change-key.ts";

/** An account that has taken over from the one before, with its recovery phrase. */
export interface ReplacedAccount extends Replacement, Omit<NewPhrase, "spare"> {
  /** The new account's id. */
  account_id: string;
}

async function surveySeat(view: ProjectView, project: string): Promise<ReplacedSeat | undefined> {
  const role = await roleOf(view);
  if (!role || (await view.shutOut())) return undefined;
  const seat: ReplacedSeat = { project, role, kept: role === "owner", ended_tokens: [], admitted_elsewhere: [] };
  const [roster, rows, own] = [await rosterOf(view), await deviceRows(view), await keysOf(view, view.device)];
  for (const { account, addedBy, addedAt } of rows.values()) {
    const isFirst =
      account !== view.account && roster[account] && addedAt[0] === (await view.memberState(account))?.joinedAt;
    if (!isFirst || own.includes(addedBy) || rows.get(addedBy)?.account !== view.account) continue;
    seat[roster[account]?.token ? "ended_tokens" : "admitted_elsewhere"].push(await memberName(view, account));
  }
  return seat;
}

/** The projects that this computer is shut out of, and whether its account was still in each at the time. */
async function lostProjects(session: Session): Promise<Map<string, boolean>> {
  const catalog = await session.catalog();
  const lost = new Map<string, boolean>();
  for (const entry of catalog.projects) {
    await accessTo(session, catalog, entry).read(async (view) => {
      if (await view.shutOut()) lost.set(entry.name, !!(await view.memberState(view.account))?.role);
    });
  }
  return lost;
}

/** Whoever has the phrase can shut this computer out of a project before the replacement, or during it. */
async function asItStands(session: Session, planned: Omit<Replacement, "beyond_reach">): Promise<Replacement> {
  const lost = await lostProjects(session);
  const projects = planned.projects
    .filter(({ project }) => !lost.get(project))
    .map((seat) => ({ ...seat, kept: seat.kept && !lost.has(seat.project) }));
  return { ...planned, projects, beyond_reach: [...lost.keys()].filter((name) => lost.get(name)) };
}

/** Needs every relay, so that one which is down stops the replacement before it has changed anything. */
async function survey(session: Session): Promise<Replacement> {
  const log = await findAccountLog(session);
  const projects: ReplacedSeat[] = [];
  try {
    // Other devices may have made projects that this one lacks.
    const [straggler] = await reconcile(session);
    if (straggler) throw straggler.error;
    for (const { id, name, account } of (await session.catalog()).projects) {
      const project = await session.openById(id);
      await project.sync();
      const seat = !account && (await project.local.read((view) => surveySeat(view, name)));
      if (seat) projects.push(seat);
    }
  } catch (error) {
    if (!(error instanceof OpenMatesError)) throw error;
    fail(error.code, `${error.message} Your account is unchanged.`, { next: error.next });
  }
  const reason = projects.length === 0 && (await log?.local.read((view) => view.shutOut()));
  if (reason) fail("FORBIDDEN", reason);
  const devices = (await log?.local.read(currentDevices)) ?? [];
  const others = devices.filter(({ id, recovery }) => id !== session.device.id && !recovery);
  return asItStands(session, { projects, ended_devices: others.map(({ name }) => name) });
}

function consequences({ projects, ended_devices, beyond_reach }: Replacement): string {
  const line = (lead: string, names: string[]): string[] => (names.length > 0 ? [`${lead}: ${names.join(", ")}.`] : []);
  const named = (kept: boolean): string[] => projects.flatMap((seat) => (seat.kept === kept ? seat.project : []));
  return [
    "This makes a new account on this computer, and removes the old one and its recovery phrase from your projects.",
    ...line("You stay an owner of", named(true)),
    ...line("You leave these until an owner invites you again", named(false)),
    ...line("The old account stays in these, which this computer was shut out of", beyond_reach),
    ...line("These devices are shut out, with any writes that they have not sent", ended_devices),
    ...line(
      "These tokens end",
      projects.flatMap(({ ended_tokens }) => ended_tokens),
    ),
  ].join("\n");
}

/** Ends a recovery phrase by leaving its account behind. After an interruption, a second call goes on. */
export async function replaceAccount(session: Session, confirm: boolean): Promise<ReplacedAccount> {
  requireOwnAccount(session);
  while (!(await session.catalog()).replacement) {
    await finishOrExplain(session);
    const replacement = await survey(session);
    if (!confirm) fail("USAGE", consequences(replacement), retryWith("To go ahead", { confirm: true }));
    await endCodes(session);
    await beginKeyChange(session, { purpose: "account", spare: true }, (catalog) => {
      catalog.replacement = replacement;
    });
  }
  await finishOrExplain(session);
  const { account, replacement } = await session.catalog();
  const outcome = await asItStands(session, replacement as Replacement);
  const { phrase, needs_backup } = await createPhrase(session, {});
  return { account_id: account, phrase, needs_backup, ...outcome };
}
