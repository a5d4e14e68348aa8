import * as z from "zod/mini";
import type { StepEvent } from "../driver.ts";
import { outputTail } from "../turns.ts";

export const Item = z.object({
  type: z.string(),
  id: z.string(),
  status: z.optional(z.unknown()),
  text: z.nullish(z.string()),
  command: z.nullish(z.string()),
  aggregatedOutput: z.nullish(z.string()),
  changes: z.nullish(z.array(z.object({ path: z.string() }))),
  server: z.nullish(z.string()),
  tool: z.nullish(z.string()),
});
export type Item = z.infer<typeof Item>;

export const TurnError = z.object({ message: z.string(), codexErrorInfo: z.optional(z.unknown()) });

const TooManyRequests = z.record(z.string(), z.object({ httpStatusCode: z.literal(429) }));

export function isRateLimit({ codexErrorInfo: info }: z.infer<typeof TurnError>): boolean {
  return info === "usageLimitExceeded" || info === "rateLimitExceeded" || TooManyRequests.safeParse(info).success;
}

const SHELL_CALL = /^\/(?:usr\/)?bin\/(?:ba|z|da)?sh -l?c (.*)$/s;
const QUOTED_PART = /'([^']*)'|"((?:[^"\\]|\\.)*)"|([\w@%+=:,./-]+)/gsy;

/** Codex reports `/bin/bash -c 'npm test'` for `npm test`. Anything but a system shell and one word stays whole. */
export function scriptOf(command: string): string {
  const word = SHELL_CALL.exec(command)?.[1] ?? "";
  const parts = [...word.matchAll(QUOTED_PART)];
  if (!word || parts.map(([part]) => part).join("") !== word) return command;
  return parts.map(([, single, double, bare]) => single ?? bare ?? double?.replace(/\\(["\\$`])/g, "$1")).join("");
}

function describe({ type, command, changes, server, tool }: Item): Pick<StepEvent, "kind" | "title"> | null {
  if (type === "commandExecution") return { kind: "command", title: scriptOf(command ?? "") };
  if (type === "fileChange") return { kind: "edit", title: (changes ?? []).map(({ path }) => path).join(", ") };
  if (type === "mcpToolCall") return { kind: "tool", title: `${server}.${tool}` };
  return type === "webSearch" ? { kind: "tool", title: "web search" } : null;
}

export function stepOf(item: Item, finished: boolean): StepEvent | null {
  const about = describe(item);
  if (!about) return null;
  if (!finished) return { type: "step", id: item.id, ...about, state: "started" };
  const state = item.status === "failed" || item.status === "declined" ? "failed" : "completed";
  return { type: "step", id: item.id, ...about, state, output: outputTail(item.aggregatedOutput ?? "") };
}
