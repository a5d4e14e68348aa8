import { encodeJson, open, seal, verify } from "@openmates/crypto";
import {
  decodeForeignJson,
  decodeMessage,
  encodeMessage,
  encodePlace,
  field,
  isFuture,
  lazy,
} from "@openmates/protocol";
import * as z from "zod/mini";
import { rosterOf } from "../people/roster.ts";
import type { Project } from "../project/project.ts";
import type { ProjectView } from "../replica/view.ts";
import { ignoring } from "../util/ignoring.ts";

/** What one device last put in a slot. The relay can withhold it or serve an older one, so it is for display only. */
export interface SlotValue {
  device: string;
  /** Its writer's clock in milliseconds. In one process it only goes up, unless that clock is corrected. */
  number: number;
  value: unknown;
}

const headerSchema = lazy(() => z.object({ device: field.hash(), epoch: field.count(), number: field.count() }));
type Header = z.output<ReturnType<typeof headerSchema>>;

const lastNumbers = new WeakMap<object, number>();

function placeOf(project: string, slot: string, { device, epoch, number }: Header): Uint8Array {
  return encodePlace({ purpose: "slot", project, epoch, subject: `slot/${slot}`, item: device, version: number });
}

/** Seals and signs a value that stays outside the log, such as a heartbeat. Null empties the slot. */
export async function putSlot(project: Project, slot: string, value: object | null): Promise<void> {
  const { session } = project;
  const transport = await project.transport();
  if (value === null) return transport.putSlot(project.id, slot, new Uint8Array());
  const [epoch, key] = await project.local.read(async (view) => {
    const state = await view.state();
    return [state.epoch, state.needsEpoch ? undefined : await view.subjectKey(state.epoch, `slot/${slot}`)] as const;
  });
  // Until the next epoch starts, a removed member could read it.
  if (!key) return;
  const last = lastNumbers.get(session) ?? 0;
  const number = Math.max(session.nowMs(), isFuture(last / 1000, session.now()) ? 0 : last + 1);
  lastNumbers.set(session, number);
  const header = { device: session.device.id, epoch, number };
  const place = placeOf(project.id, slot, header);
  const sealed = seal(key, place, encodeJson(value));
  await transport.putSlot(
    project.id,
    slot,
    encodeMessage(header, [session.device.signer().sign("slot", place, sealed), sealed]),
  );
}

async function openValue(view: ProjectView, slot: string, bytes: Uint8Array): Promise<SlotValue | undefined> {
  try {
    const [header, [signature, sealed]] = decodeMessage(bytes, headerSchema());
    const place = placeOf(view.project, slot, header);
    const roster = Object.values(await rosterOf(view));
    if (!signature || !sealed || !roster.some(({ devices }) => devices.includes(header.device))) return undefined;
    const key = await view.subjectKey(header.epoch, `slot/${slot}`);
    const plain = key && verify(header.device, signature, "slot", place, sealed) && open(key, place, sealed);
    return plain ? { device: header.device, number: header.number, value: decodeForeignJson(plain) } : undefined;
  } catch {
    return undefined;
  }
}

/** The values that current devices signed, oldest first. None while the relay is out of reach, unless `orThrow`. */
export async function readSlot(project: Project, slot: string, { orThrow = false } = {}): Promise<SlotValue[]> {
  const transport = await project.transport();
  const reading = transport.readSlot(project.id, slot);
  const stored = await (orThrow ? reading : reading.catch(ignoring("RELAY_UNREACHABLE")));
  return project.local.read(async (view) => {
    const values: SlotValue[] = [];
    for (const bytes of stored ?? []) values.push(...[(await openValue(view, slot, bytes)) ?? []].flat());
    return values.sort((a, b) => a.number - b.number);
  });
}
