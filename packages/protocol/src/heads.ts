import { fromHex, type Signer, toHex, verify } from "@openmates/crypto";
import * as z from "zod/mini";
import { field } from "./changes.ts";
import type { Head } from "./commit.ts";
import { lazy } from "./lazy.ts";

/** The most heads that one page brings. */
export const MOST_HEADS = 2000;

/** A device's word that it has verified a log up to an entry. It is not sealed, since a stale device lacks the key. */
export interface SignedHead extends Head {
  device: string;
  /** Its signer's clock, in Unix seconds. It is shown, and decides nothing. */
  time: number;
  signature: string;
}

/** What a pull may carry besides. */
export interface HeadsRequest {
  /** The caller's head, to publish. */
  own: SignedHead;
  /** How many of the devices' heads to send back, from the highest down. */
  most: number;
}

export const signedHeadSchema = lazy(() =>
  z.object({
    device: field.hash(),
    seq: field.count(),
    hash: field.hash(),
    time: field.time(),
    signature: z.string().check(z.regex(/^[0-9a-f]{128}$/)),
  }),
);

export function signHead(signer: Signer, project: string, { seq, hash }: Head, time: number): SignedHead {
  return { device: signer.publicKey, seq, hash, time, signature: toHex(signer.sign("head", project, seq, hash, time)) };
}

export function isValidHead(project: string, { device, seq, hash, time, signature }: SignedHead): boolean {
  return verify(device, fromHex(signature), "head", project, seq, hash, time);
}
