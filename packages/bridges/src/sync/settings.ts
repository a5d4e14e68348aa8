import { fail, type Session, type Status, type Transaction } from "@openmates/sdk";
import type { Column, Field, ServiceName } from "./service.ts";

/** What is needed to call a service. */
export interface Connection {
  service: ServiceName;
  token: string;
  /** Replaces the service's own address. */
  apiUrl?: string;
  /** Requests a second, in place of the service's documented limit. */
  rate?: number;
  /** The team's or data source's id. Empty until it has been found. */
  source: string;
  layout: Record<string, string>;
}

export type StatusMap = Partial<Record<Status, Pick<Column, "id" | "name">>>;

/** Sealed on this device and never in a log, so that no other member can read the token or widen what a bridge may do. */
export interface Settings extends Connection {
  name: string;
  project: string;
  sourceName: string;
  statuses: StatusMap;
  fields: Field[];
  autoClaim: boolean;
  mayApprove: boolean;
  pollSeconds?: number;
  webhook?: { port: number; host: string; secret: string };
}

/** Why one card is not in step. */
export interface Trouble {
  name: string;
  message: string;
  tries: number;
  /** Unix seconds. */
  nextTry: number;
}

/** How far this device has got. Losing it costs a full listing and nothing else. */
export interface Progress {
  /** The service's time up to which changes have been listed. */
  since?: number;
  /** The entry up to which the project's changes have been seen. */
  head?: { seq: number; hash: string };
  /** Cards to read again, and tasks that may have something to send. */
  cards: string[];
  tasks: string[];
  /** By card or task. */
  troubles: Record<string, Trouble>;
  /** The step on each task's card. */
  steps: Record<string, string>;
  sweep?: { after: string; at: number };
  syncedAt?: number;
  /** When a process last kept this bridge going. */
  servedAt?: number;
  webhookFault?: string;
  fault?: { code: string; message: string; notBefore?: number };
}

const NAME = "bridges";
const progressName = ({ device }: Session, bridge: Settings): string =>
  `bridges/${device.vault.blind(`${bridge.project} ${sourceOf(bridge)}`)}`;

/** Names a team or database alike on every computer. */
export const sourceOf = ({ service, source }: Connection): string => `${service}:${source}`;

export const pollSecondsOf = ({ pollSeconds, webhook }: Settings): number => pollSeconds ?? (webhook ? 300 : 30);

async function bridgesIn(transaction: Transaction, { device }: Session): Promise<Settings[]> {
  return (await device.vault.get<Settings[]>(transaction, NAME)) ?? [];
}

export function readBridges(session: Session): Promise<Settings[]> {
  return session.services.store.read((transaction) => bridgesIn(transaction, session));
}

export function noBridge(): never {
  return fail("NOT_CONFIGURED", "This computer has no bridge. Add one with: openmates bridges add linear");
}

/** The bridge of that name, or with no name the only one. */
export async function requireBridge(session: Session, name: string | undefined): Promise<Settings> {
  const bridges = await readBridges(session);
  const [bridge, other] = bridges.filter((one) => name === undefined || one.name === name.toLowerCase());
  if (bridge && !other) return bridge;
  if (bridges.length === 0) noBridge();
  const names = bridges.map((one) => one.name).join(", ");
  return other
    ? fail("USAGE", `Name a bridge: ${names}.`)
    : fail("NOT_FOUND", `There is no bridge "${name}". There are: ${names}.`);
}

/** Stores what `change` makes of the bridges, with other processes shut out. */
export function updateBridges(session: Session, change: (bridges: Settings[]) => Settings[]): Promise<void> {
  return session.services.store.write(
    async (transaction) => {
      const before = await bridgesIn(transaction, session);
      const after = change(before);
      const removed = before.filter(({ name }) => !after.some((bridge) => bridge.name === name));
      await transaction.write(removed.map((bridge) => [progressName(session, bridge), null]));
      await session.device.vault.put(transaction, NAME, after);
      // A token that this replaces must not linger in free pages.
      transaction.scrub();
    },
    { durable: true },
  );
}

async function progressIn(transaction: Transaction, session: Session, bridge: Settings): Promise<Progress> {
  const stored = await session.device.vault.get<Progress>(transaction, progressName(session, bridge));
  return stored ?? { cards: [], tasks: [], troubles: {}, steps: {} };
}

export function readProgress(session: Session, bridge: Settings): Promise<Progress> {
  return session.services.store.read((transaction) => progressIn(transaction, session, bridge));
}

/** A round saves its cursors together with what it left undone, so whichever of two processes saves last, nothing is skipped. */
export function saveProgress(session: Session, bridge: Settings, patch: Partial<Progress>): Promise<void> {
  return session.services.store.write(async (transaction) => {
    if (!(await bridgesIn(transaction, session)).some(({ name }) => name === bridge.name)) return;
    const progress = { ...(await progressIn(transaction, session, bridge)), ...patch };
    await session.device.vault.put(transaction, progressName(session, bridge), progress);
  });
}
