import {
  ACTIVE_AIS,
  fail,
  hasCode,
  isFuture,
  keysOf,
  lazy,
  memberName,
  type Project,
  type ProjectView,
  RecordType,
  readSlot,
  retryWith,
  rosterOf,
  suggest,
} from "@openmates/sdk";
import * as z from "zod/mini";
import { type LocalRunner, localRunner } from "./local-runner.ts";
import { foldersOf, readSettings } from "./settings.ts";

export const HEARTBEAT_SLOT = "heartbeat";
export const HEARTBEAT_SECONDS = 15;
/** Several missed beats, and room for clocks that differ. */
export const SILENCE_SECONDS = 90;

const computerSchema = lazy(() =>
  z.object({ name: z.string(), agents: z.array(z.enum(ACTIVE_AIS)), folders: z.array(z.string()) }),
);

const itsAccount =
  (view: ProjectView, device: string) =>
  async ({ account }: { account: string }): Promise<boolean> =>
    account === (await view.ownerOfDevice(device));

/** What a device on which a runner has been says of itself, under the device's id. */
export const COMPUTER = new RecordType({
  kind: "computer",
  schema: computerSchema,
  believedFrom: itsAccount,
  goesWithTask: false,
});

/** Which copy of a device's state folder may work as that computer, under the device's id. */
export const ACTIVE_COPY = new RecordType({
  kind: "active-copy",
  schema: lazy(() => z.object({ place: z.string() })),
  believedFrom: itsAccount,
  goesWithTask: false,
});

export const heartbeatSchema = lazy(() =>
  z.object({
    /** A random name for the process that sends it, and its clock. The last beat of a process has neither. */
    from: z.optional(z.object({ process: z.string(), at: z.number() })),
    /** Whether a runner picks up work there. A run in the foreground beats too. */
    serving: z.boolean(),
    /** Set while a command in the foreground lands approved work there. */
    landing: z.optional(z.boolean()),
    holding: z.optional(z.string()),
    runs: z.record(z.string(), z.object({ step: z.nullable(z.string()), tokens: z.number(), seconds: z.number() })),
  }),
);

export type ComputerValue = z.output<ReturnType<typeof computerSchema>>;
export type Heartbeat = z.output<ReturnType<typeof heartbeatSchema>>;

export interface KnownComputer extends ComputerValue {
  id: string;
  owner: string;
  ownerName: string;
  /** False if its account has never described it. */
  described: boolean;
}

export interface Presence extends Heartbeat {
  lastSeen: number;
}

/** What is known of each computer, by device. */
export interface Presences extends Map<string, Presence> {
  /** Whether nothing is at work there. With the relay out of reach, that is known only of this computer. */
  isDown(device: string): boolean;
}

/** A device as its own account describes it. */
export async function readComputer(view: ProjectView, id: string): Promise<KnownComputer> {
  const owner = (await view.ownerOfDevice(id)) ?? "";
  let value: ComputerValue | undefined;
  for (const key of await keysOf(view, id)) value = (await COMPUTER.read(view, key))?.value ?? value;
  const unknown = { name: id.slice(0, 8), agents: [], folders: [] };
  return { ...(value ?? unknown), id, owner, ownerName: await memberName(view, owner), described: !!value };
}

/** The project's current devices on which a runner has been. */
export async function readComputers(view: ProjectView): Promise<KnownComputer[]> {
  const devices = Object.values(await rosterOf(view)).flatMap((member) => member.devices);
  const computers: KnownComputer[] = [];
  for (const device of devices) computers.push(await readComputer(view, device));
  return computers.filter(({ described }) => described);
}

export async function resolveComputer(view: ProjectView, typed: string): Promise<string> {
  const wanted = typed.trim().toLowerCase();
  const computers = await readComputers(view);
  const byId = computers.filter(({ id }) => wanted.length >= 8 && id.startsWith(wanted));
  const [found, ...others] = byId.length > 0 ? byId : computers.filter(({ name }) => name.toLowerCase() === wanted);
  if (found && others.length > 0) {
    const ids = [found, ...others].map(({ id, ownerName }) => `${id.slice(0, 8)} (${ownerName})`).join(", ");
    fail("AMBIGUOUS_ID", `Several computers are called "${typed}". Use an id: ${ids}.`);
  }
  return (
    found?.id ??
    fail("NOT_FOUND", `No runner has been on a computer called "${typed}".`, suggest("See", "runner.status"))
  );
}

/** Where a run goes when no computer is named: to this one or, from a browser, to the account's only one. */
export async function defaultComputer(view: ProjectView, runner: LocalRunner | undefined): Promise<string> {
  if (runner) return view.device;
  const own = (await readComputers(view)).filter(({ owner }) => owner === view.account);
  if (own[0] && own.length === 1) return own[0].id;
  const cause = own[0]
    ? `You have several computers: ${own.map(({ name }) => name).join(", ")}.`
    : "No runner has been on a computer of yours.";
  return fail("USAGE", cause, { field: "on", ...retryWith("To name one", { on: null }) });
}

/** Whether a runner is up on this computer, and has a folder for this project. */
export async function isServedHere({ session, id }: Project): Promise<boolean> {
  if (!(await (await localRunner(session))?.runnerPid(session))) return false;
  const { projects, links } = await session.catalog();
  const isInUse = projects.some((own) => own.id === id && !own.archived);
  return isInUse && foldersOf(await readSettings(session), links, id).size > 0;
}

/**
 * A computer that has gone silent serves nothing and runs nothing. This one is judged by its processes, which know
 * better than its last heartbeat. For display, and for whose turn it is to land.
 * @param options.here - Asks no relay, and so learns only of this computer.
 */
export async function readPresence(project: Project, { here = false } = {}): Promise<Presences> {
  const { session } = project;
  const presence = new Map<string, Presence>();
  const alive = new Set<string>();
  const own = session.device.id;
  const isWorking = await (await localRunner(session))?.isWorking(session);
  const beats = here
    ? undefined
    : await readSlot(project, HEARTBEAT_SLOT, { orThrow: true }).catch((error) => {
        if (!hasCode(error, "RELAY_UNREACHABLE")) throw error;
      });
  const now = session.now();
  for (const { device, number, value } of beats ?? []) {
    const beat = heartbeatSchema().safeParse(value).data;
    if (!beat) continue;
    const lastSeen = Math.floor(number / 1000);
    const silent = now - lastSeen > SILENCE_SECONDS || isFuture(lastSeen, now) || (device === own && !isWorking);
    presence.set(device, { ...(silent ? { serving: false, runs: {} } : beat), lastSeen });
    if (!silent && (beat.from || beat.serving || Object.keys(beat.runs).length > 0)) alive.add(device);
  }
  if (isWorking && !presence.get(own)?.serving && (await isServedHere(project)))
    presence.set(own, { runs: {}, ...presence.get(own), serving: true, lastSeen: now });
  const isDown = (device: string): boolean => (device === own ? !isWorking : !!beats && !alive.has(device));
  return Object.assign(presence, { isDown });
}
