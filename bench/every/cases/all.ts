import type { Case } from "../case.ts";
import { accountCases } from "./account.ts";
import { agentCases } from "./agents.ts";
import { automationCases } from "./automation.ts";
import { bridgeCases } from "./bridges.ts";
import { milestoneCases } from "./milestones.ts";
import { runCases } from "./runs.ts";
import { readingCases, writingCases } from "./tasks.ts";
import { viewCases } from "./views.ts";

/** A case for each operation, in the order in which they are run. */
export const CASES = {
  ...readingCases,
  ...writingCases,
  ...milestoneCases,
  ...viewCases,
  ...agentCases,
  ...runCases,
  ...automationCases,
  ...bridgeCases,
  ...accountCases,
} as Record<string, Case>;

/** The operations that have none, and why. */
export const UNTIMED: Record<string, string> = {
  "tasks.work":
    "hands the terminal to an agent until a person leaves it; its own steps are `brief`, `claim` and `connect`",
  "tasks.preview": "waits for the user's own server, and lasts until the review ends",
  "tasks.resume": "hands the terminal to an agent until a person leaves it; its own step is `connection`",
};
