import { rmSync } from "node:fs";
import { join } from "node:path";
import { randomBytes, toHex } from "@openmates/sdk";

/** Notes a path where a later process finds it, should this one be killed. Returns the function that drops the note. */
type Register = (path: string) => () => void;

const inUse = new Set<TemporaryPath>();
let register: Register | undefined;

export function registerTemporaryPaths(through: Register): void {
  register = through;
}

export const isTemporaryName = (name: string): boolean => /^\.?openmates-[0-9a-f]{12}(\.\w+)?$/.test(name);

function removeAll(): void {
  for (const temporary of inUse) temporary.remove();
}

/** A new name in `parent` for a file or folder that must not outlast this process. The caller creates it. */
export class TemporaryPath {
  readonly path: string;
  readonly #dropNote: (() => void) | undefined;

  /** @param extension - Makes it a hidden file's name. */
  constructor(parent: string, extension?: string) {
    // Short, because a socket's whole path must fit in about 100 bytes.
    const name = `openmates-${toHex(randomBytes(6))}`;
    this.path = join(parent, extension ? `.${name}.${extension}` : name);
    this.#dropNote = register?.(this.path);
    if (inUse.add(this).size === 1) process.on("exit", removeAll);
  }

  remove(): void {
    this.#release(() => rmSync(this.path, { recursive: true, force: true }));
  }

  /** Stops tracking the path, so that nothing removes it. */
  keep(): void {
    this.#release();
  }

  /** If `remove` fails the note stays, so that a later process tries again. */
  #release(remove?: () => void): void {
    const first = inUse.delete(this);
    if (inUse.size === 0) process.off("exit", removeAll);
    remove?.();
    if (first) this.#dropNote?.();
  }
}
