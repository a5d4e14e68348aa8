import { unwrapKey } from "../../packages/crypto/src/wrap.ts";
import { openDelivery } from "../../packages/protocol/src/deliveries.ts";
import { openFrames } from "../../packages/sdk/src/account/backup-file.ts";
import { phraseSeed } from "../../packages/sdk/src/account/phrase.ts";
import { openAnswer } from "../../packages/sdk/src/codes/answer.ts";
import { decodeCode, receiptFor, ticketOf, tokenSeed } from "../../packages/sdk/src/codes/code.ts";
import { readSlot } from "../../packages/sdk/src/live/slots.ts";
import { storeAccess } from "../../packages/sdk/src/replica/access.ts";
import { Device } from "../../packages/sdk/src/replica/device.ts";
import { absorb } from "../../packages/sdk/src/sync/pull.ts";
import * as sdk from "../support/sdk.ts";

const { fromHex, toHex } = sdk;

/** Only a failure that the product means as a refusal counts as one. */
const refusing =
  (read) =>
  async (...input) => {
    try {
      return await read(...input);
    } catch (error) {
      if (error instanceof sdk.OpenMatesError || error instanceof sdk.BrokenStream) return null;
      throw error;
    }
  };

/** A device's replica after its first sync of these entries. */
export async function synced(encoded, { project, seed }) {
  const entries = encoded.map((entry) => sdk.decodeEntry(fromHex(entry)));
  const device = new Device(fromHex(seed));
  const access = storeAccess(sdk.memoryStore(), { project, slot: 1, account: sdk.accountId(device.id), device });
  await absorb({ project, access, progress() {} }, sdk.EMPTY_HEAD, { head: entries.at(-1), entries });
  return access;
}

async function contentsOf(view) {
  const contents = [];
  for (const { seq, commit } of await view.log.entriesAfter(0)) {
    for (const [index, change] of sdk.decodeCommit(commit).changes.entries()) {
      const event = await view.log.event(sdk.subjectOf(change), [seq, index]);
      for (const purpose of event ? Object.keys(sdk.CONTENT_SCHEMAS) : [])
        contents.push(await view.open(event, purpose));
    }
  }
  return contents.filter(Boolean);
}

/** The product's own reader of each file of vectors. */
export const readers = {
  hashes: ({ secret, label, fields }) => ({
    labelled: toHex(sdk.labelled(label, fields)),
    hash: sdk.hashFields(label, ...fields),
    derived: toHex(sdk.deriveKey(fromHex(secret), label, ...fields)),
  }),
  padding: ({ length }) => sdk.paddedLength(length),
  parts({ epochKey, place, sealed }) {
    const key = sdk.subjectKey(fromHex(epochKey), place.project, place.subject);
    const opened = sdk.open(key, sdk.encodePlace(place), fromHex(sealed));
    // Sealing again under the same nonce must give the same bytes.
    const again =
      opened && sdk.seal(key, sdk.encodePlace(place), opened, (length) => fromHex(sealed).subarray(0, length));
    return opened && toHex(again) === sealed && sdk.fromUtf8(opened);
  },
  async wraps({ seed, project, epoch, commitment, wrap }) {
    const device = new Device(fromHex(seed));
    const key = await unwrapKey(device.wrapSeed(), sdk.wrapPlace(project, epoch, device.id), fromHex(wrap));
    return key && sdk.epochCommitment(key, project, epoch) === commitment ? toHex(key) : null;
  },
  async deliveries({ seed, project, hook, sealed }) {
    const delivery = await openDelivery(fromHex(seed), project, { id: 1, hook, sealed: fromHex(sealed) });
    return delivery && { ...delivery, body: toHex(delivery.body) };
  },
  files: refusing(async ({ key, project, subject, item, size, chunks }, shared) => {
    const blob = sdk.concat(chunks.map((index) => fromHex(shared.chunks[index])));
    const opened = [];
    const place = sdk.blobPlace(project, { subject, item });
    for await (const chunk of sdk.openChunks(fromHex(key), place, [blob], size)) opened.push(chunk);
    return { sha256: sdk.hashBytes(sdk.concat(opened)), blobHash: sdk.nextBlobHash(sdk.NO_HASH, blob) };
  }),
  async devices({ seed }) {
    const device = new Device(fromHex(seed));
    const { wrapKey } = await device.prove();
    return { device: device.id, account: sdk.accountId(device.id), wrapSeed: toHex(device.wrapSeed()), wrapKey };
  },
  proofs: ({ proof }) =>
    sdk.isValidProof(proof) ? { account: sdk.accountId(proof.first), device: sdk.provenDevice(proof) } : null,
  releases: ({ phrase, account, release }) => sdk.isRelease(phrase, account, release) || null,
  requests({ path, body, authorization }) {
    const { bodyHash, ...signed } = sdk.verifyRequest(authorization, "POST", path) ?? {};
    return bodyHash === sdk.hashBytes(fromHex(body)) ? signed : null;
  },
  heads: ({ project, head }) => sdk.isValidHead(project, head) || null,
  async slots({ epochKey, project, slot, devices, message }) {
    const view = {
      project,
      log: { row: async () => ({ account: { devices } }) },
      subjectKey: async (_epoch, subject) => sdk.subjectKey(fromHex(epochKey), project, subject),
    };
    const transport = async () => ({ readSlot: async () => [fromHex(message)] });
    return (await readSlot({ transport, local: { read: (work) => work(view) } }, slot))[0]?.value ?? null;
  },
  logs: refusing(async ({ keep, next }, shared) => {
    const access = await synced(shared.entries.slice(0, keep).concat(next ?? []), shared);
    return access.read(async (view) => ({ head: await view.log.head(), contents: await contentsOf(view) }));
  }),
  codes: refusing(({ kind, code: text, device }) => {
    const code = decodeCode(kind, text);
    return { ...code, ticket: ticketOf(code), receipt: receiptFor(code, device), tokenSeed: toHex(tokenSeed(code)) };
  }),
  answers: (input) => openAnswer(input, input.sealed) ?? null,
  phrases: refusing(({ phrase }) => toHex(phraseSeed(phrase))),
  backups: refusing(async ({ seed, file }) => {
    async function* source() {
      yield fromHex(file);
    }
    const next = await openFrames(sdk.deviceWrapSeed(fromHex(seed)), source());
    const frames = [];
    for (let frame = await next(); frame[0].type !== "end"; frame = await next()) {
      frames.push([frame[0], ...frame[1].map(toHex)]);
    }
    return frames;
  }),
};
