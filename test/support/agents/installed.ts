import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { beforeEach, describe, test } from "vitest";
import { AGENT_TOOLS, MUST_HAVE_ALL, need } from "../needs.ts";

const folder = process.env.OPENMATES_TEST_AGENTS || join(homedir(), ".cache", "openmates-tasks", "agents");

/** Where `.ci/install-agents` puts `codex` and `claude`. A copy on the user's own PATH is never run. */
export const AGENT_BIN = join(folder, "node_modules", ".bin");

export const AGENTS = {
  codex: { name: "Codex", command: "codex" },
  claude_code: { name: "Claude Code", command: "claude" },
};
export type Agent = keyof typeof AGENTS;

let declared = false;

/** Only a test in `describeAgent` finds the agents, so one that forgets to say so fails on every machine. */
export const agentFolders = () => (declared ? [AGENT_BIN] : []);

function declareAgent() {
  need(...AGENT_TOOLS);
  declared = true;
  return () => {
    declared = false;
  };
}

/** A suite that needs a real agent. Without it the suite skips by name, or fails in CI. */
export function describeAgent(agent: Agent | "gemini", title: string, suite: () => void) {
  const { name, command } = agent === "gemini" ? { name: "Gemini CLI", command: "gemini" } : AGENTS[agent];
  const missing = `${name} is not installed: run .ci/install-agents`;
  if (existsSync(join(AGENT_BIN, command))) {
    describe(`${name}: ${title}`, () => {
      beforeEach(declareAgent);
      suite();
    });
  } else if (!MUST_HAVE_ALL) test.skip(`${name}: ${title} (${missing})`, () => {});
  else {
    test(`${name}: ${title}`, () => {
      throw new Error(missing);
    });
  }
}

export function describeEachAgent(title: string, suite: (agent: Agent) => void) {
  for (const agent of Object.keys(AGENTS) as Agent[]) describeAgent(agent, title, () => suite(agent));
}
