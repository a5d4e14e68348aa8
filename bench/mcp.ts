import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { SEARCH_WORD, sampleTasks } from "./corpus.ts";
import {
  against,
  type BenchOptions,
  type Env,
  median,
  milliseconds,
  newUserEnv,
  openmates,
  percentile,
  printTable,
  timeCalls,
} from "./harness.ts";
import { seedTasks } from "./seed.ts";

const WARM_UP = 30;
const TIMED = 50;
const READ_MS = 5;
const WRITE_MS = 15;

/** A tool's input on turn `n`, which is also the number of a task that no other turn uses. */
const CALLS: [name: string, tool: string, input: (n: string) => object, target: number][] = [
  ["show", "show_task", (id) => ({ id }), READ_MS],
  ["activity", "read_activity", (id) => ({ id }), READ_MS],
  ["list", "list_tasks", () => ({}), READ_MS],
  ["list by label", "list_tasks", () => ({ labels: ["bug"] }), READ_MS],
  ["ready", "ready_tasks", () => ({}), READ_MS],
  ["search", "search_tasks", () => ({ text: SEARCH_WORD }), READ_MS],
  ["create", "create_task", (n) => ({ title: `Check the retry on export ${n}` }), WRITE_MS],
  ["comment", "add_comment", (id) => ({ id, message: "It happens only on the nightly run." }), WRITE_MS],
  ["claim", "claim_task", (id) => ({ id }), WRITE_MS],
  ["submit", "submit_task", (id) => ({ id, message: "Tests pass." }), WRITE_MS],
];

/** The built `openmates mcp`, spoken to line by line so that no client library is in the times. */
function startServer(user: Env) {
  const { program, args, env } = openmates(user, "mcp");
  const child = spawn(program, args, { env, stdio: ["pipe", "pipe", "inherit"] });
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  let id = 0;
  return {
    async request(method: string, params: object): Promise<void> {
      child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id: id++, method, params })}\n`);
      const { value } = await lines.next();
      const { result } = JSON.parse(value);
      if (!result || result.isError) throw new Error(`${method} failed: ${value}`);
    },
    async stop(): Promise<void> {
      child.stdin.end();
      await once(child, "exit");
    },
  };
}

export async function benchMcp({ sizes }: BenchOptions): Promise<void> {
  for (const size of sizes) {
    const env = newUserEnv();
    await seedTasks(env, sampleTasks(size));
    const server = startServer(env);
    const clientInfo = { name: "benchmark", version: "1" };
    await server.request("initialize", { protocolVersion: "2025-06-18", capabilities: {}, clientInfo });
    const rows: string[][] = [];
    for (const [row, name, input, target] of CALLS) {
      const call = (turn: number) => server.request("tools/call", { name, arguments: input(String(turn + 1)) });
      const times = (await timeCalls(WARM_UP + TIMED, call)).slice(WARM_UP);
      const most = size <= 10_000 ? target : undefined;
      rows.push([row, against(median(times), most, " ms"), milliseconds(percentile(times, 0.95))]);
    }
    await server.stop();
    printTable(`Warm MCP calls over stdio, ${size.toLocaleString("en")} tasks`, ["call", "median", "p95 (ms)"], rows);
  }
}
