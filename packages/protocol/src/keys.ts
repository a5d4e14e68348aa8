import { createSigner, deriveKey, fromHex, hashFields, type Key, type Signer, toHex, verify } from "@openmates/crypto";
import type { DeviceProof } from "./changes.ts";

/** A device's id is the public key of this signer. */
export function deviceSigner(seed: Key): Signer {
  return createSigner(deriveKey(seed, "device signing key"));
}

export function deviceWrapSeed(seed: Key): Key {
  return deriveKey(seed, "device wrap key");
}

export function accountId(firstDevice: string): string {
  return hashFields("account", firstDevice);
}

type Certificate = DeviceProof["chain"][number];

const certificateLabel = (browser?: true): string => (browser ? "browser certificate" : "device certificate");

/** The link that `signer`, a device of `account`, adds to its own chain to vouch for another device. */
export function certifyDevice(signer: Signer, account: string, device: string, browser?: true): Certificate {
  const signature = toHex(signer.sign(certificateLabel(browser), account, device));
  return { device, signature, ...(browser && { browser }) };
}

/** Whether the account knows this device only as a browser. It can then be nothing more in any log. */
export function isBrowserProof({ chain }: DeviceProof): boolean {
  return chain.some(({ browser }) => browser);
}

/** A device signs its own wrap key, so that whoever adds it to a log cannot swap that key. */
export function signWrapKey(signer: Signer, account: string, wrapKey: string, recovery?: Recovery): string {
  return toHex(signer.sign("wrap key", account, wrapKey, ...recoveryFields(recovery)));
}

type Recovery = DeviceProof["recovery"];

function recoveryFields(recovery: Recovery): (string | number)[] {
  return recovery ? [recovery.log, recovery.seq, recovery.hash, ...(recovery.spare ? ["spare"] : [])] : [];
}

/**
 * Whether this is the one phrase of an account that only itself can remove. A spare comes and goes as any device
 * does, so a thief gains nothing by making one.
 */
export function isMainPhrase({ recovery }: DeviceProof): boolean {
  return !!recovery && !recovery.spare;
}

/** A recovery phrase's agreement to its own removal. Any of the account's devices can carry it to each log. */
export function signRelease(phrase: Signer, account: string): string {
  return toHex(phrase.sign("release", account));
}

export function isRelease(phrase: string, account: string, release: string | undefined): boolean {
  return !!release && verify(phrase, fromHex(release), "release", account);
}

export function provenDevice(proof: DeviceProof): string {
  return proof.chain.at(-1)?.device ?? proof.first;
}

export function isValidProof(proof: DeviceProof): boolean {
  const account = accountId(proof.first);
  let signer = proof.first;
  for (const [index, { device, signature, browser }] of proof.chain.entries()) {
    // A browser certifies nobody.
    if (browser && index < proof.chain.length - 1) return false;
    if (!verify(signer, fromHex(signature), certificateLabel(browser), account, device)) return false;
    signer = device;
  }
  const { wrapKey, wrapKeySignature, recovery } = proof;
  return verify(signer, fromHex(wrapKeySignature), "wrap key", account, wrapKey, ...recoveryFields(recovery));
}

/** Stands in the log, so that no member can hand different keys to different devices unnoticed. */
export function epochCommitment(epochKey: Key, project: string, epoch: number): string {
  return hashFields("epoch commitment", epochKey, project, epoch);
}

/** The key of one task or record. */
export function subjectKey(epochKey: Key, project: string, subject: string): Key {
  return deriveKey(epochKey, "subject key", project, subject);
}
