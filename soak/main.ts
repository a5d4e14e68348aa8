import { parseArgs } from "node:util";
import { printTable } from "../bench/harness.ts";
import { check } from "./check.ts";
import { soakLanding } from "./landing.ts";
import { checkLanding } from "./landing-check.ts";
import { soak } from "./soak.ts";

const { values, positionals } = parseArgs({
  options: {
    seed: { type: "string", default: "1" },
    rounds: { type: "string", default: "5" },
    clients: { type: "string", default: "32" },
    runners: { type: "string", default: "3" },
    tasks: { type: "string", default: "60" },
  },
  allowPositionals: true,
});
const seed = Number(values.seed);
const onFault = (name: string): void => console.log(`${process.uptime().toFixed(0).padStart(4)} s  ${name}`);

type Violations = { kind: string; detail: string }[];

async function relay(): Promise<Violations> {
  const [rounds, clients] = [Number(values.rounds), Number(values.clients)];
  const { calls, snapshots } = await soak({ seed, rounds, clients, pauseMs: 1500, onFault });
  const outcomes = ["acknowledged", "refused", "unknown"];
  const kinds = [...new Set(calls.map(({ kind }) => kind))].sort();
  printTable(
    `Seed ${seed}: ${snapshots.length} replicas of ${snapshots[0]?.head.split(":")[0]} entries`,
    ["call", ...outcomes],
    kinds.map((kind) => [
      kind,
      ...outcomes.map((outcome) => calls.filter((call) => call.kind === kind && call.outcome === outcome).length),
    ]),
  );
  return check(calls, snapshots);
}

async function landing(): Promise<Violations> {
  const seen = await soakLanding({ seed, runners: Number(values.runners), tasks: Number(values.tasks), onFault });
  const { tasks, approvals, commits, kills, pushes, retries } = seen;
  printTable(
    `Seed ${seed}: the landing queue of ${values.runners} runners`,
    ["tasks", "approvals", "commits on the base", "a person's pushes", "kills", "failed runs tried again"],
    [[tasks.length, approvals.length, commits.length, pushes, kills, retries]],
  );
  return checkLanding(seen);
}

const SOAKS: Record<string, () => Promise<Violations>> = { relay, landing };
const violations: Violations = [];
for (const name of positionals.length > 0 ? positionals : Object.keys(SOAKS)) {
  const run = SOAKS[name];
  if (!run) throw new Error(`There is no soak "${name}". There are: ${Object.keys(SOAKS).join(", ")}`);
  violations.push(...(await run()));
}
for (const { kind, detail } of violations) console.error(`${kind}: ${detail}`);
console.log(`\n${violations.length} violations.`);
process.exitCode = violations.length > 0 ? 1 : 0;
