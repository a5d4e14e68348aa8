import { asKey, fromHex, hashFields, type Key, toHex } from "../../packages/sdk/src/index.ts";

/** `result` is what a reader must arrive at. Null means that it must refuse the input. */
export interface Case {
  name: string;
  result: unknown;
  [input: string]: unknown;
}

export interface Vectors {
  cases: Case[];
  [shared: string]: unknown;
}

export const fixedKey = (name: string): Key => asKey(fromHex(hashFields("test vector", name)));

export const PROJECT = toHex(fixedKey("project"));
export const OTHER = toHex(fixedKey("other"));
export const TASK = "11111111-1111-4111-8111-111111111111";
export const COMMENT = "22222222-2222-4222-8222-222222222222";
export const TIME = 1_800_000_000;

let noncesUsed = 0;
export const nextNonce = (length: number): Uint8Array => fixedKey(`nonce ${noncesUsed++}`).subarray(0, length);

/** Hex with one bit changed in byte `at`, which counts from the end if it is negative. */
export function flipped(hex: string, at = -1): string {
  const bytes = Uint8Array.from(fromHex(hex));
  return toHex(bytes.with(at, (bytes.at(at) as number) ^ 1));
}

/** For each named change to a valid case's input, a case that must be refused. */
export function refused(valid: Case, changes: Record<string, object>): Case[] {
  return Object.entries(changes).map(([name, change]) => ({ ...valid, ...change, name, result: null }));
}
