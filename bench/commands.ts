import { SEARCH_WORD, sampleTasks } from "./corpus.ts";
import {
  against,
  type BenchOptions,
  EMPTY_NODE,
  milliseconds,
  newUserEnv,
  openmates,
  peakMegabytes,
  printTable,
  race,
} from "./harness.ts";
import { backlogMd, type Peer, taskwarrior } from "./peers.ts";
import { seedTasks } from "./seed.ts";

/** A command's arguments on turn `n`, which is also the number of a task that no other turn uses. */
type Args = (n: string) => string[];

interface Row {
  name: string;
  ours: Args;
  taskwarrior?: Args;
  backlog?: Args;
  /** Times `node -e 0`, by the number of tasks. */
  target?(size: number): number | undefined;
  /** Counts towards the geometric mean. */
  core?: true;
}

const single = (): number => 2.5;
const upTo10k = (most: number) => (size: number) => (size <= 10_000 ? most : undefined);
const TEXT = "Check the retry on the nightly export";

/** One line for each task, as ours prints, with no wrapping and no annotations. */
const report = (name: string): string[] => [
  `rc.report.${name}.columns=id,status,priority,due,tags,description.desc`,
  `rc.report.${name}.labels=ID,Status,Priority,Due,Tags,Title`,
  `rc.report.${name}.sort=priority-,due+,id+`,
  "rc.defaultwidth=0",
  name,
];

const ROWS: Row[] = [
  {
    name: "create",
    ours: () => ["tasks", "create", TEXT],
    taskwarrior: () => ["add", TEXT],
    backlog: () => ["task", "create", TEXT],
    target: single,
    core: true,
  },
  {
    name: "show",
    ours: (n) => ["tasks", "show", n],
    taskwarrior: (n) => [n, "info"],
    backlog: (n) => ["task", n, "--plain"],
    target: single,
    core: true,
  },
  {
    name: "edit",
    ours: (n) => ["tasks", "edit", n, "--add-label", "next"],
    taskwarrior: (n) => [n, "modify", "+next"],
    backlog: (n) => ["task", "edit", n, "--add-label", "next"],
    target: single,
  },
  {
    name: "activity add",
    ours: (n) => ["tasks", "activity", "add", n, "--message", TEXT],
    taskwarrior: (n) => [n, "annotate", TEXT],
    backlog: (n) => ["task", "edit", n, "--append-notes", TEXT],
    target: single,
    core: true,
  },
  {
    name: "list",
    ours: () => ["tasks", "list"],
    taskwarrior: () => report("list"),
    backlog: () => ["task", "list", "--plain"],
    target: upTo10k(3.5),
    core: true,
  },
  {
    name: "list --json",
    ours: () => ["tasks", "list", "--json"],
    taskwarrior: () => ["status:pending", "export"],
    target: upTo10k(4.5),
  },
  {
    name: "list --limit 50",
    ours: () => ["tasks", "list", "--limit", "50"],
    taskwarrior: () => ["limit:50", ...report("list")],
    target: () => 3,
  },
  {
    name: "search",
    ours: () => ["tasks", "search", SEARCH_WORD],
    taskwarrior: () => [`/${SEARCH_WORD}/`, ...report("list")],
    backlog: () => ["search", SEARCH_WORD, "--plain"],
    target: upTo10k(3),
    core: true,
  },
  {
    name: "ready",
    ours: () => ["tasks", "ready"],
    taskwarrior: () => report("ready"),
    target: upTo10k(3.5),
    core: true,
  },
  {
    name: "ready --limit 50",
    ours: () => ["tasks", "ready", "--limit", "50"],
    taskwarrior: () => ["limit:50", ...report("ready")],
    target: () => 3,
  },
  { name: "waves", ours: () => ["tasks", "waves"], target: upTo10k(3.5) },
  { name: "prime", ours: () => ["prime"], target: upTo10k(3.5) },
  {
    name: "done",
    ours: (n) => ["tasks", "done", n],
    taskwarrior: (n) => [n, "done"],
    backlog: (n) => ["task", "edit", n, "--status", "Done"],
    target: single,
    core: true,
  },
  { name: "claim", ours: () => ["tasks", "claim"], target: (size) => (size <= 10_000 ? 3.5 : 3) },
];

function geometricMean(values: number[]): number {
  return Math.exp(values.reduce((sum, value) => sum + Math.log(value), 0) / values.length);
}

/** Whole commands of the built CLI on the embedded relay, beside `node -e 0` and the peers that are installed. */
export async function benchCommands({ sizes, runs }: BenchOptions): Promise<void> {
  const only = process.env.ROWS?.split(",");
  for (const size of sizes) {
    const tasks = sampleTasks(size);
    const env = newUserEnv();
    await seedTasks(env, tasks);
    const candidates = { taskwarrior: taskwarrior(tasks), backlog: size <= 10_000 ? backlogMd(tasks) : undefined };
    const peers = Object.entries(candidates).filter(([, peer]) => peer) as [keyof typeof candidates, Peer][];
    const speedUps = new Map<Peer, number[]>(peers.map(([, peer]) => [peer, []]));
    const table = ROWS.filter(({ name }) => !only || only.includes(name)).map((row) => {
      const task = (turn: number): string => String(Math.floor(size / 3) + turn);
      const rivals = peers.filter(([key]) => row[key]);
      const [node, ours, ...theirs] = race(runs, [
        () => EMPTY_NODE,
        (turn) => openmates(env, ...row.ours(task(turn))),
        ...rivals.map(
          ([key, peer]) =>
            (turn: number) =>
              peer.call(...(row[key] as Args)(task(turn))),
        ),
      ]) as [number, number, ...number[]];
      const cells = peers.map(([, peer]) => {
        const time = theirs[rivals.findIndex(([, rival]) => rival === peer)];
        if (time && row.core) speedUps.get(peer)?.push(time / ours);
        return milliseconds(time);
      });
      const memory = peakMegabytes(openmates(env, ...row.ours(task(runs + 1))));
      return [`\`${row.name}\``, milliseconds(ours), against(ours / node, row.target?.(size), "×"), memory, ...cells];
    });
    const headings = ["command", "ms", "× `node -e 0`", "MB", ...peers.map(([, peer]) => `${peer.name}, ms`)];
    printTable(`Commands at ${size.toLocaleString("en")} tasks`, headings, table);
    for (const [peer, ratios] of speedUps) {
      console.log(`\nOur speed over that of ${peer.name}, as a geometric mean: ${geometricMean(ratios).toFixed(2)}×.`);
    }
  }
}
