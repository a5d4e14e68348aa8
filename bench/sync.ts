import { randomBytes } from "node:crypto";
import { appendFileSync, existsSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { openClient } from "../packages/host/src/index.ts";
import { sampleTasks } from "./corpus.ts";
import {
  against,
  type BenchOptions,
  type Env,
  isWanted,
  measure,
  median,
  milliseconds,
  newUserEnv,
  openmates,
  percentile,
  printTable,
  run,
  scratchFolder,
  serveRelay,
} from "./harness.ts";
import { seedHistory } from "./history.ts";

const FIRST_SYNC_SECONDS_PER_TASK = 3.2 / 10_000;
const WATCHED_COMMITS = 500;
const MIB = 2 ** 20;
const TEXT = "Check the retry on the nightly export";

/** Each run is a new device's first command, which ends by showing the last task. */
function firstSync(token: string, size: number, runs: number): { env: Env; row: (string | number)[] } {
  const envs = Array.from({ length: runs }, () => ({ ...newUserEnv(), OPENMATES_TOKEN: token }));
  const results = envs.map((env) => measure(openmates(env, "tasks", "show", String(size))));
  const middle = (figure: "seconds" | "cpu" | "megabytes"): number => median(results.map((result) => result[figure]));
  const target = size >= 10_000 ? Number((size * FIRST_SYNC_SECONDS_PER_TASK).toFixed(1)) : undefined;
  const row = [
    size.toLocaleString("en"),
    (3 * size).toLocaleString("en"),
    against(middle("seconds"), target, " s"),
    against(middle("cpu"), target, " s"),
    Math.round(middle("megabytes")),
  ];
  return { env: envs[0] as Env, row };
}

/** From the start of one client's write to the verified event at another's watcher. */
async function watchLatency(writerEnv: Env, watcherEnv: Env): Promise<number[]> {
  const [writer, watcher] = [await openClient({ env: writerEnv }), await openClient({ env: watcherEnv })];
  await writer.sync();
  const stream = watcher.watch();
  await stream.ready;
  const events = stream[Symbol.asyncIterator]();
  const times: number[] = [];
  while (times.length < WATCHED_COMMITS) {
    const heard = events.next().then(() => performance.now());
    const start = performance.now();
    await writer.tasks.create({ title: TEXT });
    times.push((await heard) - start);
  }
  await Promise.all([writer.close(), watcher.close()]);
  return times;
}

/** On a relay of its own, so that its peak memory is this transfer's. */
async function attachment(mebibytes: number): Promise<void> {
  const [env, relay, folder] = [newUserEnv(), await serveRelay(), scratchFolder()];
  const [file, copy] = [join(folder, "file.bin"), join(folder, "copy.bin")];
  for (let written = 0; written < mebibytes; written++) appendFileSync(file, randomBytes(MIB));
  run(openmates(env, "relay", "use", relay.url, "--token", relay.token));
  run(openmates(env, "tasks", "create", TEXT));
  const steps = {
    up: ["activity", "add", "1", "--attach", file],
    down: ["attachments", "get", "1", "file.bin", "--output", copy],
  };
  const status = `/proc/${relay.pid}/status`;
  const rows = Object.entries(steps).map(([name, args]) => {
    const { seconds, megabytes } = measure(openmates(env, "tasks", ...args));
    const relays = existsSync(status) ? Number(/VmHWM:\s*(\d+)/.exec(readFileSync(status, "utf8"))?.[1]) / 1024 : NaN;
    return [name, seconds.toFixed(1), against(megabytes, 200, "", 0), against(relays, 200, "", 0)];
  });
  if (statSync(copy).size !== mebibytes * MIB) throw new Error("The attachment came back with another size");
  printTable(`An attachment of ${mebibytes} MiB`, ["", "s", "client, MB", "relay's peak so far, MB"], rows);
  await relay.stop();
  rmSync(folder, { recursive: true });
}

/** A team's work through a relay in another process, over HTTP on loopback. */
export async function benchSync({ sizes, runs }: BenchOptions): Promise<void> {
  const [syncs, watches] = [[], []] as [(string | number)[][], string[][]];
  for (const size of isWanted("first sync", "watch") ? sizes : []) {
    const [owner, relay] = [newUserEnv(), await serveRelay()];
    const token = await seedHistory(owner, relay, sampleTasks(size));
    const { env, row } = firstSync(token, size, size > 10_000 ? 1 : Math.min(runs, 3));
    syncs.push(row);
    if (isWanted("watch")) {
      const times = await watchLatency(owner, env);
      watches.push([
        size.toLocaleString("en"),
        milliseconds(median(times)),
        against(percentile(times, 0.99), 50, "", 1),
      ]);
    }
    await relay.stop();
  }
  if (syncs.length > 0)
    printTable("A new device's first sync", ["tasks", "commits", "time", "its CPU time", "MB"], syncs);
  if (watches.length > 0) printTable("From a write to a watcher", ["tasks", "median, ms", "p99, ms"], watches);
  if (isWanted("attachment")) await attachment(1024);
}
