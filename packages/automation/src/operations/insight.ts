import { operation, optional } from "@openmates/sdk";
import * as z from "zod/mini";
import type { Insight } from "../results/insight.ts";

export const insightOperations = {
  "runs.insight": operation({
    description: "Show runs, success rate, time and tokens for each agent and skill",
    access: "read",
    args: [],
    input: () => ({
      days: optional(z.int().check(z.gte(1), z.lte(36_500)), "Only runs sent in the last so many days"),
    }),
    run: async ({ days }, { project }): Promise<Insight> =>
      (await import("../insight/insight.ts")).insight(await project(), days),
  }),
};
