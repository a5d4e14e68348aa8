import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { type Env, newUserEnv, PROGRAM, scratchFolder } from "../bench/harness.ts";
import { startCluster } from "../test/support/postgres-cluster.ts";
import { type Call, parseHistory, type Snapshot } from "./history.ts";
import { ask, forkClient, Restartable, WITH_CLOCK } from "./processes.ts";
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
const DAY = 86_400;
/** In days. No client's is a relay's: two clocks that are wrong alike put their time in the log. */
const CLOCK_ERRORS = { client: [365, -365, 2, -2], relay: [400, -400] };

/** Two relays on one Postgres, behind one address, with a proxy on either side of them. */
async function startServers(
  below: (limit: number) => number,
  died: (output: string) => void,
  clockOf: (name: string) => string,
) {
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
        const child = spawn(process.execPath, [...WITH_CLOCK, PROGRAM, "relay", "serve", "--port", "0"], {
          env: { ...env, SOAK_CLOCK: clockOf(`relay${index}`) },
        });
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
  const folder = scratchFolder();
  const clockOf = (name: string): string => join(folder, `${name}.clock`);
  const { postgres, back, front, relays, restartRelay } = await startServers(seeded(`${seed} balancer`), died, clockOf);
  const clients: Restartable[] = [];
  const envs = new Map<string, Env>();
  /** The clients that a restore has in hand, which nothing else may kill and start. */
  const restoring = new Set<Restartable>();
  /** The folders that restores replaced. Each may hold queued writes that no backup has. */
  const replaced: Env[] = [];
  /** Faults that go on while the next ones come. */
  const lasting: Promise<unknown>[] = [];
  const timers = new AbortController();
  const pause = (ms: number): Promise<void> => sleep(ms, undefined, { signal: timers.signal });

  async function putClocksOff(names: string[], days: number[]): Promise<void> {
    for (const name of names) writeFileSync(clockOf(name), String(DAY * (days[below(days.length)] as number)));
    await pause(pauseMs * (2 + below(3)));
    for (const name of names) writeFileSync(clockOf(name), "0");
  }

  /** Backs up a client's state folder, lets it work on, and then puts the backup in its place. */
  async function restore(client: Restartable, env: Env): Promise<void> {
    const [state, backup, aside] = [
      env.OPENMATES_STATE_DIR as string,
      join(scratchFolder(), "state"),
      join(scratchFolder(), "state"),
    ];
    restoring.add(client);
    await client.kill();
    cpSync(state, backup, { recursive: true });
    client.start();
    await pause(pauseMs * (3 + below(3)));
    await client.kill();
    renameSync(state, aside);
    cpSync(backup, state, { recursive: true });
    client.start();
    restoring.delete(client);
    replaced.push({ ...env, OPENMATES_STATE_DIR: aside });
  }

  const FAULTS: Record<string, () => unknown> = {
    "a relay is killed": () => restartRelay(below(RELAYS)),
    async "a relay freezes"() {
      const { child } = relays[below(RELAYS)] as Restartable;
      child.kill("SIGSTOP");
      await pause(500 + below(2500));
      child.kill("SIGCONT");
    },
    async "clients are killed"() {
      const victims = clients.filter((client) => below(4) === 0 && !restoring.has(client));
      await Promise.all(victims.map((client) => client.kill()));
      for (const client of victims) client.start();
    },
    "Postgres restarts": () => postgres.restart("fast"),
    "Postgres crashes": () => postgres.restart("immediate"),
    "clients' connections are cut": () => front.cut(),
    "clients' connections stall": () => front.stall(500 + below(3000)),
    "replies to clients are lost": () => front.loseReplies(50 + below(300)),
    "replies to clients are slow": () => lasting.push(front.slowReplies(3000, pauseMs * (2 + below(3)))),
    "clients' clocks are wrong": () =>
      lasting.push(
        putClocksOff(
          [...envs.keys()].filter(() => below(3) === 0),
          CLOCK_ERRORS.client,
        ),
      ),
    "a relay's clock is wrong": () => lasting.push(putClocksOff([`relay${below(RELAYS)}`], CLOCK_ERRORS.relay)),
    "folders are restored from backups"() {
      // Tokens keep nothing that the relay lacks.
      const members = [...envs.values()].flatMap((env, index) =>
        env.OPENMATES_TOKEN ? [] : { env, client: clients[index] as Restartable },
      );
      const chosen = [...members, ...members].slice(below(members.length)).slice(0, Math.ceil(members.length / 12));
      for (const { client, env } of chosen) lasting.push(restore(client, env));
    },
    "connections to Postgres are cut": () => back.cut(),
    "connections to Postgres stall": () => back.stall(500 + below(2000)),
    "replies from Postgres are lost": () => back.loseReplies(50 + below(300)),
  };

  async function run(): ReturnType<typeof soak> {
    // Enough tasks that none reaches the limit of its labels.
    const team = await foundTeam(`http://127.0.0.1:${front.port}`, SIGNUP_TOKEN, options.clients, 4 * rounds);
    const startClient = (name: string, env: Env, works: boolean): Restartable => {
      const settings = { name, seed, history: join(folder, name), shared: team.shared, pauseMs, works };
      const client = new Restartable(
        (life) => forkClient({ ...env, SOAK_CLOCK: clockOf(name) }, { ...settings, life }),
        died,
      );
      clients.push(client);
      return client;
    };
    for (const [name, env] of team.clients) {
      envs.set(name, env);
      startClient(name, env, true);
    }

    for (let round = 0; round < rounds; round++) {
      for (const left = Object.entries(FAULTS); left.length > 0; ) {
        await pause(pauseMs / 2 + below(pauseMs));
        const [name, cause] = left.splice(below(left.length), 1)[0] as [string, () => unknown];
        onFault?.(name);
        await cause();
      }
      await Promise.all(lasting.splice(0));
    }

    async function settle(): Promise<Snapshot[]> {
      for (const [index, env] of replaced.entries()) startClient(`replaced${index}`, env, false);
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
