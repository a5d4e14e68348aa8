import { SEARCH_WORD, sampleTasks } from "./corpus.ts";
import { SINGLE_TASK_LIMIT } from "./every/grid.ts";
import {
  against,
  type BenchOptions,
  EMPTY_NODE,
  type Invocation,
  isWanted,
  milliseconds,
  newUserEnv,
  openmates,
  peakMegabytes,
  printTable,
  race,
  run,
} from "./harness.ts";
import { installedPeers, type Peer } from "./peers.ts";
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
  /** It prints a line for each task, so Taskwarrior must print as many. */
  lists?: true;
}

const single = (): number => SINGLE_TASK_LIMIT;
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

/** The lists come first, while every program still holds the same tasks. */
const ROWS: Row[] = [
  {
    name: "list",
    lists: true,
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
    lists: true,
    ours: () => ["tasks", "list", "--limit", "50"],
    taskwarrior: () => ["limit:50", ...report("list")],
    target: () => 3,
  },
  {
    name: "list --due-before",
    ours: () => ["tasks", "list", "--due-before", "2030-01-08"],
    taskwarrior: () => ["due.before:2030-01-08", ...report("list")],
    target: () => 3,
  },
  {
    name: "list --label --not-label",
    lists: true,
    ours: () => ["tasks", "list", "--label", "bug", "--not-label", "docs"],
    taskwarrior: () => ["+bug", "-docs", ...report("list")],
    target: upTo10k(3.5),
  },
  { name: "list --assign", ours: () => ["tasks", "list", "--assign", "me", "--assign", "codex"], target: upTo10k(3) },
  {
    name: "list --created-by --limit 50",
    ours: () => ["tasks", "list", "--created-by", "me", "--limit", "50"],
    target: () => 3,
  },
  {
    name: "list --updated-since",
    ours: () => ["tasks", "list", "--all", "--updated-since", "0m"],
    target: upTo10k(3.5),
  },
  {
    name: "list --all-projects --limit 50",
    ours: () => ["tasks", "list", "--all-projects", "--limit", "50"],
    target: () => 3,
  },
  { name: "labels list", ours: () => ["labels", "list"], taskwarrior: () => ["tags"], target: upTo10k(3.5) },
  {
    name: "search",
    lists: true,
    ours: () => ["tasks", "search", SEARCH_WORD],
    taskwarrior: () => [`/${SEARCH_WORD}/`, ...report("list")],
    backlog: () => ["search", SEARCH_WORD, "--plain"],
    target: upTo10k(2.6),
    core: true,
  },
  {
    name: "ready",
    lists: true,
    ours: () => ["tasks", "ready"],
    taskwarrior: () => report("ready"),
    target: upTo10k(3.5),
    core: true,
  },
  {
    name: "ready --limit 50",
    lists: true,
    ours: () => ["tasks", "ready", "--limit", "50"],
    taskwarrior: () => ["limit:50", ...report("ready")],
    target: () => 3,
  },
  { name: "waves", ours: () => ["tasks", "waves"], target: upTo10k(3.5) },
  { name: "prime", ours: () => ["prime"], target: upTo10k(3.5) },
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
    name: "done",
    ours: (n) => ["tasks", "done", n],
    taskwarrior: (n) => [n, "done"],
    backlog: (n) => ["task", "edit", n, "--status", "Done"],
    target: single,
    core: true,
  },
  { name: "claim", ours: () => ["tasks", "claim"], target: single },
];

function geometricMean(values: number[]): number {
  return Math.exp(values.reduce((sum, value) => sum + Math.log(value), 0) / values.length);
}

const PEER_NAMES = { taskwarrior: "Taskwarrior", backlog: "Backlog.md" };

function requireSameRows(name: string, ours: Invocation, theirs: Invocation): void {
  const count = (invocation: Invocation, row: RegExp): number => String(run(invocation).stdout).match(row)?.length ?? 0;
  const [own, other] = [count(ours, /^TASK-\d+ /gm), count(theirs, /^ *\d+ /gm)];
  if (own !== other) throw new Error(`${name} prints ${own} rows, and Taskwarrior ${other}`);
}

/** Whole commands of the built CLI on the embedded relay, beside `node -e 0` and the peers that are installed. */
export async function benchCommands({ sizes, runs }: BenchOptions): Promise<void> {
  for (const size of sizes) {
    const tasks = sampleTasks(size);
    const env = newUserEnv();
    await seedTasks(env, tasks);
    const peers = installedPeers(tasks);
    const speedUps = new Map(peers.map(({ kind }): [Peer["kind"], number[]] => [kind, []]));
    const table: Parameters<typeof printTable>[2] = [];
    for (const row of ROWS.filter(({ name }) => isWanted(name))) {
      const task = (turn: number): string => String(Math.floor(size / 3) + turn);
      const own = (turn: number): Invocation => openmates(env, ...row.ours(task(turn)));
      const rivals = peers.filter(({ kind }) => row[kind]);
      const calls = rivals.map((peer) => (turn: number) => peer.call(...(row[peer.kind] as Args)(task(turn))));
      for (const [index, call] of calls.entries()) {
        if (row.lists && rivals[index]?.kind === "taskwarrior") requireSameRows(row.name, own(0), call(0));
      }
      const [node, ours, ...theirs] = (await race(runs, [() => EMPTY_NODE, own, ...calls])) as [
        number,
        number,
        ...number[],
      ];
      for (const [kind, ratios] of speedUps) {
        const times = theirs.filter((_, index) => rivals[index]?.kind === kind);
        if (row.core && times.length > 0) ratios.push(Math.min(...times) / ours);
      }
      table.push([
        `\`${row.name}\``,
        milliseconds(ours),
        against(ours / node, row.target?.(size), "×"),
        peakMegabytes(own(runs + 1)),
        ...peers.map((peer) => milliseconds(theirs[rivals.indexOf(peer)])),
      ]);
    }
    const headings = ["command", "ms", "× `node -e 0`", "MB", ...peers.map(({ name }) => `${name}, ms`)];
    printTable(`Commands at ${size.toLocaleString("en")} tasks`, headings, table);
    for (const [kind, ratios] of speedUps) {
      const [mean, least] = [geometricMean(ratios), Math.min(...ratios)].map((ratio) => ratio.toFixed(2));
      console.log(
        `\nOur speed over ${PEER_NAMES[kind]}'s: ${mean}× on the geometric mean, and ${least}× at the least.`,
      );
    }
  }
}
