import { closeSync, cpSync, fsyncSync, openSync, readdirSync } from "node:fs";
import { createRequire } from "node:module";
import { join, resolve } from "node:path";
import type * as Sdk from "../../packages/host/src/public.ts";
import { type Env, type Invocation, newUserEnv, openmates, scratchFolder } from "../harness.ts";
import { standInPrograms } from "../stand-ins.ts";

export function builtSdk(): typeof Sdk {
  return createRequire(import.meta.url)(resolve("dist/index.cjs"));
}

/** Flushes the copy, or the first durable write would pay for all of it. */
export function copyFolder(from: string, to: string): void {
  cpSync(from, to, { recursive: true });
  for (const name of readdirSync(to)) {
    const file = openSync(join(to, name), "r");
    fsyncSync(file);
    closeSync(file);
  }
}

let path: string | undefined;

/** A state folder and a working folder, with a client of the built SDK that opens when it is needed. */
export class Computer {
  readonly env: Env;
  readonly cwd: string;
  #client: Promise<Sdk.Client> | undefined;

  /** @param state - A state folder to begin as a copy of. */
  constructor(state?: string, cwd = scratchFolder()) {
    path ??= standInPrograms().PATH;
    this.env = { ...newUserEnv(), PATH: path };
    this.cwd = cwd;
    if (state) copyFolder(state, this.stateDir);
  }

  get stateDir(): string {
    return this.env.OPENMATES_STATE_DIR as string;
  }

  client(): Promise<Sdk.Client> {
    this.#client ??= builtSdk().openClient({ env: this.env, cwd: this.cwd });
    return this.#client;
  }

  command(...args: string[]): Invocation {
    return { ...openmates(this.env, ...args), cwd: this.cwd };
  }

  /** Call it before a command is timed. While SQLite is open here, the command is spared its checkpoint. */
  async close(): Promise<void> {
    const client = await this.#client;
    this.#client = undefined;
    await client?.close();
  }
}
