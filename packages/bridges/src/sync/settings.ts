import { type ErrorData, fail, findProject, type LocalData, type Session, type Status, suggest } from "@openmates/sdk";
import type { Column, Field, ServiceAccess, Webhook } from "../tracker/service.ts";

export type StatusMap = Partial<Record<Status, Pick<Column, "id" | "name">>>;

/** Sealed on this device and never in a log, so that no other member can read the token or widen what a bridge may do. */
export interface BridgeSettings extends ServiceAccess {
  name: string;
  project: string;
  sourceName: string;
  statuses: StatusMap;
  fields: Field[];
  autoClaim: boolean;
  mayApprove: boolean;
  pollSeconds?: number;
  webhook?: Webhook;
}

/** Why one ticket is not in step. */
export interface Trouble {
  name: string;
  message: string;
  tries: number;
  /** Unix seconds. */
  nextTry: number;
}

/** How far this device has got. Losing it costs a full listing and nothing else. */
export interface Checkpoint {
  /** The service's time up to which changes have been listed. */
  since?: number;
  /** The entry up to which the project's changes have been seen. */
  head?: { seq: number; hash: string };
  /** Tickets to read again, and tasks that may have something to send. */
  cards: string[];
  tasks: string[];
  /** By ticket or task. */
  troubles: Record<string, Trouble>;
  /** The step on each task's ticket. */
  steps: Record<string, string>;
  sweep?: { after: string; at: number };
  syncedAt?: number;
  /** When a process last kept this bridge going. */
  servedAt?: number;
  webhookFault?: string;
  fault?: ErrorData & { at?: number; notBefore?: number };
}

const NAME = "bridges";
const checkpointName = (data: LocalData, bridge: BridgeSettings): string =>
  `bridges/${data.blind(`${bridge.project} ${sourceOf(bridge)}`)}`;

/** Names a team or database alike on every computer. */
export const sourceOf = ({ service, source }: ServiceAccess): string => `${service}:${source}`;

export const pollSecondsOf = ({ pollSeconds, webhook }: BridgeSettings): number => pollSeconds ?? (webhook ? 300 : 30);

const bridgesIn = async (data: LocalData): Promise<BridgeSettings[]> => (await data.get<BridgeSettings[]>(NAME)) ?? [];

export const readBridges = (session: Session): Promise<BridgeSettings[]> => session.readDevice(bridgesIn);

/** A bridge rests while its project is archived. */
export async function bridgesInUse(session: Session): Promise<BridgeSettings[]> {
  const [bridges, catalog] = [await readBridges(session), await session.catalog()];
  return bridges.filter(({ project }) => !findProject(catalog, project)?.archived);
}

export function noBridge(): never {
  const advice = suggest("To add one", "bridges.add", { service: "linear" });
  return fail("NOT_CONFIGURED", "This computer has no bridge.", advice);
}

/** The bridge of that name, or with no name the only one. */
export async function requireBridge(session: Session, name: string | undefined): Promise<BridgeSettings> {
  const bridges = await readBridges(session);
  const [bridge, other] = bridges.filter((one) => name === undefined || one.name === name.toLowerCase());
  if (bridge && !other) return bridge;
  if (bridges.length === 0) noBridge();
  const names = bridges.map((one) => one.name).join(", ");
  return other
    ? fail("USAGE", `Name a bridge: ${names}.`)
    : fail("NOT_FOUND", `There is no bridge "${name}". There are: ${names}.`);
}

/** The bridge of that name, or with no name all. */
export async function bridgesNamed(session: Session, name: string | undefined): Promise<BridgeSettings[]> {
  return name === undefined ? readBridges(session) : [await requireBridge(session, name)];
}

/** Stores what `change` makes of the bridges, with other processes shut out. */
export function updateBridges(
  session: Session,
  change: (bridges: BridgeSettings[]) => BridgeSettings[],
): Promise<void> {
  return session.updateDevice(
    async (data) => {
      const before = await bridgesIn(data);
      const after = change(before);
      for (const old of before)
        if (!after.some(({ name }) => name === old.name)) await data.set(checkpointName(data, old), null);
      await data.set(NAME, after);
      data.scrub();
    },
    { durable: true },
  );
}

async function checkpointIn(data: LocalData, bridge: BridgeSettings): Promise<Checkpoint> {
  return (
    (await data.get<Checkpoint>(checkpointName(data, bridge))) ?? { cards: [], tasks: [], troubles: {}, steps: {} }
  );
}

export function readCheckpoint(session: Session, bridge: BridgeSettings): Promise<Checkpoint> {
  return session.readDevice((data) => checkpointIn(data, bridge));
}

/** A round saves its cursors together with what it left undone, so whichever of two processes saves last, nothing is skipped. */
export function saveCheckpoint(session: Session, bridge: BridgeSettings, patch: Partial<Checkpoint>): Promise<void> {
  return session.updateDevice(async (data) => {
    if (!(await bridgesIn(data)).some(({ name }) => name === bridge.name)) return;
    await data.set(checkpointName(data, bridge), { ...(await checkpointIn(data, bridge)), ...patch });
  });
}
