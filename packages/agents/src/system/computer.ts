import { type Computer, fail, type Session } from "@openmates/sdk";

export function computerOf({ services }: Session): Computer {
  return services.computer ?? fail("AGENT_UNAVAILABLE", "Agents cannot be started here. Use the CLI.");
}
