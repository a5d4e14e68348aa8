import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { startCluster } from "../test/support/postgres-cluster.ts";
import { against, type BenchOptions, type BenchRelay, median, printTable, serveRelay } from "./harness.ts";
import { bareWriter, openConnection, type Prepare, Writer } from "./relay-load.ts";

type Cluster = Awaited<ReturnType<typeof startCluster>>;

const PROJECTS = 100;
const BUSY_WRITERS = 32;
const COMMITS_PER_TURN = 3200;
const WATCHERS = 5000;

const portOf = ({ url }: BenchRelay): number => Number(new URL(url).port);

/** NaN where there is no /proc. */
function procFigure(pid: number | string, file: string, read: (text: string) => number): number {
  return existsSync(`/proc/${pid}`) ? read(readFileSync(`/proc/${pid}/${file}`, "utf8")) : NaN;
}

function cpuMicroseconds(pid: number | string): number {
  return procFigure(pid, "stat", (text) => {
    const fields = text.slice(text.lastIndexOf(")")).split(" ");
    return (Number(fields[12]) + Number(fields[13])) * 10_000;
  });
}

interface Contender {
  pid: number;
  database: string;
  writers: Prepare[];
}

/** Every writer sends its next commit as soon as the last is acknowledged. */
async function turn(cluster: Cluster, { pid, database, writers }: Contender) {
  const queues = writers.map((prepare) => Array.from({ length: COMMITS_PER_TURN / writers.length }, prepare));
  const backends = await cluster.query(
    database,
    "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND application_name <> 'psql'",
  );
  const postgresCpu = (): number => backends.split("\n").reduce((sum, backend) => sum + cpuMicroseconds(backend), 0);
  const [server, postgres, start] = [cpuMicroseconds(pid), postgresCpu(), performance.now()];
  await Promise.all(
    queues.map(async (queue) => {
      for (const send of queue) await send();
    }),
  );
  return {
    rate: COMMITS_PER_TURN / ((performance.now() - start) / 1000),
    server: (cpuMicroseconds(pid) - server) / COMMITS_PER_TURN,
    postgres: (postgresCpu() - postgres) / COMMITS_PER_TURN,
  };
}

async function foundProjects(relay: BenchRelay, projects: number, members: number): Promise<Writer[]> {
  const writers: Writer[] = [];
  for (let index = 0; index < projects * members; index++) {
    const writer = new Writer(portOf(relay));
    const founder = writers[index - (index % members)];
    await (founder ? founder.admit(writer) : writer.found(relay.token));
    writers.push(writer);
  }
  return writers;
}

async function throughput(cluster: Cluster, projects: number, members: number, runs: number) {
  const [database, bareDatabase] = [await cluster.createDatabase(), await cluster.createDatabase()];
  const relay = await serveRelay(database);
  const bare = spawn(process.execPath, ["bench/bare-route.mjs"], { env: { DATABASE_URL: bareDatabase } });
  process.on("exit", () => bare.kill());
  const barePort = Number(await once(bare.stdout, "data"));
  const writers = await foundProjects(relay, projects, members);
  const connections = writers.map(() => openConnection(barePort));
  const contenders = [
    { pid: relay.pid, database, writers: writers.map(({ prepare }) => prepare) },
    { pid: bare.pid as number, database: bareDatabase, writers: connections.map(bareWriter) },
  ] as const;

  type Turn = Awaited<ReturnType<typeof turn>>;
  const turns: [ours: Turn, bare: Turn][] = [];
  while (turns.length <= runs) turns.push([await turn(cluster, contenders[0]), await turn(cluster, contenders[1])]);
  const middle = (figure: (pair: [Turn, Turn]) => number): number => median(turns.slice(1).map(figure));
  const share = middle(([ours, theirs]) => ours.rate / theirs.rate);
  const stored = await cluster.query(
    database,
    "SELECT sum(pg_total_relation_size(relid)) / (SELECT count(*) FROM entries) FROM pg_stat_user_tables",
  );
  for (const connection of [...connections, ...writers.map(({ connection }) => connection)]) connection.close();
  bare.kill();
  await relay.stop();
  const cpu = (side: 0 | 1): string =>
    `${middle((pair) => pair[side].server).toFixed(0)} + ${middle((pair) => pair[side].postgres).toFixed(0)}`;
  return [
    `${projects} × ${members}`,
    Math.round(middle(([ours]) => ours.rate)),
    Math.round(middle(([, theirs]) => theirs.rate)),
    `${share.toFixed(3)} (${share >= 0.5 ? "≥" : "**misses**"} 0.5)`,
    cpu(0),
    cpu(1),
    Math.round(Number(stored)),
  ];
}

async function watching({ url }: BenchRelay): Promise<number> {
  const metrics = await (await fetch(`${url}/metrics`, { headers: { connection: "close" } })).text();
  return Number(/^openmates_watchers (\d+)$/m.exec(metrics)?.[1]);
}

/** Each watcher has a connection of its own. Every project gets a commit, which wakes them all, three times over. */
async function watchers(cluster: Cluster): Promise<void> {
  const relay = await serveRelay(await cluster.createDatabase());
  const writers = await foundProjects(relay, PROJECTS, 1);
  const connections = Array.from({ length: WATCHERS }, () => openConnection(portOf(relay)));
  const [wakes, cpu] = [[], []] as [number[], number[]];
  while (wakes.length < 3) {
    const before = cpuMicroseconds(relay.pid);
    const heard = Promise.all(connections.map((connection, index) => writers[index % PROJECTS]?.wait(connection)));
    while ((await Promise.race([watching(relay), heard.then(() => WATCHERS)])) < WATCHERS) await sleep(100);
    await sleep(2000);
    const start = performance.now();
    await Promise.all(writers.map(({ prepare }) => prepare()()));
    if ((await heard).some((head) => head?.seq !== writers[0]?.head.seq)) throw new Error("A watcher missed a commit");
    wakes.push(performance.now() - start);
    cpu.push((cpuMicroseconds(relay.pid) - before) / WATCHERS);
  }
  const peak = procFigure(relay.pid, "status", (text) => Number(/VmHWM:\s*(\d+)/.exec(text)?.[1]) / 1024);
  printTable(
    `${WATCHERS.toLocaleString("en")} watchers of ${PROJECTS} projects on one relay`,
    ["peak MB", "ms to wake them all", "relay's CPU µs a wait"],
    [[against(peak, 500, "", 0), Math.round(median(wakes)), Math.round(median(cpu))]],
  );
  for (const connection of [...connections, ...writers.map(({ connection }) => connection)]) connection.close();
  await relay.stop();
}

/** The built relay on a Postgres that syncs to disk, beside a bare route on the same server. They take turns. */
export async function benchRelay({ runs }: BenchOptions): Promise<void> {
  const cluster = await startCluster({ durable: true });
  try {
    printTable(
      "Signed commits a second on Postgres",
      [
        "projects × writers",
        "relay",
        "bare route",
        "share",
        "CPU µs: relay + Postgres",
        "bare + Postgres",
        "bytes a commit",
      ],
      [await throughput(cluster, PROJECTS, 1, runs), await throughput(cluster, 1, BUSY_WRITERS, runs)],
    );
    await watchers(cluster);
  } finally {
    await cluster.stop();
  }
}
