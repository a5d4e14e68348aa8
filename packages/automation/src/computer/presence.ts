import { liveLeases } from "@openmates/runner/computer/leases";
import { ACTIVE_AIS, fail, lazy, memberName, type Project, type ProjectView, readSlot, rosterOf } from "@openmates/sdk";
import * as z from "zod/mini";
import { deviceOwner, versionsBy } from "../records/run.ts";

export const COMPUTER = "computer";
export const HEARTBEAT_SLOT = "heartbeat";
export const HEARTBEAT_SECONDS = 15;
/** Several missed beats, and room for clocks that differ. */
const SILENCE_SECONDS = 90;

const computerSchema = lazy(() =>
  z.object({ name: z.string(), agents: z.array(z.enum(ACTIVE_AIS)), folders: z.array(z.string()) }),
);

const heartbeatSchema = lazy(() =>
  z.object({
    /** Whether a runner picks up work there. A run in the foreground beats too. */
    serving: z.boolean(),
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
}

export interface Presence extends Heartbeat {
  lastSeen: number;
}

/** A device as its own account describes it. `described` is false if it never has. */
export async function readComputer(view: ProjectView, id: string): Promise<KnownComputer & { described: boolean }> {
  const owner = (await deviceOwner(view, id)) ?? "";
  const known = { id, owner, ownerName: await memberName(view, owner) };
  for await (const [content] of versionsBy(view, `${COMPUTER}:${id}`, owner)) {
    const value = computerSchema().safeParse(content).data;
    if (value) return { ...value, ...known, described: true };
  }
  return { name: id.slice(0, 8), agents: [], folders: [], ...known, described: false };
}

/** The project's current devices on which a runner has been. */
export async function readComputers(view: ProjectView): Promise<KnownComputer[]> {
  const computers: KnownComputer[] = [];
  for (const { devices } of Object.values(await rosterOf(view))) {
    for (const device of devices) {
      const computer = await readComputer(view, device);
      if (computer.described) computers.push(computer);
    }
  }
  return computers;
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
    found?.id ?? fail("NOT_FOUND", `No runner has been on a computer called "${typed}". See: openmates runner status`)
  );
}

/** By device. A computer that has gone silent serves nothing and runs nothing. For display only. */
export async function readPresence(project: Project): Promise<Map<string, Presence>> {
  const presence = new Map<string, Presence>();
  const own = project.session.device.id;
  const leases = await liveLeases(project.session);
  for (const { device, number, value } of await readSlot(project, HEARTBEAT_SLOT)) {
    const beat = heartbeatSchema().safeParse(value).data;
    const lastSeen = Math.floor(number / 1000);
    const silent = project.session.now() - lastSeen > SILENCE_SECONDS || (device === own && leases.size === 0);
    if (beat) presence.set(device, { ...(silent ? { serving: false, runs: {} } : beat), lastSeen });
  }
  return presence;
}
