import { tokensToday } from "@openmates/automation/computer/spending";
import type { RunnerLimits } from "@openmates/automation/types";
import { type Advice, type Session, suggest } from "@openmates/sdk";
import { liveLeases, slotsTaken } from "../system/leases.ts";
import { quietUntil } from "./quiet-hours.ts";

/** How much of its limits the computer has used. */
export interface Usage {
  now: number;
  freeSlots: number;
  tokensToday: number;
}

/** Why a run cannot begin yet. */
export interface Wait extends Advice {
  /** Shown on the run. Keep it the same from one pass to the next, since each change is a commit. */
  reason: string;
  /** When to look again, if time alone will end the wait. */
  until?: number;
  /** It will pass by itself soon, so a run in the foreground waits for it. */
  passing?: boolean;
}

/** Cached, since a long backlog asks once for each task and the answer changes only by the minute. */
let lastAnswer: { question: string; until: number | undefined } | undefined;

function quietHours({ quiet_hours: hours }: RunnerLimits, { now }: Usage): Wait | undefined {
  if (!hours) return undefined;
  const question = JSON.stringify([hours, Math.floor(now / 60)]);
  if (lastAnswer?.question !== question) lastAnswer = { question, until: quietUntil(hours, now) };
  if (lastAnswer.until === undefined) return undefined;
  const zone = hours.time_zone ? ` (${hours.time_zone})` : "";
  return { reason: `Its computer has quiet hours until ${hours.to}${zone}.`, until: lastAnswer.until };
}

function dailyTokens(limits: RunnerLimits, { now, tokensToday: spent }: Usage): Wait | undefined {
  if (spent < limits.tokens_per_day) return undefined;
  const reason = `Its computer has used today's ${limits.tokens_per_day.toLocaleString("en")} tokens.`;
  return { reason, until: new Date(now * 1000).setHours(24, 0, 0, 0) / 1000, ...suggest("See", "runner.limits") };
}

function slots(limits: RunnerLimits, { freeSlots }: Usage): Wait | undefined {
  if (freeSlots <= 0) return { reason: `Its computer is at its limit of ${limits.runs} at once.`, passing: true };
}

/** The limit that keeps this computer from beginning any run now. */
export function limitReached(limits: RunnerLimits, use: Usage): Wait | undefined {
  return quietHours(limits, use) ?? dailyTokens(limits, use) ?? slots(limits, use);
}

export async function currentUsage(session: Session, limits: RunnerLimits): Promise<Usage> {
  const taken = slotsTaken(await liveLeases(session));
  return { now: session.now(), freeSlots: limits.runs - taken, tokensToday: await tokensToday(session) };
}
