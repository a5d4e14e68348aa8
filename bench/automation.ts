import { spawn } from "node:child_process";
import { createHmac } from "node:crypto";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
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
  run,
  scratchFolder,
  serveRelay,
  timeCalls,
} from "./harness.ts";

const SCHEDULES = 1000;
const IDLE_MS = 20_000;
const TICKS_PER_SECOND = 100;

/** 500 forged deliveries a second, from a process of its own. */
const FLOOD = `const options = { method: "POST", headers: { "x-hub-signature-256": "forged" } };
const post = () => require("node:http").request(process.argv[1], options, (reply) => reply.resume()).end("Again");
setInterval(() => [1, 2, 3, 4, 5].forEach(post), 10);`;

type Row = [string, string];

function newRepository(env: Env): string {
  const cwd = scratchFolder();
  const git = (...args: string[]) => run({ program: "git", args, env, cwd });
  git("init", "-q", "-b", "main");
  git("-c", "user.name=Bench", "-c", "user.email=bench@example.com", "commit", "-q", "--allow-empty", "-m", "Start");
  return cwd;
}

/** A skill whose script touches a file, so that the clock stops when the run's own process has started. */
async function addMarkingSkill(client: Client): Promise<() => Promise<number>> {
  const folder = scratchFolder();
  const marks = join(scratchFolder(), "marks");
  writeFileSync(marks, "");
  writeFileSync(join(folder, "SKILL.md"), "---\nname: mark\ndescription: Mark\nmetadata:\n  run: mark.sh\n---\n");
  writeFileSync(join(folder, "mark.sh"), `#!/bin/sh\nprintf . >> '${marks}'\n`);
  await client.skills.approve("mark", (await client.skills.add(folder)).skill.hash);
  let seen = 0;
  return async () => {
    for (const giveUp = Date.now() + 70_000; readFileSync(marks).length === seen; await sleep(5))
      if (Date.now() > giveUp) throw new Error("No run started.");
    seen++;
    return Date.now();
  };
}

/** Linux only. */
async function idleShare(pid: number): Promise<number> {
  const ticks = (): number => {
    const [user, system] = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1]?.split(" ").slice(11, 13) ?? [];
    return Number(user) + Number(system);
  };
  const before = ticks();
  await sleep(IDLE_MS);
  return (100 * (ticks() - before)) / TICKS_PER_SECOND / (IDLE_MS / 1000);
}

async function addDistantSchedules(client: Client): Promise<void> {
  const month = ((new Date().getMonth() + 6) % 12) + 1;
  for (let n = 0; n < SCHEDULES; n++) {
    await client.schedules.create({
      title: `Chore ${n}`,
      cron: `${n % 60} ${n % 24} ${(n % 28) + 1} ${month} *`,
      zone: "Europe/Berlin",
    });
  }
}

async function commandRows({ runs }: BenchOptions): Promise<Row[]> {
  const [bare, busy] = [newUserEnv(), newUserEnv()];
  for (const env of [bare, busy]) run(openmates(env, "tasks", "create", "First"));
  const client = await openClient({ env: busy });
  await addDistantSchedules(client);
  await client.close();
  const [without = 0, beside = 0, listing = 0] = await race(runs, [
    () => openmates(bare, "tasks", "list"),
    () => openmates(busy, "tasks", "list"),
    () => openmates(busy, "schedules", "list"),
  ]);
  return [
    ["`tasks list` beside 1,000 schedules, against none", against(beside / without, 1.1, "×")],
    ["`schedules list` of 1,000", against(listing, undefined, " ms", 0)],
  ];
}

async function runnerRows({ runs }: BenchOptions): Promise<Row[]> {
  const relay = await serveRelay();
  const env = newUserEnv();
  const cwd = newRepository(env);
  const client = await openClient({ env, cwd });
  await client.relay.use(relay.url, { token: relay.token });
  await client.runner.configure({ folder: cwd });
  await client.runner.trust({ origin: "webhook" });
  const started = await addMarkingSkill(client);
  await addDistantSchedules(client);
  const { url = "", secret = "" } =
    (await client.schedules.create({ title: "Alert", webhook: true, skill: "mark" })).webhook ?? {};
  const post = async (body: string): Promise<number> => {
    const signature = `sha256=${createHmac("sha256", secret).update(body).digest("hex")}`;
    const reply = await fetch(url, { method: "POST", body, headers: { "x-hub-signature-256": signature } });
    await reply.arrayBuffer();
    return reply.status;
  };
  const { program, args } = openmates(env, "runner", "start");
  const runner = spawn(program, args, { env, cwd, stdio: "ignore" });
  try {
    const deliveries: number[] = [];
    for (let turn = 0; turn <= runs; turn++) {
      const sent = Date.now();
      await post(`Delivery ${turn}`);
      deliveries.push((await started()) - sent);
      await sleep(700);
    }
    const { schedule } = await client.schedules.create({ title: "Soon", cron: "* * * * *", skill: "mark" });
    const late = (await started()) - (schedule.next_times[0] as number) * 1000;
    await client.schedules.pause(schedule.schedule_id);
    await sleep(15_000);
    const idle = process.platform === "linux" ? against(await idleShare(runner.pid as number), 1, "%") : "";

    const other = await openClient({ env: newUserEnv() });
    await other.relay.use(relay.url, { token: relay.token });
    const flood = spawn(process.execPath, ["-e", FLOOD, url], { stdio: "ignore" });
    const writes = async (signal: "SIGSTOP" | "SIGCONT"): Promise<number[]> => {
      flood.kill(signal);
      await sleep(200);
      return timeCalls(30, (n) => other.tasks.create({ title: `Task ${n}` }));
    };
    const [calm, flooded]: [number[], number[]] = [[], []];
    try {
      await sleep(3000);
      // They take turns, so that noise falls on both alike.
      for (let turn = 0; turn < 2 * runs; turn++) {
        calm.push(...(await writes("SIGSTOP")));
        flooded.push(...(await writes("SIGCONT")));
      }
    } finally {
      flood.kill("SIGKILL");
      await other.close();
    }
    return [
      ["From a delivery's POST to its run's process", against(median(deliveries.slice(1)), 1000, " ms", 0)],
      ["From a due time to its run's process (one sample)", against(late, 1000, " ms", 0)],
      ["An idle runner with 1,000 schedules, of one core", idle],
      [
        "Another project's write during 500 deliveries a second, against calm",
        against(median(flooded) / median(calm), undefined, "×"),
      ],
    ];
  } finally {
    runner.kill();
    await Promise.all([once(runner, "exit"), client.close()]);
    await relay.stop();
  }
}

export async function benchAutomation(options: BenchOptions): Promise<void> {
  printTable(
    "Schedules and webhooks",
    ["", "result"],
    [...(await commandRows(options)), ...(await runnerRows(options))],
  );
}
