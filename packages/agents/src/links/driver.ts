import type { Context, GrantedAi } from "@openmates/sdk";
import { computerOf } from "../computer.ts";
import type { Driver } from "../drivers/driver.ts";
import { loadDriver } from "../registry/load.ts";

export function driverOf(context: Context, ai: GrantedAi): Promise<Driver> {
  return loadDriver(ai, { env: computerOf(context.session).env });
}
