import { rmSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Caller, Client } from "../../packages/host/src/public.ts";
import { SEARCH_WORD, sampleTasks } from "../corpus.ts";
import { type BenchRelay, run, scratchFolder, serveRelay } from "../harness.ts";
import { seedTasks } from "../seed.ts";
import { newRepository } from "../stand-ins.ts";
import { builtSdk, Computer, copyFolder } from "./computer.ts";

export const RELAYS = ["embedded", "HTTP"] as const;
export type RelayKind = (typeof RELAYS)[number];

export const TEXT = "Check the retry on the nightly export";

interface Seed {
  state: string;
  /** The state folder names the relay's address, so each copy of the relay is served on the same port. */
  relay?: { folder: string; port: string };
}

const seeds = new Map<string, Seed>();

async function makeSeed(kind: RelayKind, size: number): Promise<Seed> {
  if (kind === "embedded") {
    const computer = new Computer();
    await seedTasks(computer.env, sampleTasks(size));
    // Searches are timed on an index that is up to date.
    run(computer.command("tasks", "search", SEARCH_WORD, "--limit", "1"));
    return { state: computer.stateDir };
  }
  const [computer, folder] = [new Computer((await seedOf("embedded", size)).state), scratchFolder()];
  const { url, token, stop } = await serveRelay(join(folder, "relay.db"));
  run(computer.command("relay", "use", url, "--token", token));
  await stop();
  return { state: computer.stateDir, relay: { folder, port: new URL(url).port } };
}

async function seedOf(kind: RelayKind, size: number): Promise<Seed> {
  const key = `${kind} ${size}`;
  return seeds.get(key) ?? (seeds.set(key, await makeSeed(kind, size)).get(key) as Seed);
}

/** A copy of a seeded project on its owner's computer, and what cases set up around it. */
export class Scene {
  readonly size: number;
  readonly owner: Computer;
  readonly relay: BenchRelay | undefined;
  /** The agent whose calls are timed, if they are not a person's. */
  caller: Caller | undefined;
  readonly #computers: Computer[] = [];
  readonly #kept = new Map<string, Promise<unknown>>();
  readonly #endings: (() => unknown)[] = [];
  readonly #madeTasks: string[] = [];
  #count = 0;

  private constructor(size: number, state: string, relay: BenchRelay | undefined) {
    this.size = size;
    this.relay = relay;
    this.owner = this.newComputer(state, newRepository());
  }

  static async open(kind: RelayKind, size: number): Promise<Scene> {
    const { state, relay } = await seedOf(kind, size);
    if (!relay) return new Scene(size, state, undefined);
    const folder = scratchFolder();
    copyFolder(relay.folder, folder);
    const served = await serveRelay(join(folder, "relay.db"), "--port", relay.port);
    const scene = new Scene(size, state, served);
    scene.atEnd(() => served.stop().then(() => rmSync(folder, { recursive: true })));
    return scene;
  }

  newComputer(state?: string, cwd?: string): Computer {
    const computer = new Computer(state, cwd);
    this.#computers.push(computer);
    return computer;
  }

  /** A name that has not been used in this scene. */
  name(start: string): string {
    return `${start}-${++this.#count}`;
  }

  /** One of the seeded tasks, from all over the project. Leave its status as it is. */
  seededTask(): string {
    return String(1 + ((++this.#count * 7919) % this.size));
  }

  /** A task for one turn. It is deleted after the case, so that the project keeps its size. */
  async newTask(fields: Partial<Parameters<Client["tasks"]["create"]>[0]> = {}): Promise<string> {
    const { title, description, labels, priority } = sampleTasks(1, ++this.#count)[0] ?? { title: TEXT };
    const { tasks } = await this.owner.client();
    const { short_id } = await tasks.create({ title, description, labels, priority, ...fields });
    this.#madeTasks.push(short_id as string);
    return short_id as string;
  }

  /** A new task in the hands of whoever's calls are timed, or of `caller`. */
  async claimedTask(caller = this.caller): Promise<string> {
    const id = await this.newTask();
    const { env, cwd } = this.owner;
    const client = await (caller ? builtSdk().openClient({ env, cwd, caller }) : this.owner.client());
    await client.tasks.claim(id);
    if (caller) await client.close();
    return id;
  }

  /** Spares a task from being deleted after the case. */
  keep(id: string): string {
    this.#madeTasks.splice(this.#madeTasks.indexOf(id), 1);
    return id;
  }

  async deleteMadeTasks(): Promise<void> {
    const ids = this.#madeTasks.splice(0);
    if (ids.length > 0) await (await this.owner.client()).tasks.delete(ids, { confirm: true, withSubtasks: true });
  }

  /** Sets something up the first time that a case asks for it. */
  once<Value>(name: string, make: () => Promise<Value>): Promise<Value> {
    if (!this.#kept.has(name)) this.#kept.set(name, make());
    return this.#kept.get(name) as Promise<Value>;
  }

  atEnd(end: () => unknown): void {
    this.#endings.push(end);
  }

  async close(): Promise<void> {
    for (const computer of this.#computers) await computer.close();
    for (const end of this.#endings.reverse()) await end();
    for (const { stateDir } of this.#computers) rmSync(dirname(stateDir), { recursive: true, maxRetries: 3 });
  }
}
