import { operation } from "@openmates/sdk";

export const doctor = operation({
  description: "Check keys, relays and agents, and say how to mend each fault",
  access: "read",
  args: [],
  input: () => ({}),
  run: async (_, { session }) => (await import("./index.ts")).examine(session),
});
