import * as z from "zod/mini";
import { lazy } from "./lazy.ts";
import { ACTIVE_AIS, GRANTED_AIS, ROLES, STATUSES } from "./vocabulary.ts";

export const UUID_PATTERN = /^[0-9a-f]{8}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{12}$/;
export const LAST_SECOND = 253_402_300_799;
export const BLOBS_PER_CHANGE = 100;
const WRAP_KEY_BYTES = 1216;

const hex = (bytes: number) => z.string().check(z.regex(new RegExp(`^[0-9a-f]{${bytes * 2}}$`)));

export const field = {
  /** A hash, a public key, or an id that is one of those. */
  hash: lazy(() => hex(32)),
  intent: lazy(() => hex(16)),
  wrapKey: lazy(() => hex(WRAP_KEY_BYTES)),
  uuid: lazy(() => z.string().check(z.regex(UUID_PATTERN))),
  count: lazy(() => z.int().check(z.gte(0))),
  time: lazy(() => z.int().check(z.gte(0), z.lte(LAST_SECOND))),
};
const { hash, uuid, count, time } = field;
const name = lazy(() => z.string().check(z.regex(/^[a-z0-9_-]{1,80}$/)));
export const headSchema = lazy(() => z.strictObject({ seq: count(), hash: hash() }));
const status = lazy(() => z.enum(STATUSES));
const actor = lazy(() => z.optional(z.enum(ACTIVE_AIS)));
const assignee = lazy(() =>
  z.nullable(z.union([z.strictObject({ account: hash() }), z.strictObject({ ai: z.enum(ACTIVE_AIS) })])),
);

const blobs = lazy(() =>
  z.optional(z.array(z.strictObject({ hash: hash(), size: count() })).check(z.maxLength(BLOBS_PER_CHANGE))),
);

/** A device's keys, and the certificates that lead to it from its account's first device. */
export const deviceProofSchema = lazy(() =>
  z.strictObject({
    first: hash(),
    chain: z
      .array(z.strictObject({ device: hash(), signature: hex(64), browser: z.optional(z.literal(true)) }))
      .check(z.maxLength(100)),
    wrapKey: field.wrapKey(),
    /** Marks a recovery phrase: the account's log, its head when the phrase was made, and whether it is a spare. */
    recovery: z.optional(
      z.strictObject({ log: hash(), seq: count(), hash: hash(), spare: z.optional(z.literal(true)) }),
    ),
    wrapKeySignature: hex(64),
  }),
);

const deviceRemoval = () => ({ device: hash(), release: z.optional(hex(64)) });

function change<const Type extends string, Shape extends z.core.$ZodLooseShape>(type: Type, shape: () => Shape) {
  return lazy(() => z.strictObject({ type: z.literal(type), ...shape() }));
}

/** The clear header of each kind of change. `card`, `body`, `note` and the like are hashes of sealed parts. */
export const CHANGE_SCHEMAS = {
  "log.found": change("log.found", () => ({ kind: z.enum(["project", "account"]), proof: deviceProofSchema() })),
  "log.policy": change("log.policy", () => ({ review: z.boolean() })),
  "log.rules": change("log.rules", () => ({ version: count() })),
  "log.move": change("log.move", () => ({})),
  "log.arrive": change("log.arrive", () => ({})),
  "log.repair": change("log.repair", () => ({
    /** The two ends of the branch that is given up. The commit's `seen` is the head of the one that is kept. */
    first: headSchema(),
    last: headSchema(),
    /** Devices that were removed there. Members are removed by changes of their own. */
    devices: z.array(z.strictObject(deviceRemoval())).check(z.maxLength(1000)),
  })),
  "epoch.start": change("epoch.start", () => ({
    epoch: count(),
    commitment: hash(),
    previous: z.optional(hash()),
    wraps: z.array(z.strictObject({ device: hash(), wrap: hash() })),
  })),
  "member.add": change("member.add", () => ({ account: hash(), role: z.enum(ROLES) })),
  "member.role": change("member.role", () => ({ account: hash(), role: z.enum(ROLES) })),
  "member.remove": change("member.remove", () => ({ account: hash() })),
  "device.add": change("device.add", () => ({
    proof: deviceProofSchema(),
    wrap: hash(),
    expires: z.optional(time()),
    /** Shows a newcomer that the maker of their code admitted them. */
    receipt: z.optional(hash()),
    /** The author's own device takes its seat over to the account that `proof` shows. */
    moves: z.optional(z.literal(true)),
    /** The admitter marks the device as a browser. A browser's certificate does the same. */
    browser: z.optional(z.literal(true)),
  })),
  "device.remove": change("device.remove", deviceRemoval),
  "grant.add": change("grant.add", () => ({ ai: z.enum(GRANTED_AIS) })),
  "task.create": change("task.create", () => ({
    task: uuid(),
    status: status(),
    assignee: assignee(),
    actor: actor(),
    card: hash(),
    body: z.optional(hash()),
    note: z.optional(hash()),
  })),
  "task.update": change("task.update", () => ({
    task: uuid(),
    /** The version that this builds on. */
    base: count(),
    status: z.optional(status()),
    assignee: z.optional(assignee()),
    action: z.optional(z.enum(["claim", "approve", "reject"])),
    actor: actor(),
    card: z.optional(hash()),
    body: z.optional(hash()),
    note: z.optional(hash()),
  })),
  "task.delete": change("task.delete", () => ({ task: uuid(), base: count() })),
  "task.trash": change("task.trash", () => ({ task: uuid(), base: count() })),
  "task.restore": change("task.restore", () => ({ task: uuid(), base: count(), note: z.optional(hash()) })),
  "comment.add": change("comment.add", () => ({
    task: uuid(),
    comment: uuid(),
    actor: actor(),
    text: hash(),
    /** The names and keys of `blobs`. */
    files: z.optional(hash()),
    blobs: blobs(),
  })),
  "comment.edit": change("comment.edit", () => ({
    task: uuid(),
    comment: uuid(),
    /** The comment's version, which starts at 1. */
    base: count(),
    actor: actor(),
    text: hash(),
  })),
  "comment.delete": change("comment.delete", () => ({ task: uuid(), comment: uuid() })),
  "record.put": change("record.put", () => ({
    kind: name(),
    id: name(),
    base: count(),
    value: hash(),
    blobs: blobs(),
  })),
  "record.delete": change("record.delete", () => ({ kind: name(), id: name(), base: count() })),
};

export type ChangeType = keyof typeof CHANGE_SCHEMAS;
export type ChangeOf<Type extends ChangeType> = z.infer<ReturnType<(typeof CHANGE_SCHEMAS)[Type]>>;
export type Change = { [Type in ChangeType]: ChangeOf<Type> }[ChangeType];
export type DeviceProof = z.infer<ReturnType<typeof deviceProofSchema>>;
/** A member, an AI, or nobody. */
export type Assignee = z.infer<ReturnType<typeof assignee>>;

/** The devices that a change removes by name, each with its `release` if it has one. */
export function devicesRemovedBy(change: Change): ChangeOf<"log.repair">["devices"] {
  return change.type === "device.remove" ? [change] : change.type === "log.repair" ? change.devices : [];
}
