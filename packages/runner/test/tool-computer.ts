import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { runnerComputer } from "../../../test/support/runner.ts";

const TOOL = fileURLToPath(new URL("../../../test/support/agents/task-tool.cjs", import.meta.url));

/** A `runnerComputer` whose agent is a quick custom command. `starts` lists each time that it was started. */
export async function toolComputer(options = {}) {
  const computer = await runnerComputer(options);
  const writable = join(computer.root, "tool");
  mkdirSync(writable);
  const journal = join(writable, "journal");
  const command = [process.execPath, TOOL, journal, "{mcp_config}", "effort={effort}"];
  await computer.client.agents.configure("command", { command, writable });
  await computer.client.runner.configure({ agent: "command" });
  return Object.assign(computer, {
    starts: () => (existsSync(journal) ? readFileSync(journal, "utf8").trim().split("\n") : []),
    release: () => writeFileSync(`${journal}.release`, ""),
  });
}
