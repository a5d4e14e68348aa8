import { tokensToday } from "@openmates/automation/computer/spending";
import type { RunnerLimits } from "@openmates/automation/types";
import type { Session } from "@openmates/sdk";
import type { Load, Wait } from "../scheduler/admission.ts";
import { liveLeases } from "../system/leases.ts";
import { quietUntil } from "./quiet-hours.ts";

type Use = Pick<Load, "now" | "freeSlots" | "tokensToday">;

/** A long backlog asks for each task, and the answer changes only by the minute. */
let lastAnswer: { question: string; until: number | undefined } | undefined;

function quietHours({ quiet_hours: hours }: RunnerLimits, { now }: Use): Wait | undefined {
  if (!hours) return undefined;
  const question = JSON.stringify([hours, Math.floor(now / 60)]);
  if (lastAnswer?.question !== question) lastAnswer = { question, until: quietUntil(hours, now) };
  if (lastAnswer.until === undefined) return undefined;
  const zone = hours.time_zone ? ` (${hours.time_zone})` : "";
  return { reason: `Its computer has quiet hours until ${hours.to}${zone}.`, until: lastAnswer.until };
}

function dailyTokens(limits: RunnerLimits, { now, tokensToday: spent }: Use): Wait | undefined {
  if (spent < limits.tokens_per_day) return undefined;
  const reason = `Its computer has used today's ${limits.tokens_per_day.toLocaleString("en")} tokens. See: openmates runner limits`;
  return { reason, until: new Date(now * 1000).setHours(24, 0, 0, 0) / 1000 };
}

function slots(limits: RunnerLimits, { freeSlots }: Use): Wait | undefined {
  if (freeSlots <= 0) return { reason: `Its computer is at its limit of ${limits.runs} at once.`, passing: true };
}

/** The limit that keeps this computer from beginning any run now. */
export function limitReached(limits: RunnerLimits, use: Use): Wait | undefined {
  return quietHours(limits, use) ?? dailyTokens(limits, use) ?? slots(limits, use);
}

export async function currentUse(session: Session, limits: RunnerLimits): Promise<Use> {
  const taken = [...(await liveLeases(session)).values()].filter(({ slot }) => slot).length;
  return { now: session.now(), freeSlots: limits.runs - taken, tokensToday: await tokensToday(session) };
}
