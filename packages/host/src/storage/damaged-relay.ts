import { existsSync, mkdtempSync, renameSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import { isEmbeddedRelayDamaged, openEmbeddedTransport } from "@openmates/relay/embedded";
import type { DamagedRelay } from "@openmates/sdk/platform";
import { isDamage } from "@openmates/sqlite";

/** The database comes last, so that a move which is cut short never leaves its WAL beside a new one. */
const ENDINGS = ["-shm", "-wal", ""];

function move(from: string, to: string): void {
  for (const ending of ENDINGS) if (existsSync(from + ending)) renameSync(from + ending, to + ending);
}

function keep(file: string): string {
  const kept = join(mkdtempSync(`${file}-`), basename(file));
  move(file, kept);
  return kept;
}

export async function setAsideDamagedRelay(file: string, device: string): Promise<DamagedRelay | undefined> {
  const aside = `${file}.damaged`;
  if (existsSync(file) && (await isEmbeddedRelayDamaged(file))) {
    if (existsSync(aside)) keep(aside);
    move(file, aside);
  }
  if (!existsSync(aside)) return undefined;
  return {
    transport: await openEmbeddedTransport(aside, device).catch((error) => {
      if (!isDamage(error)) throw error;
      return undefined;
    }),
    dispose(isKept) {
      if (isKept) return keep(aside);
      for (const ending of ENDINGS) rmSync(aside + ending, { force: true });
    },
  };
}
