import { operation } from "@openmates/sdk";
import type { DoctorReport } from "./check.ts";

export const doctor = operation({
  description: "Check keys, relays and agents, and say how to mend each fault",
  access: "read",
  run: async (_, { session }): Promise<DoctorReport> => (await import("./index.ts")).examine(session),
});
