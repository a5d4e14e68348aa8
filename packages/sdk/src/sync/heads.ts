import { OpenMatesError, rowKey, type SignedHead, signHead } from "@openmates/protocol";
import type { ProjectView } from "../replica/view.ts";
import { type Connection, pull, pullFrom } from "./pull.ts";

/** Heads are traded this seldom, so that most commands sign and write nothing for them. */
const TRADE_SECONDS = 60;
/** An everyday command looks at the highest few, so that it costs the same in a team of any size. */
const EVERYDAY_HEADS = 20;

/** Another device has signed a head that is not in the log that the relay shows this one. */
export class HeadDispute extends OpenMatesError {}

/** The last trade of heads. */
interface Trade {
  time?: number;
  /** The log's keys as of the head that was published. Each removal changes this. */
  keys?: string;
  /** Whether a dispute stood. Until it ends, each pull looks at it again. */
  disputed?: boolean;
}

const tradeName = ({ log }: ProjectView): string => `${log.prefix}heads`;

async function lastTrade(view: ProjectView): Promise<Trade> {
  return JSON.parse(((await view.log.transaction.get(tradeName(view))) as string | undefined) ?? "{}");
}

function noteTrade(view: ProjectView, trade: Trade): Promise<void> {
  return view.log.transaction.write([[tradeName(view), JSON.stringify(trade)]]);
}

async function keysOf({ log }: ProjectView): Promise<string> {
  const state = await log.row(rowKey.log);
  return `${state?.epoch} ${state?.needsEpoch}`;
}

/** Whether the next pull should trade heads. A clock that jumps either way only makes that sooner. */
export async function headsAreDue(view: ProjectView, now: number): Promise<boolean> {
  const { time = -Infinity, keys, disputed } = await lastTrade(view);
  return !!disputed || Math.abs(now - time) >= TRADE_SECONDS || keys !== (await keysOf(view));
}

/** Has the next pull trade heads, however lately one did. */
export async function makeHeadsDue(view: ProjectView): Promise<void> {
  await noteTrade(view, { ...(await lastTrade(view)), time: undefined });
}

/** What the relay gave in a trade. */
export interface Traded {
  /** Their signatures are unchecked. Undefined from a relay that is too old to keep any. */
  heads?: SignedHead[];
  dispute?: HeadDispute;
}

/** Pulls, and in that same request publishes this device's head and fetches the `most` highest of all devices'. */
export async function tradeHeads(connection: Connection, now: number, most: number): Promise<Traded> {
  const { project, access } = connection;
  const [own, keys] = await access.read(async (view) => {
    return [signHead(view.owner.device.signer(), project, await view.head(), now), await keysOf(view)] as const;
  });
  const page = await pullFrom(connection, { seq: own.seq, hash: own.hash }, { heads: { own, most } });
  const heads = page?.heads?.slice(0, most);
  return access.write(async (view) => {
    const strange: SignedHead[] = [];
    for (const head of heads ?? []) if (!(await view.contains(head))) strange.push(head);
    const isCalm = strange.length === 0 && !(await lastTrade(view)).disputed;
    const dispute = isCalm ? undefined : await (await import("./disputes.ts")).weighDisputes(view, strange);
    await noteTrade(view, { time: now, keys, disputed: !!dispute });
    return { heads, dispute };
  });
}

/** A pull that trades heads if that is due, and fails while one of them is in dispute. */
export async function pullWithHeads(connection: Connection, now: number): Promise<void> {
  const { access, transport } = connection;
  const [pin, isDue] = await access.read(async (view) => {
    return [await view.head(), !transport.embedded && (await headsAreDue(view, now))] as const;
  });
  if (!isDue || pin.seq === 0) return pull(connection, pin);
  const { dispute } = await tradeHeads(connection, now, EVERYDAY_HEADS);
  if (dispute) throw dispute;
}
