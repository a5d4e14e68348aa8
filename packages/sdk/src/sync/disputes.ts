import { either, fail, formatHead, isValidHead, rowKey, type SignedHead, suggest } from "@openmates/protocol";
import { memberName, rosterOf } from "../people/roster.ts";
import type { ProjectView } from "../replica/view.ts";
import { withPrefix } from "../store/store.ts";
import { HeadDispute } from "./heads.ts";

interface Dispute {
  account: string;
  head: SignedHead;
}

/** The evidence is kept, because a relay that showed it by mistake would not show it twice. */
interface Disputes {
  /** The first for each device. */
  held: Dispute[];
  /** The members whose heads the user has chosen to go on without. */
  ignored: string[];
  /** How many repairs the log had. Another one settles the fork that these were about. */
  repairs: number;
}

const disputesName = ({ log }: ProjectView): string => `${log.prefix}disputes`;

function save(view: ProjectView, disputes: Disputes): Promise<void> {
  return view.log.transaction.write([[disputesName(view), JSON.stringify(disputes)]]);
}

async function currentAccounts(view: ProjectView): Promise<Map<string, string>> {
  const seats = Object.entries(await rosterOf(view));
  return new Map(seats.flatMap(([account, { devices }]) => devices.map((device) => [device, account])));
}

/** The disputes that stand. One ends when the relay supplies its head, its signer is removed, or a fork is repaired. */
export async function openDisputes(view: ProjectView): Promise<Disputes> {
  const text = (await view.log.transaction.get(disputesName(view))) as string | undefined;
  const stored: Disputes | undefined = text && JSON.parse(text);
  const repairs = (await view.log.rowRange(withPrefix(rowKey.repair("")))).length;
  if (stored?.repairs !== repairs) return { held: [], ignored: [], repairs };
  const accounts = await currentAccounts(view);
  const held: Dispute[] = [];
  for (const dispute of stored.held) {
    if (accounts.has(dispute.head.device) && !(await view.contains(dispute.head))) held.push(dispute);
  }
  return { ...stored, held };
}

async function describe(view: ProjectView, { account, head }: Dispute): Promise<string> {
  const whose = account === view.account ? "Your" : `${await memberName(view, account)}'s`;
  const what =
    head.seq > (await view.head()).seq
      ? `entry ${head.seq}, which the relay does not supply`
      : `another entry ${head.seq} than the relay has shown this device`;
  return `${whose} device ${head.device.slice(0, 8)} has signed ${what}.`;
}

/** Keeps what these heads prove, and gives the error for all that stands. None of them is in this device's log. */
export async function weighDisputes(view: ProjectView, strange: SignedHead[]): Promise<HeadDispute | undefined> {
  const disputes = await openDisputes(view);
  const accounts = await currentAccounts(view);
  let forged = false;
  for (const head of strange) {
    const account = accounts.get(head.device);
    if (!account || disputes.held.some((other) => other.head.device === head.device)) continue;
    // Its signer may not have heard of the repair yet.
    if (await view.log.hasAbandoned(head)) continue;
    if (isValidHead(view.project, head)) disputes.held.push({ account, head });
    else forged = true;
  }
  await save(view, disputes);
  const heeded = disputes.held.filter(({ account }) => !disputes.ignored.includes(account));
  if (heeded.length === 0) {
    return forged ? fail("INTEGRITY_ERROR", "The relay shows a head that its device never signed.") : undefined;
  }
  const facts: string[] = [];
  for (const dispute of new Map(heeded.map((one) => [one.account, one])).values()) {
    facts.push(await describe(view, dispute));
  }
  const { project } = view;
  // The account's own log is synced along with all projects.
  const scope = (await view.state()).kind === "project" ? { project } : {};
  return new HeadDispute(
    "INTEGRITY_ERROR",
    `${facts.join(" ")} Either the relay hides history from one of you, or it passes on a head that was made up.`,
    either(
      suggest("To find out, run this on that device", "verify", { head: formatHead(await view.head()), project }),
      suggest("To go on without that member's heads", "sync", { ignoreHeads: true, ...scope }),
    ),
  );
}

/** Goes on in spite of the members whose heads are in dispute, and returns their names. */
export async function ignoreDisputes(view: ProjectView): Promise<string[]> {
  const disputes = await openDisputes(view);
  const names: string[] = [];
  for (const { account } of disputes.held) {
    if (disputes.ignored.includes(account)) continue;
    disputes.ignored.push(account);
    names.push(await memberName(view, account));
  }
  await save(view, disputes);
  return names;
}
