import {
  type ActiveAi,
  type Assignee,
  assignedAi,
  fail,
  isByAi,
  needsApproval,
  type Status,
} from "@openmates/protocol";
import type { Caller } from "../model/caller.ts";
import type { Card, Note } from "../model/content.ts";
import type { ProjectView } from "../replica/view.ts";
import { roleOf } from "./roster.ts";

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
      fail("FORBIDDEN", "--as-assignee needs a task that is assigned to an AI, and this one is not.");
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
