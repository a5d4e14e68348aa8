import { Device } from "../../packages/sdk/src/replica/device.ts";
import {
  accountId,
  certifyDevice,
  type DeviceProof,
  encodeJson,
  encodeMessage,
  encodePlace,
  seal,
  signHead,
  signRelease,
  signRequest,
  subjectKey,
  toHex,
} from "../../test/support/sdk.ts";
import { type Case, fixedKey, flipped, nextNonce, OTHER, PROJECT, refused, TIME, type Vectors } from "./cases.ts";

const [alice, laptop, phrase] = ["alice", "laptop", "phrase"].map((name) => new Device(fixedKey(name))) as [
  Device,
  Device,
  Device,
];
const account = accountId(alice.id);

export async function devices(): Promise<Vectors> {
  const { wrapKey } = await alice.prove();
  const result = { device: alice.id, account, wrapSeed: toHex(alice.wrapSeed()), wrapKey };
  return { cases: [{ name: "a device", seed: toHex(fixedKey("alice")), result }] };
}

export async function proofs(): Promise<Vectors> {
  const toLaptop = certifyDevice(alice.signer(), account, laptop.id);
  const toPhrase = certifyDevice(laptop.signer(), account, phrase.id);
  const recovery = { log: PROJECT, seq: 3, hash: OTHER };
  const first = await alice.prove();
  const third: DeviceProof = {
    ...(await phrase.prove(alice.id, recovery)),
    first: alice.id,
    chain: [toLaptop, toPhrase],
  };
  const valid = { name: "a phrase, two certificates on", proof: third, result: { account, device: phrase.id } };
  const spare = {
    ...(await phrase.prove(alice.id, { ...recovery, spare: true })),
    first: alice.id,
    chain: third.chain,
  };
  const changed = (change: Partial<DeviceProof>): object => ({ proof: { ...third, ...change } });
  return {
    cases: [
      { name: "an account's first device", proof: first, result: { account, device: alice.id } },
      valid,
      ...refused(valid, {
        "another first device": changed({ first: laptop.id, chain: [toPhrase] }),
        "a missing link": changed({ chain: [toPhrase] }),
        "a bad certificate": changed({ chain: [{ ...toLaptop, signature: flipped(toLaptop.signature, 0) }, toPhrase] }),
        "a swapped wrap key": changed({ wrapKey: first.wrapKey }),
        "another head": changed({ recovery: { ...recovery, seq: 2 } }),
        "a phrase passed off as a device": changed({ recovery: undefined }),
        "a spare passed off as the main phrase": changed({ ...spare, recovery }),
      }),
      { ...valid, name: "a spare phrase", proof: spare },
    ],
  };
}

export function releases(): Vectors {
  const valid = {
    name: "a release",
    phrase: phrase.id,
    account,
    release: signRelease(phrase.signer(), account),
    result: true,
  };
  const changes = {
    "another account": { account: OTHER },
    "another signer": { release: signRelease(alice.signer(), account) },
  };
  return { cases: [valid, ...refused(valid, changes)] };
}

export function requests(): Vectors {
  const [path, body] = [`/v1/logs/${PROJECT}/pull`, encodeMessage({ after: 0 })];
  const authorization = signRequest(alice.signer(), "POST", path, TIME, body);
  const valid = { name: "a pull", path, body: toHex(body), authorization, result: { device: alice.id, time: TIME } };
  const changes = {
    "another call": { path: path.replace("pull", "rows") },
    "another project": { path: path.replace(PROJECT, OTHER) },
    "another body": { body: toHex(encodeMessage({ after: 1 })) },
    "another time": { authorization: authorization.replace(`.${TIME}.`, `.${TIME + 1}.`) },
    "another device": { authorization: authorization.replace(alice.id, laptop.id) },
    "cut short": { authorization: authorization.slice(0, -2) },
  };
  return { cases: [valid, ...refused(valid, changes)] };
}

export function heads(): Vectors {
  const head = signHead(alice.signer(), PROJECT, { seq: 7, hash: OTHER }, TIME);
  const valid = { name: "a head", project: PROJECT, head, result: true };
  const changed = (change: object): object => ({ head: { ...head, ...change } });
  const changes = {
    "another project": { project: OTHER },
    "another entry": changed({ seq: 8 }),
    "another hash": changed({ hash: flipped(OTHER) }),
    "another time": changed({ time: TIME + 1 }),
    "another device": changed({ device: laptop.id }),
    "signed under another label": changed({ signature: toHex(alice.signer().sign("slot", PROJECT, 7, OTHER, TIME)) }),
    "cut short": changed({ signature: head.signature.slice(0, -2) }),
  };
  return { cases: [valid, ...refused(valid, changes)] };
}

export function slots(): Vectors {
  const [epochKey, slot, value] = [fixedKey("epoch"), "example", { busy: true }];
  const header = { device: alice.id, epoch: 1, number: TIME * 1000 };
  const subject = `slot/${slot}`;
  const place = encodePlace({
    purpose: "slot",
    project: PROJECT,
    epoch: 1,
    subject,
    item: alice.id,
    version: header.number,
  });
  const sealed = seal(subjectKey(epochKey, PROJECT, subject), place, encodeJson(value), nextNonce);
  const message = (change: object, signer = alice): object => ({
    message: toHex(encodeMessage({ ...header, ...change }, [signer.signer().sign("slot", place, sealed), sealed])),
  });
  const input = { epochKey: toHex(epochKey), project: PROJECT, slot, devices: [alice.id, laptop.id], ...message({}) };
  const valid: Case = { name: "a value", ...input, result: value };
  const changes = {
    "another slot": { slot: "other" },
    "another number": message({ number: header.number + 1 }),
    "signed by another member": message({}, laptop),
    "passed off as another member's own": message({ device: laptop.id }, laptop),
    "from a device that is not current": { devices: [laptop.id] },
  };
  return { cases: [valid, ...refused(valid, changes)] };
}
