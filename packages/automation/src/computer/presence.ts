import { hasCode, isFuture, lazy, type Project, readSlot } from "@openmates/sdk";
import * as z from "zod/mini";
import { localRunner } from "./local-runner.ts";
import { foldersOf, readSettings } from "./settings.ts";

export const HEARTBEAT_SLOT = "heartbeat";
export const HEARTBEAT_SECONDS = 15;
/** Several missed beats, and room for clocks that differ. */
export const SILENCE_SECONDS = 90;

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

export type Heartbeat = z.output<ReturnType<typeof heartbeatSchema>>;

export interface Presence extends Heartbeat {
  lastSeen: number;
}

/** What is known of each computer, by device. */
export interface Presences extends Map<string, Presence> {
  /** Whether nothing is at work there. With the relay out of reach, that is known only of this computer. */
  isDown(device: string): boolean;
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
