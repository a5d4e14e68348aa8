import { AI_NAMES, type FurtherAi } from "@openmates/sdk";
import { withOwnSecrets } from "../../system/environment.ts";
import type { DriverOptions, RunDriver } from "../driver.ts";
import { Program } from "../program.ts";
import type { AcpAgent } from "./agents.ts";
import { AcpSession } from "./session.ts";

/** These agents load extensions and MCP servers before they answer. */
const START_MS = 60_000;

export function acpDriver(identity: FurtherAi, agent: AcpAgent, options: DriverOptions): RunDriver {
  const ownEnv = withOwnSecrets(options.env, agent.isOwnSecret);
  return {
    async run(runOptions) {
      const env = { ...ownEnv, ...(await agent.login?.(ownEnv)) };
      const program = new Program({ ...agent, name: AI_NAMES[identity] }, { ...options, env });
      const session = new AcpSession(program, agent, runOptions);
      try {
        await program.inTime(session.start(), START_MS);
        return session;
      } catch (error) {
        await session.close();
        throw session.explain(error);
      }
    },
  };
}
