import {
  type ActiveAi,
  AI_NAMES,
  type Assignee,
  aiType,
  assignedAi,
  type Change,
  fail,
  isByAi,
  needsApproval,
  type Status,
} from "@openmates/protocol";
import type { Caller } from "../model/caller.ts";
import type { Card, Note } from "../model/content.ts";
import type { ProjectView } from "../replica/view.ts";
import { memberName, roleOf } from "./roster.ts";

/** Who made a change. */
export interface Actor {
  /** A person, the built-in assistant, or another AI. */
  actor_type: "user" | "openmates" | "external_ai";
  /** The AI, if it was one. */
  actor_identity: ActiveAi | null;
  /** The name of the person or the AI. */
  actor_display_name: string;
  /** The account that signed the change. For an AI, it is the one that the AI acted for. */
  account_id: string;
  /** That account's name. */
  account_name: string;
}

/** @param names - Remembers members' names from one call to the next. */
export async function presentActor(
  view: ProjectView,
  { account, change }: { account: string; change: Change },
  names = new Map<string, string>(),
): Promise<Actor> {
  const ai = ("actor" in change && change.actor) || null;
  const name = names.get(account) ?? (await memberName(view, account));
  names.set(account, name);
  return {
    actor_type: ai ? aiType(ai) : "user",
    actor_identity: ai,
    actor_display_name: ai ? AI_NAMES[ai] : name,
    account_id: account,
    account_name: name,
  };
}

/** Who a write is attributed to besides the account that signs it: nobody, or an AI and its thread. */
export interface Attribution {
  actor?: ActiveAi;
  note?: Note;
}

interface Subject {
  assignee: Assignee;
  card: Card;
}

function byAi(actor: ActiveAi, thread: string | undefined): Attribution {
  return { actor, note: { thread, origin: "agent" } };
}

/** @param finishing - The write finishes or judges the work, which the thread that did it cannot do as a person. */
export function attribute(
  { assignee, card }: Subject,
  caller: Caller | undefined,
  { asAssignee = false, finishing = false },
): Attribution {
  if (caller?.certain) return byAi(caller.ai, caller.thread);
  if (asAssignee) {
    const ai =
      assignedAi(assignee) ??
      fail("FORBIDDEN", "asAssignee needs a task that is assigned to an AI, and this one is not.", {
        field: "asAssignee",
      });
    const linked = card.link?.provider === ai && !card.link.imported ? card.link.id : undefined;
    return byAi(ai, (caller?.ai === ai && caller.thread) || linked);
  }
  const didTheWork = caller?.thread !== undefined && [card.link?.id, card.claimThread].includes(caller.thread);
  if (finishing && didTheWork) return byAi(caller.ai, caller.thread);
  // What is written from an agent's shell stands under the person's name, but may not be their words.
  return caller ? { note: { origin: "agent" } } : {};
}

/** An AI's `done` is a request for review, unless an owner has turned review off. */
export async function statusFor(
  view: ProjectView,
  from: Status | null,
  wanted: Status,
  { actor }: Attribution,
): Promise<Status> {
  if (wanted !== "done") return wanted;
  const waits = needsApproval(from, wanted, await view.state()) && isByAi(actor, await roleOf(view));
  return waits ? "awaiting_approval" : wanted;
}
