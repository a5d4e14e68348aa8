import { type Computer, type Context, fail, type GrantedAi } from "@openmates/sdk";
import { type Driver, loadDriver } from "../drivers/index.ts";

export function computerOf({ session }: Context): Computer {
  return session.services.computer ?? fail("AGENT_UNAVAILABLE", "Agents cannot be started here. Use the CLI.");
}

export function driverOf(context: Context, ai: GrantedAi): Promise<Driver> {
  return loadDriver(ai, { env: computerOf(context).env });
}
