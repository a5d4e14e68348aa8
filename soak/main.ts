import { parseArgs } from "node:util";
import { printTable } from "../bench/harness.ts";
import { check } from "./check.ts";
import { soak } from "./soak.ts";

const { values } = parseArgs({
  options: {
    seed: { type: "string", default: "1" },
    rounds: { type: "string", default: "5" },
    clients: { type: "string", default: "32" },
  },
});
const [seed, rounds, clients] = [Number(values.seed), Number(values.rounds), Number(values.clients)];
const onFault = (name: string): void => console.log(`${process.uptime().toFixed(0).padStart(4)} s  ${name}`);
const { calls, snapshots } = await soak({ seed, rounds, clients, pauseMs: 1500, onFault });

const OUTCOMES = ["acknowledged", "refused", "unknown"];
const kinds = [...new Set(calls.map(({ kind }) => kind))].sort();
printTable(
  `Seed ${seed}: ${snapshots.length} replicas of ${snapshots[0]?.head.split(":")[0]} entries`,
  ["call", ...OUTCOMES],
  kinds.map((kind) => [
    kind,
    ...OUTCOMES.map((outcome) => calls.filter((call) => call.kind === kind && call.outcome === outcome).length),
  ]),
);
const violations = check(calls, snapshots);
for (const { kind, detail } of violations) console.error(`${kind}: ${detail}`);
console.log(`\n${violations.length} violations.`);
process.exitCode = violations.length > 0 ? 1 : 0;
