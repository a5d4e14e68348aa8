import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { type Env, newUserEnv, PROGRAM, scratchFolder } from "../bench/harness.ts";
import { startCluster } from "../test/support/postgres-cluster.ts";
import { type Call, parseHistory, type Snapshot } from "./history.ts";
import { ask, forkClient, Restartable } from "./processes.ts";
import { startProxy } from "./proxy.ts";
import { seeded } from "./random.mjs";
import { foundTeam } from "./team.ts";

export interface SoakOptions {
  /** Fixes the faults and each client's choices. How they interleave is up to the machine. */
  seed: number;
  /** Each round brings every kind of fault once, in a new order. */
  rounds: number;
  clients: number;
  /** The mean time between two faults, and between a client's calls. */
  pauseMs: number;
  onFault?(name: string): void;
}

const SIGNUP_TOKEN = "soak-sign-up-token";
const RELAYS = 2;
const SETTLE_MS = 180_000;

/** Two relays on one Postgres, behind one address, with a proxy on either side of them. */
async function startServers(below: (limit: number) => number, died: (output: string) => void) {
  const postgres = await startCluster({ durable: true });
  const database = new URL(await postgres.createDatabase());
  const postgresPort = Number(database.port);
  const back = await startProxy(() => postgresPort);
  database.port = String(back.port);
  const ports: number[] = [];
  const env = { ...newUserEnv(), OPENMATES_SIGNUP_TOKEN: SIGNUP_TOKEN, DATABASE_URL: database.href };
  const relays = Array.from(
    { length: RELAYS },
    (_, index) =>
      new Restartable(() => {
        const child = spawn(process.execPath, [PROGRAM, "relay", "serve", "--port", "0"], { env });
        child.stdout.once("data", (printed) => {
          ports[index] = Number(/http:\/\/[\d.]+:(\d+)/.exec(String(printed))?.[1]);
        });
        return child;
      }, died),
  );
  const listening = ({ child }: Restartable): Promise<unknown> => once(child.stdout as NodeJS.ReadableStream, "data");
  await Promise.all(relays.map(listening));
  // Like a balancer with a health check, it sends nothing to the port of a relay that is dead.
  const down = new Set<number>();
  const front = await startProxy(() => {
    const up = ports.filter((_, index) => !down.has(index));
    return up[below(up.length)] as number;
  });
  return {
    postgres,
    back,
    front,
    relays,
    async restartRelay(index: number): Promise<void> {
      const relay = relays[index] as Restartable;
      down.add(index);
      await relay.kill();
      relay.start();
      await listening(relay);
      down.delete(index);
    },
  };
}

/** Runs clients through faults, lets them settle, and returns what they saw. It throws if a program dies or hangs. */
export async function soak(options: SoakOptions): Promise<{ calls: Call[]; snapshots: Snapshot[] }> {
  const { seed, rounds, pauseMs, onFault } = options;
  const below = seeded(`${seed} faults`);
  let died = (_output: string): void => {};
  const death = new Promise<never>((_, reject) => {
    died = (output) => reject(new Error(`A program ended by itself:\n${output}`));
  });
  const { postgres, back, front, relays, restartRelay } = await startServers(seeded(`${seed} balancer`), died);
  const clients: Restartable[] = [];
  const timers = new AbortController();
  const pause = (ms: number): Promise<void> => sleep(ms, undefined, { signal: timers.signal });

  const FAULTS: Record<string, () => unknown> = {
    "a relay is killed": () => restartRelay(below(RELAYS)),
    async "a relay freezes"() {
      const { child } = relays[below(RELAYS)] as Restartable;
      child.kill("SIGSTOP");
      await pause(500 + below(2500));
      child.kill("SIGCONT");
    },
    async "clients are killed"() {
      const victims = clients.filter(() => below(4) === 0);
      await Promise.all(victims.map((client) => client.kill()));
      for (const client of victims) client.start();
    },
    "Postgres restarts": () => postgres.restart("fast"),
    "Postgres crashes": () => postgres.restart("immediate"),
    "clients' connections are cut": () => front.cut(),
    "clients' connections stall": () => front.stall(500 + below(3000)),
    "replies to clients are lost": () => front.loseReplies(50 + below(300)),
    "connections to Postgres are cut": () => back.cut(),
    "connections to Postgres stall": () => back.stall(500 + below(2000)),
    "replies from Postgres are lost": () => back.loseReplies(50 + below(300)),
  };

  async function run(): ReturnType<typeof soak> {
    // Enough tasks that none reaches the limit of its labels.
    const team = await foundTeam(`http://127.0.0.1:${front.port}`, SIGNUP_TOKEN, options.clients, 4 * rounds);
    const folder = scratchFolder();
    const startClient = (name: string, env: Env, works: boolean): Restartable => {
      const settings = { name, seed, history: join(folder, name), shared: team.shared, pauseMs, works };
      const client = new Restartable((life) => forkClient(env, { ...settings, life }), died);
      clients.push(client);
      return client;
    };
    for (const [name, env] of team.clients) startClient(name, env, true);

    for (let round = 0; round < rounds; round++) {
      for (const left = Object.entries(FAULTS); left.length > 0; ) {
        await pause(pauseMs / 2 + below(pauseMs));
        const [name, cause] = left.splice(below(left.length), 1)[0] as [string, () => unknown];
        onFault?.(name);
        await cause();
      }
    }

    async function settle(): Promise<Snapshot[]> {
      await Promise.all(clients.map(ask));
      await ask(startClient("newcomer", team.newcomer, false));
      await team.verify();
      return Promise.all(clients.map(ask<Snapshot>));
    }
    const hung = pause(SETTLE_MS).then(() => Promise.reject(new Error("The clients did not settle after the faults")));
    const snapshots = await Promise.race([settle(), hung]);
    const calls = snapshots.flatMap(({ client }) => parseHistory(readFileSync(join(folder, client), "utf8")));
    return { calls, snapshots };
  }

  try {
    return await Promise.race([run(), death]);
  } finally {
    timers.abort();
    await Promise.all([...clients, ...relays].map((program) => program.kill()));
    front.close();
    back.close();
    await postgres.stop();
  }
}
