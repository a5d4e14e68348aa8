import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { FakeLinear } from "../packages/bridges/test/services/linear.ts";
import { FakeNotion } from "../packages/bridges/test/services/notion.ts";
import type { Tracker } from "../packages/bridges/test/services/tracker.ts";
import { sampleTasks } from "./corpus.ts";
import { milliseconds, newUserEnv, openmates, printTable } from "./harness.ts";

const SIZES = [100, 5000];
const CHANGED = 10;

/** How long the bridge's default pace takes over a number of requests. The runs here are not paced. */
const PACED_SECONDS = {
  linear: (requests: number) => Math.max(0, requests - 500) * 2,
  notion: (requests: number) => requests / 3,
};

async function measure(remote: Tracker, size: number, todoEvery: number): Promise<(string | number)[]> {
  await remote.start();
  const env = { ...newUserEnv(), LINEAR_API_KEY: remote.token, NOTION_TOKEN: remote.token };
  // The service runs in this process, so the CLI cannot be waited for in step.
  async function cli(...words: string[]): Promise<{ requests: number; ms: number }> {
    const { program, args } = openmates(env, "bridges", ...words);
    const [before, start] = [remote.calls.length, performance.now()];
    await promisify(execFile)(program, args, { env });
    return { requests: remote.calls.length - before, ms: performance.now() - start };
  }
  const cards = sampleTasks(size).map(({ title, description }, index) =>
    remote.add({ title, description, status: index % todoEvery ? "Done" : "Todo" }),
  );
  await cli("add", remote.service, "ENG", "--api-url", remote.url, "--rate", "100000", "--yes");
  remote.pass(10);
  const first = await cli("sync");
  const points = remote instanceof FakeLinear ? remote.complexity.toLocaleString("en") : "";
  const idle = await cli("sync");
  for (const card of cards.filter(({ status }) => status === "Todo").slice(0, CHANGED))
    remote.edit(card, { title: "Changed" });
  const changed = await cli("sync");
  remote.close();
  return [
    remote.service,
    `${size.toLocaleString("en")} (${(size / todoEvery).toLocaleString("en")})`,
    first.requests.toLocaleString("en"),
    points,
    (first.ms / 1000).toFixed(1),
    Math.round(PACED_SECONDS[remote.service](first.requests)),
    idle.requests,
    milliseconds(idle.ms),
    changed.requests,
  ];
}

export async function benchBridges(): Promise<void> {
  const rows = [];
  for (const Remote of [FakeLinear, FakeNotion]) {
    for (const size of SIZES) rows.push(await measure(new Remote(), size, 10));
    rows.push(await measure(new Remote(), SIZES.at(-1) as number, 1));
  }
  const first = ["first sync (requests)", "its complexity", "its time unpaced (s)", "its wait at the default pace (s)"];
  const later = ["nothing changed (requests)", "its time (ms)", `${CHANGED} changed (requests)`];
  printTable("Bridges, against loopback servers", ["service", "cards (in Todo)", ...first, ...later], rows);
}
