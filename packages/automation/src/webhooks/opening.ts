import { openDelivery } from "@openmates/protocol/deliveries";
import {
  asKey,
  type Delivery,
  formerDevices,
  fromHex,
  type HeldDelivery,
  HOOK_LIMITS,
  isFuture,
  type Key,
  MOST_SKEW_SECONDS,
  type Project,
  type ProjectView,
} from "@openmates/sdk";
import { type Hook, SCHEDULE } from "../records/schedule.ts";
import { deliverySeed, openSecret } from "./keys.ts";
import { signingSecret } from "./senders-secret.ts";
import { type SigningSecret, verifiedName } from "./signature.ts";

/** A webhook from one secret to the next. */
interface Generation {
  hook: Hook;
  /** When the next one began. */
  until?: number;
  /** The entry that first shut out a device which held its secret. */
  exposedAt: number;
}

interface Epoch {
  key: Key;
  startedAt: number;
}

/** A key that the relay may have been given. */
interface Candidate {
  seed: Key;
  generation: Generation;
  secret: Key | null;
  /** The entry that started its epoch, or 0 for the seed itself. */
  startedAt: number;
}

export interface Opened {
  delivery: Delivery;
  /** What sets it apart from other deliveries. */
  name: string;
  /** It arrived before a rotation, and is signed with the secret from then. */
  hasOldSecret: boolean;
}

/** Newest first. */
async function generationsOf(view: ProjectView, schedule: string, id: string): Promise<Generation[]> {
  const generations: Generation[] = [];
  const former = await formerDevices(view);
  let until: number | undefined;
  for await (const { value, time } of SCHEDULE.versions(view, schedule)) {
    const { hook } = value;
    if (hook?.id !== id) continue;
    if (hook.seed !== generations.at(-1)?.hook.seed) generations.push({ hook, until, exposedAt: Infinity });
    const generation = generations.at(-1) as Generation;
    for (const device of Object.keys(hook.secrets))
      generation.exposedAt = Math.min(generation.exposedAt, former.get(device)?.removedAt ?? Infinity);
    until = time;
  }
  return generations;
}

/** Newest first. */
async function epochsOf(view: ProjectView): Promise<Epoch[]> {
  const epochs: Epoch[] = [];
  for (let epoch = (await view.currentEpoch()).epoch; epoch > 0; epoch--) {
    const [key, start] = [await view.epochKey(epoch), await view.epochStart(epoch)];
    if (key && start) epochs.push({ key, startedAt: start.seq });
  }
  return epochs;
}

/** The likeliest come first, since each wrong one costs a key exchange. */
async function candidatesOf(view: ProjectView, schedule: string, id: string): Promise<Candidate[]> {
  const [generations, epochs] = [await generationsOf(view, schedule, id), await epochsOf(view)];
  const candidates: (Candidate & { age: number })[] = [];
  for (const [rotations, generation] of generations.entries()) {
    const secret = await openSecret(view, generation.hook);
    const add = (seed: Key, startedAt: number, epochsBack: number) =>
      candidates.push({ seed, generation, secret, startedAt, age: rotations + epochsBack });
    for (const [back, { key, startedAt }] of epochs.entries())
      for (const part of secret ? [secret, null] : [null])
        add(deliverySeed(key, generation.hook, part), startedAt, back);
    // Version 0.1.0 gave the relay the key of the seed itself.
    add(asKey(fromHex(generation.hook.seed)), 0, 1);
  }
  return candidates.sort((a, b) => a.age - b.age);
}

/** Opens one webhook's deliveries, whichever of its keys they were sealed to. It knows the log as of its first use. */
export class DeliveryOpener {
  readonly #project: Project;
  readonly #schedule: string;
  readonly #secret: SigningSecret;
  #candidates: Candidate[] | undefined;
  /** Whether a delivery was sealed to a key other than the one that this device would give the relay now. */
  sawOtherKey = false;

  constructor(project: Project, schedule: string, secret: SigningSecret) {
    this.#project = project;
    this.#schedule = schedule;
    this.#secret = secret;
  }

  /** Undefined unless it opens and is well signed. */
  async open(held: HeldDelivery): Promise<Opened | undefined> {
    this.#candidates ??= await this.#project.readConfirmed((view) => candidatesOf(view, this.#schedule, held.hook));
    for (const [index, candidate] of this.#candidates.entries()) {
      const delivery = await openDelivery(candidate.seed, this.#project.id, held);
      this.sawOtherKey ||= index > 0;
      if (delivery) return this.#verify(delivery, candidate);
    }
    return undefined;
  }

  async #verify(delivery: Delivery, { generation, secret, startedAt }: Candidate): Promise<Opened | undefined> {
    const { hook, until, exposedAt } = generation;
    const name = await verifiedName(this.#secret, delivery);
    if (name) return { delivery, name, hasOldSecret: false };
    if (!secret || until === undefined || startedAt >= exposedAt) return undefined;
    const [latest, now] = [until + MOST_SKEW_SECONDS, this.#project.session.now()];
    if (delivery.receivedAt > latest || now > latest + HOOK_LIMITS.heldSeconds || isFuture(until, now))
      return undefined;
    const earlier = await verifiedName(signingSecret(hook, secret), delivery);
    return earlier ? { delivery, name: earlier, hasOldSecret: true } : undefined;
  }
}
