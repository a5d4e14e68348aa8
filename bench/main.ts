import { cpus, totalmem } from "node:os";
import { parseArgs } from "node:util";
import { benchApp } from "./app/suite.ts";
import { benchAttention } from "./attention.ts";
import { benchAutomation } from "./automation.ts";
import { benchBoard } from "./board.ts";
import { benchBridges } from "./bridges.ts";
import { benchCommands } from "./commands.ts";
import { benchActions, benchCli, benchMcp, benchSdk } from "./every/suites.ts";
import { benchFloor } from "./floor.ts";
import type { BenchOptions } from "./harness.ts";
import { benchImport } from "./import.ts";
import { benchInsight } from "./insight.ts";
import { benchKeychain } from "./keychain.ts";
import { benchLanding } from "./landing.ts";
import { benchMilestones } from "./milestones.ts";
import { benchRelay } from "./relay.ts";
import { benchRunner } from "./runner.ts";
import { benchShapes } from "./shapes.ts";
import { benchStartUp } from "./start-up.ts";
import { benchSync } from "./sync.ts";

const SUITES: Record<string, (options: BenchOptions) => Promise<void>> = {
  commands: benchCommands,
  keychain: benchKeychain,
  floor: benchFloor,
  "start-up": benchStartUp,
  shapes: benchShapes,
  attention: benchAttention,
  cli: benchCli,
  sdk: benchSdk,
  mcp: benchMcp,
  actions: benchActions,
  board: benchBoard,
  app: benchApp,
  import: benchImport,
  bridges: benchBridges,
  sync: benchSync,
  relay: benchRelay,
  runner: benchRunner,
  landing: benchLanding,
  automation: benchAutomation,
  insight: benchInsight,
  milestones: benchMilestones,
};

// ROWS=NAME,… keeps some of a suite's rows. In cli, sdk, mcp and actions, a name may also be an operation or a job,
// and RELAYS=embedded or RELAYS=HTTP keeps one relay.
const { values, positionals } = parseArgs({
  options: { sizes: { type: "string", default: "100,10000,100000" }, runs: { type: "string", default: "11" } },
  allowPositionals: true,
});
const options = { sizes: values.sizes.split(",").map(Number), runs: Number(values.runs) };

console.log(
  `Node ${process.version} on ${cpus().length} × ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GiB.`,
);
for (const name of positionals.length > 0 ? positionals : Object.keys(SUITES)) {
  const suite = SUITES[name];
  if (!suite) throw new Error(`There is no suite "${name}". There are: ${Object.keys(SUITES).join(", ")}`);
  await suite(options);
}
