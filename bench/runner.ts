import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { type Client, openClient } from "../packages/host/src/index.ts";
import {
  against,
  type BenchOptions,
  type Env,
  median,
  newUserEnv,
  openmates,
  printTable,
  race,
  serveRelay,
} from "./harness.ts";
import { newRepository, PRINTED_MEGABYTES, standInPrograms } from "./stand-ins.ts";

const IDLE_SECONDS = 15;
const PRINTINGS = 4;

interface Computer {
  env: Env;
  client: Client;
  runner: ChildProcess;
  /** The agent touches it when it is launched. */
  launched: string;
}

async function startComputer(relay: { url: string; token: string } | undefined): Promise<Computer> {
  const [cwd, { PATH, launched }] = [newRepository(), standInPrograms()];
  const env = { ...newUserEnv(), PATH };
  const client = await openClient({ env, cwd });
  if (relay) await client.relay.use(relay.url, { token: relay.token });
  await client.runner.configure({ folder: cwd, reports: false, agent: "claude-code" });
  const { program, args } = openmates(env, "runner", "start");
  const runner = spawn(program, args, { cwd, env, stdio: ["ignore", "pipe", "inherit"] });
  process.on("exit", () => runner.kill());
  await once(runner.stdout, "data");
  runner.stdout.resume();
  return { env, client, runner, launched };
}

const megabytes = ({ pid }: ChildProcess): number =>
  Number(/VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1]) / 1024;

/** User and system time, which Linux counts in hundredths of a second. */
function cpuSeconds({ pid }: ChildProcess): number {
  const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1]?.split(" ") ?? [];
  return (Number(fields[11]) + Number(fields[12])) / 100;
}

/** Runs a task to its end, and gives the time from the call that made it ready to its agent's launch. */
async function runTask({ client, launched }: Computer, title: string, meanwhile = (): void => {}): Promise<number> {
  rmSync(launched, { force: true });
  const start = performance.now();
  const { task_id: id } = await client.tasks.create({ title, autoClaim: true });
  while (!existsSync(launched)) await sleep(2);
  const time = performance.now() - start;
  for (; (await client.tasks.show(id)).status === "in_progress"; await sleep(50)) meanwhile();
  const { run } = await client.runs.show(id);
  if (run.state !== "succeeded") throw new Error(`The run is ${run.state}: ${run.summary}`);
  return time;
}

async function measure(computer: Computer, runs: number): Promise<string[]> {
  const { runner, env } = computer;
  await sleep(10_000);
  const before = cpuSeconds(runner);
  await sleep(IDLE_SECONDS * 1000);
  const idle = [
    against((100 * (cpuSeconds(runner) - before)) / IDLE_SECONDS, 1, "%"),
    against(megabytes(runner), 120, " MB", 0),
  ];
  const launches: number[] = [];
  for (let turn = 0; turn < runs; turn++) launches.push(await runTask(computer, `Task ${turn}`));
  const peaks = [megabytes(runner)];
  for (let turn = 1; turn <= PRINTINGS; turn++) {
    await runTask(computer, "Print a lot", () => {
      peaks[turn] = Math.max(peaks[turn] ?? 0, megabytes(runner));
    });
  }
  const [list = 0] = await race(runs, [() => openmates(env, "runs", "list")]);
  return [
    against(median(launches), 500, " ms", 0),
    ...idle,
    `${peaks.map(Math.round).join(" → ")} MB`,
    `${Math.round(list)} ms`,
  ];
}

export async function benchRunner({ runs }: BenchOptions): Promise<void> {
  if (process.platform !== "linux") return console.log("\nThe runner's benchmark reads /proc, so it needs Linux.");
  const relay = await serveRelay();
  const rows: string[][] = [];
  for (const [name, address] of [
    ["embedded", undefined],
    ["over HTTP", relay],
  ] as const) {
    const computer = await startComputer(address);
    rows.push([name, ...(await measure(computer, runs))]);
    await computer.client.runner.stop();
    await computer.client.close();
  }
  await relay.stop();
  const printing = `memory before, and its peak in each of ${PRINTINGS} runs that print ${PRINTED_MEGABYTES} MB`;
  printTable("The runner", ["relay", "ready to launched", "idle CPU", "idle memory", printing, "runs list"], rows);
}
