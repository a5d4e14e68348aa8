// WebCrypto on Node 20 has neither ML-KEM nor SHAKE. So a device's wrap key is not derived here, and a wrap is opened
// from the KEM's shared secret, which the vectors state. Nor does this reader hold most rules, or BIP-39's words.
import { expect } from "vitest";
import {
  bucket,
  checkProof,
  demand,
  derive,
  deviceOf,
  H,
  hex,
  isSigned,
  json,
  labelled,
  open,
  openFile,
  openPart,
  placeOf,
  Refusal,
  sha256,
  unhex,
  unlist,
  unwrap,
  verifyLog,
} from "./second-client.ts";
import { vectorSuite } from "./suite.ts";

const PREFIXES = { invitation: "omi1_", pairing: "omp1_", token: "omt1_" };
const LINK_PREFIXES = { invitation: "oml1_", pairing: "omb1_" };

const readers = {
  hashes: async ({ secret, label, fields }) => ({
    labelled: hex(labelled(label, ...fields)),
    hash: await H(label, ...fields),
    derived: hex(await derive(unhex(secret), label, ...fields)),
  }),
  padding: ({ length }) => bucket(length),
  parts: async ({ epochKey, place, sealed }) => String(await openPart(unhex(epochKey), place, unhex(sealed))),
  async wraps({ seed, project, epoch, commitment, wrap, sharedSecret }) {
    const place = placeOf({ purpose: "wrap", project, epoch, subject: "log", item: await deviceOf(unhex(seed)) });
    const key = await unwrap(unhex(sharedSecret), place, unhex(wrap));
    demand((await H("epoch commitment", key, project, epoch)) === commitment, "commitment");
    return hex(key);
  },
  async deliveries({ project, hook, sealed, sharedSecret }) {
    const [place, [wrap, content]] = [labelled("delivery", project, hook), unlist(unhex(sealed))];
    const [facts, body] = unlist(await open(await unwrap(unhex(sharedSecret), place, wrap), place, content));
    return { ...json(facts), body: hex(body) };
  },
  async files({ key, project, subject, item, size, chunks }, shared) {
    const blob = unhex(chunks.map((index) => shared.chunks[index]).join(""));
    const file = await openFile(unhex(key), placeOf({ purpose: "blob", project, subject, item }), blob, size);
    return { sha256: await sha256(file), blobHash: await H("blob", "0".repeat(64), await sha256(blob)) };
  },
  async devices({ seed }) {
    const device = await deviceOf(unhex(seed));
    return { device, account: await H("account", device), wrapSeed: hex(await derive(unhex(seed), "device wrap key")) };
  },
  proofs: ({ proof }) => checkProof(proof),
  releases: async ({ phrase, account, release }) =>
    (await isSigned(phrase, unhex(release), "release", account)) || null,
  async requests({ path, body, authorization }) {
    const [device, time, bodyHash, signature] = authorization.slice("OpenMates ".length).split(".");
    demand(await isSigned(device, unhex(signature), "request", "POST", path, time, bodyHash), "signature");
    demand((await sha256(unhex(body))) === bodyHash, "body");
    return { device, time: Number(time) };
  },
  heads: async ({ project, head: { device, seq, hash, time, signature } }) =>
    (await isSigned(device, unhex(signature), "head", project, seq, hash, time)) || null,
  async slots({ epochKey, project, slot, devices, message }) {
    const [header, signature, sealed] = unlist(unhex(message));
    const { device, epoch, number } = json(header);
    const place = { purpose: "slot", project, epoch, subject: `slot/${slot}`, item: device, version: number };
    demand(
      devices.includes(device) && (await isSigned(device, signature, "slot", placeOf(place), sealed)),
      "signature",
    );
    return json(await openPart(unhex(epochKey), place, sealed));
  },
  async logs({ keep, next }, { project, entries, epochKey }) {
    const { head, parts, commitments } = await verifyLog(
      project,
      entries
        .slice(0, keep)
        .concat(next ?? [])
        .map(unhex),
    );
    const previous = parts.findLast(({ place }) => place.purpose === "previous");
    const earlier = previous ? [await openPart(unhex(epochKey), previous.place, previous.part)] : [];
    const keys = Buffer.concat([...earlier, unhex(epochKey)]);
    const contents = [];
    for (const { place, part } of parts.filter(({ place }) => place.subject !== "log")) {
      const key = keys.subarray(32 * (place.epoch - 1), 32 * place.epoch);
      expect(await H("epoch commitment", key, project, place.epoch)).toBe(commitments[place.epoch]);
      contents.push(json(await openPart(key, place, part)));
    }
    return { head, contents };
  },
  async codes({ kind, code, device }) {
    const isLink = code.startsWith(LINK_PREFIXES[kind]);
    demand(isLink || code.startsWith(PREFIXES[kind]), "prefix");
    const bytes = Buffer.from(code.slice(5), "base64url");
    const body = bytes.subarray(0, -4);
    demand((await H("code check", isLink ? `${kind} link` : kind, body)).startsWith(hex(bytes.subarray(-4))), "check");
    const [secret, log] = [body.subarray(0, 16), hex(body.subarray(16, 48))];
    const key = async (label, ...fields) => hex(await derive(secret, label, log, ...fields));
    const rest = body.subarray(kind === "pairing" ? 116 : 84);
    return {
      kind,
      secret: hex(secret),
      log,
      head: { seq: body.readUInt32BE(48), hash: hex(body.subarray(52, 84)) },
      first: kind === "pairing" ? hex(body.subarray(84, 116)) : undefined,
      url: String(rest.subarray(isLink ? 32 : 0)),
      ticket: isLink ? hex(rest.subarray(0, 32)) : await key("code ticket"),
      receipt: await key("code receipt", device),
      tokenSeed: await key("token seed"),
    };
  },
  async answers({ kind, secret, log, sealed }) {
    const answer = await open(await derive(unhex(secret), "code answer", log), Buffer.from(kind), unhex(sealed));
    const nonce = await derive(unhex(secret), "code answer nonce", log, kind, answer);
    expect(sealed.slice(0, 24)).toBe(hex(nonce.subarray(0, 12)));
    return json(answer);
  },
  phrases: async ({ entropy }) => hex(await derive(unhex(entropy), "recovery seed")),
  async backups({ file, sharedSecret }) {
    const [magic, wrap, ...sealed] = unlist(unhex(file));
    demand(String(magic) === "openmates backup 1", "magic");
    const key = await unwrap(unhex(sharedSecret), labelled("backup key"), wrap);
    const frames = [];
    for (const [index, frame] of sealed.entries()) {
      const [header, ...payloads] = unlist(await open(key, labelled("backup frame", index), frame));
      frames.push([json(header), ...payloads.map(hex)]);
    }
    demand(frames.pop()[0].type === "end", "end");
    return frames;
  },
};

/** Where a case names its fault, that must be why it is refused. */
const refusing = (read) => async (input, shared) => {
  try {
    return await read(input, shared);
  } catch (error) {
    if (error instanceof Refusal && error.message === (input.fault ?? error.message)) return null;
    throw error;
  }
};

vectorSuite(Object.fromEntries(Object.entries(readers).map(([name, read]) => [name, refusing(read)])), {
  devices: (one) => ({ ...one, result: { ...one.result, wrapKey: undefined } }),
  logs: (one) => one.fault !== "rule" && one,
  phrases: (one) => one.entropy && one,
});
