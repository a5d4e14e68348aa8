import { BLOCK_CODES } from "@openmates/sdk";

/** How an agent says that its turn is the end of its work, for good or for now. */
export type Handover =
  | { type: "complete" | "split"; message: string }
  | { type: "blocked"; message: string; code: (typeof BLOCK_CODES)[number] };

const COMPLETE = /^[*_#\s]*TASK_COMPLETE(?![A-Za-z0-9])[*_.:!\s]*|(?<=[.!]\s{1,3})[*_]{0,2}TASK_COMPLETE[*_.!\s]*$/;
const BLOCKED = /^[*_#\s]*BLOCKED[*_]*:[*_]*\s*/;

export function blockedBy(message: string, code?: unknown): Handover {
  return { type: "blocked", message, code: BLOCK_CODES.find((known) => known === code) ?? "needs_user_input" };
}

/** Reads the last marker in the agent's own final message. One that it quotes or shows as code does not count. */
export function handoverIn(message: string): Handover | undefined {
  const lines = message.split(/\r?\n/);
  let found: Handover | undefined;
  let fence: string | undefined;
  for (const [index, line] of lines.entries()) {
    const mark = /^\s*(`{3,}|~{3,})/.exec(line)?.[1];
    if (mark && (!fence || mark.startsWith(fence))) fence = fence ? undefined : mark;
    if (fence || mark || /^( {4}|\t|\s*>)/.test(line)) continue;
    if (BLOCKED.test(line)) {
      const question = [line.replace(BLOCKED, ""), ...lines.slice(index + 1)].join("\n").trim();
      found = blockedBy(question || message);
    } else if (COMPLETE.test(line)) {
      found = { type: "complete", message: lines.with(index, line.replace(COMPLETE, "")).join("\n").trim() };
    }
  }
  return found;
}
