import { fail, type Head } from "@openmates/protocol";

export function formatHead({ seq, hash }: Head): string {
  return `${seq}:${hash}`;
}

export function parseHead(typed: string): Head {
  const [, seq, hash] =
    /^(\d{1,10}):([0-9a-f]{64})$/.exec(typed.trim().toLowerCase()) ??
    fail("USAGE", "A head is what verify prints: an entry's number, a colon, and 64 hex digits.");
  return { seq: Number(seq), hash: hash as string };
}
