import { count, longText, operation, optional } from "@openmates/sdk";
import * as z from "zod/mini";
import type { MemoryResult } from "../results/memory.ts";
import { shownHash } from "./fields.ts";

const memory = () => import("../memory/document.ts");

export const memoryOperations = {
  "memory.show": operation({
    description: "Show what every agent is told about this project",
    access: "read",
    input: () => ({ version: count("Show this earlier version") }),
    run: async (input, context): Promise<MemoryResult> => (await memory()).showMemory(input, context),
  }),
  "memory.edit": operation({
    description: "Change the project's memory",
    access: "write",
    input: () => ({
      text: optional(longText("memory", { blank: true }), "The whole new text"),
      append: optional(longText("line"), "Lines to add at the end"),
      fromVersion: optional(z.int().check(z.gte(0)), "The version that the text was edited from, to merge later edits"),
      textBase: optional(
        longText("memory", { blank: true }),
        "The text that yours started from. Changes made since are merged in, and a clash is refused",
      ),
    }),
    run: async (input, context): Promise<MemoryResult> => (await memory()).editMemory(input, context),
  }),
  "memory.approve": operation({
    description: "Let the memory, exactly as shown, reach this computer's agents and files",
    args: ["hash"],
    input: () => ({ hash: shownHash() }),
    run: async (input, context): Promise<MemoryResult> => (await memory()).approveMemory(input, context),
  }),
};
