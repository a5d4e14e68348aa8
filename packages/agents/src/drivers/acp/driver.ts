import { AI_NAMES, type FurtherAi } from "@openmates/sdk";
import { withOwnSecrets } from "../../system/environment.ts";
import type { DriverOptions, RunDriver } from "../driver.ts";
import { Program } from "../program.ts";
import type { AcpAgent } from "./agents.ts";
import { startSession } from "./session.ts";

export function acpDriver(identity: FurtherAi, agent: AcpAgent, options: DriverOptions): RunDriver {
  const env = withOwnSecrets(options.env, agent.isOwnSecret);
  const program = new Program({ ...agent, name: AI_NAMES[identity] }, { ...options, env });
  return { identity, run: (runOptions) => startSession(program, agent, runOptions) };
}
