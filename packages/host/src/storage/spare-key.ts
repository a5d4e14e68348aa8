// A spare of a seed that is in the keychain. It is named after that entry, so each state folder has its own.
import { existsSync, mkdirSync, readFileSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { publishFile } from "./publish-file.ts";
import { type Env, spareKeysFolder } from "./state-folder.ts";

/** A keychain entry, and where its spare was put. */
export interface Spared {
  account: string;
  spare?: string;
}

const placeOf = (env: Env, account: string): string => join(spareKeysFolder(env), account);

/** A home folder may be restored under another name, and a service may lack the variable that moved the data folder. */
function placesOf(env: Env, { account, spare }: Spared): string[] {
  return spare?.endsWith(account) && /^[0-9a-f]+$/.test(account) ? [placeOf(env, account), spare] : [];
}

/** Returns its path. */
export function writeSpare(env: Env, account: string, seed: string): string {
  const path = placeOf(env, account);
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  publishFile(path, `${seed}\n`);
  return path;
}

export function findSpare(env: Env, entry: Spared): string | undefined {
  return placesOf(env, entry).find((path) => existsSync(path));
}

export function readSpare(env: Env, entry: Spared): string | undefined {
  const path = findSpare(env, entry);
  return path && readFileSync(path, "utf8").trim();
}

export function eraseSpare(env: Env, entry: Spared): void {
  for (const path of placesOf(env, entry)) rmSync(path, { force: true });
}
