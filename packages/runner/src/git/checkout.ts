import { cpSync, lstatSync, readdirSync, rmSync, type Stats } from "node:fs";
import { join } from "node:path";
import { fail } from "@openmates/sdk";
import type { ExecOptions } from "../system/exec.ts";
import { Filters, type Location, withoutSandbox } from "./filters.ts";
import { ifThere } from "./layout.ts";
import type { Repository } from "./repository.ts";
import { asVariables, type GitSettings } from "./settings.ts";

/** Enough to list an index of two million files. */
const MOST_LISTED = 256 * 1024 * 1024;
/** For a command that may write or download a whole repository. */
export const SLOW = { timeoutMs: 30 * 60_000 };
/** A command that reads no file's content and writes no index starts no filter. */
function startsNoFilter([command = "", ...options]: string[]): boolean {
  if (command === "ls-files") return !options.includes("--modified") && !options.includes("-m");
  if (command === "diff-index") return options.includes("--cached") && options.includes("--name-only");
  return ["rev-parse", "update-ref", "symbolic-ref", "config", "ls-tree", "clean"].includes(command);
}

/** Paths travel as Latin-1, which keeps the bytes of a name that is not UTF-8. */
export const readable = (name: string): string => Buffer.from(name, "latin1").toString();

export const nameOf = (path: string): string => Buffer.from(path).toString("latin1");

export const listOf = (names: string[]): Buffer => Buffer.from(names.map((name) => `${name}\0`).join(""), "latin1");

/** Each folder that a path lies in. */
export const foldersOf = (name: string): string[] =>
  [...name.matchAll(/\//g)].map(({ index }) => name.slice(0, index + 1));

/** A work tree that an agent can write. Git is never left to trust its `.git` file or to run its filters unconfined. */
export abstract class Checkout {
  readonly repository: Repository;
  readonly path: string;
  #filters: Filters | undefined;
  #disk: GitSettings | undefined;

  constructor(repository: Repository, path: string) {
    this.repository = repository;
    this.path = path;
  }

  protected abstract location(): Location;

  abstract diskSettings(): GitSettings;

  /** The variables under which git may be run in it. Finding its filters takes a process, which some commands save. */
  async variables(args: string[] = []): Promise<Location & Record<string, string>> {
    const location = this.location();
    this.#filters ??= new Filters(this.repository, location);
    this.#disk ??= this.diskSettings();
    const filters = startsNoFilter(args) ? {} : await this.#filters.settings();
    return { ...asVariables({ ...this.#disk, ...filters }, this.repository.env), ...location };
  }

  async git(args: string[], options: Partial<ExecOptions> = {}): Promise<string> {
    const env = { ...options.env, ...(await this.variables(args)) };
    return this.repository.git(args, { ...options, cwd: this.path, env }).catch((error: Error) => {
      throw Object.assign(error, { message: withoutSandbox(error.message) });
    });
  }

  /** The commit that a name such as `HEAD` has here. */
  resolve(name: string): Promise<string | undefined> {
    return this.repository.ask(["rev-parse", "--verify", "--quiet", `${name}^{commit}`], { env: this.location() });
  }

  /** For a command that prints paths with `-z`. They come as Latin-1. */
  async list(args: string[], options: Partial<ExecOptions> = {}): Promise<string[]> {
    const env = { ...options.env, ...(await this.variables(args)) };
    const { ok, complete, bytes, tail } = await this.repository.attempt(args, {
      cwd: this.path,
      env,
      mostBytes: MOST_LISTED,
    });
    return ok && complete
      ? bytes.toString("latin1").split("\0").filter(Boolean)
      : fail("INVALID_STATE", `The changed files cannot be listed. ${tail || "There are too many."}`);
  }

  async updateIndex(how: string[], names: string[], options: Partial<ExecOptions> = {}): Promise<void> {
    if (names.length > 0)
      await this.git(["update-index", ...how, "-z", "--stdin"], { ...options, input: listOf(names) });
  }

  /** Gives `work` the options under which git uses a copy of the index. */
  async withSpareIndex<T>(work: (options: Partial<ExecOptions>) => Promise<T>): Promise<T> {
    const copy = this.gitFile(`openmates-index-${crypto.randomUUID()}`);
    // Git rereads the files that are as new as the index, so its time is kept.
    cpSync(this.gitFile("index"), copy, { preserveTimestamps: true });
    try {
      return await work({ env: { GIT_INDEX_FILE: copy } });
    } finally {
      rmSync(copy, { force: true });
    }
  }

  /** A file in its own git folder, which no agent can write and which goes when the worktree does. */
  gitFile(name: string): string {
    return join(this.location().GIT_DIR, name);
  }

  #onDisk(name: string): Buffer {
    return Buffer.from(join(nameOf(this.path), name.replace(/\/$/, "")), "latin1");
  }

  stat(name: string): Stats | undefined {
    return ifThere(() => lstatSync(this.#onDisk(name)));
  }

  /** Removes nothing that a link leads to. */
  erase(name: string): void {
    if (foldersOf(name).some((folder) => this.stat(folder)?.isSymbolicLink())) return;
    rmSync(this.#onDisk(name), { recursive: true, force: true });
  }

  /** Makes the index and the files those of `commit`, and removes every other file, ignored or not. */
  async resetTo(commit: string): Promise<void> {
    await this.git(["read-tree", "--reset", "-u", commit], SLOW);
    await this.git(["clean", "--quiet", "-ffdx"], SLOW);
    // Git cleans no `.git` that was planted beside tracked files.
    for (const folder of await this.list(["ls-tree", "-r", "-d", "--name-only", "-z", commit]))
      if (this.stat(`${folder}/.git`)) this.erase(`${folder}/.git`);
    await this.git(["update-ref", "--no-deref", "HEAD", commit]);
  }

  /** The files at or below `name`, without following links or entering what `skips` names. */
  *filesIn(name: string, skips: (name: string) => boolean = () => false): Generator<[string, Stats]> {
    const stats = skips(name) ? undefined : this.stat(name);
    if (stats?.isDirectory())
      for (const entry of ifThere(() => readdirSync(this.#onDisk(name), "latin1")) ?? [])
        yield* this.filesIn(join(name, entry), skips);
    else if (stats) yield [name, stats];
  }
}
