// A backup, a snapshot or an image copies a state folder with its key, so two computers can be one device. Leases
// tell only of this copy's processes. So the log names the one copy that may work, and heartbeats show if it is alive.
import { randomUUID } from "node:crypto";
import { statSync } from "node:fs";
import { computerOf, markOf } from "@openmates/agents/system";
import { ACTIVE_COPY } from "@openmates/automation/computer/description";
import {
  HEARTBEAT_SECONDS,
  HEARTBEAT_SLOT,
  type Heartbeat,
  heartbeatSchema,
  SILENCE_SECONDS,
} from "@openmates/automation/computer/presence";
import {
  fail,
  hasCode,
  hashFields,
  type Project,
  type ProjectView,
  pause,
  readSlot,
  type Session,
} from "@openmates/sdk";
import { monotonicNow, wallClock } from "../system/clock.ts";

const PROCESSES_KEY = "runner/processes";
const PROCESSES_KEPT = 200;
const BEATS_KEPT = 20;
const LISTEN_MS = 2.5 * HEARTBEAT_SECONDS * 1000;
const POLL_MS = 500;

/** Where a folder keeps the places at which it, or the folder that it was copied from, last worked. */
const placesKey = ({ id }: Project): string => `runner/places/${id}`;

type Sender = NonNullable<Heartbeat["from"]>;

/** The folder, and the boot or container in which its leases mean something. A restart makes it a new place. */
function placeOf(session: Session): string {
  const { dev, ino } = statSync(computerOf(session).stateDir);
  return hashFields("place", markOf(1).started, `${dev} ${ino}`);
}

const SEPARATE = "devices.renew";

export const isOtherCopy = (error: unknown): boolean =>
  hasCode(error, "ALREADY_EXISTS") && error.next?.operation === SEPARATE;

export function unlessOffline(error: unknown): void {
  if (!hasCode(error, "RELAY_UNREACHABLE")) throw error;
}

function refuse(what: string, mayBeGone = false): never {
  const separate = { purpose: "To make this copy a device of its own", operation: SEPARATE, input: { copy: true } };
  const takeOver = { purpose: "If the other is gone for good", operation: "runner.start", input: { takeOver: true } };
  const message = `Another copy of this state folder ${what}. Two copies would take over each other's runs.`;
  return fail("ALREADY_EXISTS", message, { next: { ...separate, or: mayBeGone ? takeOver : undefined } });
}

/** Keeps this process from working in a project beside another copy of its state folder. */
export class CopyGuard {
  readonly #project: Project;
  readonly #place: string;
  readonly #process = randomUUID().slice(0, 8);
  readonly #sent: number[] = [];
  /** The other copy's beats. One alone may be an old one. */
  readonly #heard = new Set<string>();

  constructor(project: Project) {
    this.#project = project;
    this.#place = placeOf(project.session);
  }

  /**
   * Makes this the copy that works, or refuses.
   * @param takeOver - Also from a copy that has worked since this one was made, unless that is alive.
   */
  async enter({ takeOver = false, signal }: { takeOver?: boolean; signal?: AbortSignal }): Promise<void> {
    const project = this.#project;
    const { session } = project;
    await session.updateDevice(async (data) => {
      const known = (await data.get<string[]>(PROCESSES_KEY)) ?? [];
      await data.set(PROCESSES_KEY, [...known, this.#process].slice(-PROCESSES_KEPT));
    });
    // Each copy has an embedded relay of its own.
    if (project.isEmbedded) return;
    await project.catchUp();
    const active = await project.readLocal((view) => this.#active(view));
    const isHere = active === this.#place;
    await this.#requireSilence(isHere, signal);
    if (isHere || signal?.aborted) return;
    const held = (await session.readDevice((data) => data.get<string[]>(placesKey(project)))) ?? [];
    if (active && !held.includes(active) && !takeOver)
      refuse("has worked as this computer since this one last did", true);
    await this.#follow(active);
  }

  async #follow(active: string | undefined): Promise<void> {
    const project = this.#project;
    const remember = (places: string[]): Promise<void> =>
      project.session.updateDevice((data) => data.set(placesKey(project), places), { durable: true });
    // Both, in case this is cut short on either side of the write.
    await remember([active ?? [], this.#place].flat());
    await project.land(async (view) => {
      const now = await this.#active(view);
      if (now !== active && now !== this.#place) refuse("has just begun to work as this computer");
      return now === this.#place ? [] : [ACTIVE_COPY.put(view.device, { place: this.#place })];
    });
    await remember([this.#place]);
  }

  /** Call it in the plan of each write to a run. */
  async require(view: ProjectView): Promise<void> {
    if (this.#heard.size > 1) refuse("is working as this computer too");
    if (((await this.#active(view)) ?? this.#place) !== this.#place) refuse("has taken over as this computer");
  }

  /** Call it before each heartbeat, which would overwrite the other copy's. Returns what to send with it. */
  async beat(): Promise<Sender> {
    const project = this.#project;
    if (!project.isEmbedded) {
      const sender = await this.#lastSender();
      if (sender && (await this.#isForeign(sender))) this.#heard.add(JSON.stringify(sender));
      await project.readLocal((view) => this.require(view));
      // The project has left the embedded relay since this process began.
      if (!(await project.readLocal((view) => this.#active(view)))) await this.#follow(undefined).catch(unlessOffline);
    }
    const at = wallClock(project.session);
    if (this.#sent.push(at) > BEATS_KEPT) this.#sent.shift();
    return { process: this.#process, at };
  }

  async #active(view: ProjectView): Promise<string | undefined> {
    return (await ACTIVE_COPY.read(view, view.device))?.value.place;
  }

  async #lastSender(): Promise<Sender | undefined> {
    const own = this.#project.session.device.id;
    const beat = (await readSlot(this.#project, HEARTBEAT_SLOT)).find(({ device }) => device === own);
    return heartbeatSchema().safeParse(beat?.value).data?.from;
  }

  /** A snapshot of a running machine copies even this process. */
  async #isForeign({ process, at }: Sender): Promise<boolean> {
    if (process === this.#process) return !this.#sent.includes(at) && at > (this.#sent[0] ?? 0);
    return !(await this.#project.session.readDevice((data) => data.get<string[]>(PROCESSES_KEY)))?.includes(process);
  }

  /** A recent beat from elsewhere is a live copy's, or the last one before a crash. Only waiting tells which. */
  async #requireSilence(isHere: boolean, signal?: AbortSignal): Promise<void> {
    const { session } = this.#project;
    const elsewhere = async (): Promise<Sender | undefined> => {
      const sender = await this.#lastSender();
      return sender && (!isHere || (await this.#isForeign(sender))) ? sender : undefined;
    };
    const first = await elsewhere();
    if (!first || wallClock(session) - first.at > SILENCE_SECONDS * 1000) return;
    session.notify("info", "This computer was at work a moment ago. Listening for another copy of its state folder…");
    for (const end = monotonicNow() + LISTEN_MS; monotonicNow() < end && !signal?.aborted; ) {
      await pause(POLL_MS, signal);
      const next = await elsewhere();
      if (!next) return;
      // Another process here may have finished listening first.
      if (!isHere && (await this.#project.read((view) => this.#active(view))) === this.#place) return;
      if (next.at !== first.at) refuse("is working as this computer");
    }
  }
}
