import { isDeepStrictEqual } from "node:util";
import type { Call, Snapshot } from "./history.ts";

export interface Violation {
  kind: "lost" | "doubled" | "phantom" | "claimed twice" | "diverged" | "stuck" | "misdated" | "unexpected error";
  detail: string;
}

/** Starts the title of each task that was there before the clients began. */
export const SEEDED = "seeded";
/** What an honest client may be told while the network fails and others compete. */
const EXPECTED_ERRORS = ["RELAY_UNREACHABLE", "NOTHING_READY", "ALREADY_CLAIMED", "VERSION_CONFLICT"];
/** What it may be told while a clock is wrong. A token that stayed shut out would never settle. */
const WRONG_CLOCK = /This computer's clock is|This device's access has expired/;
/** Longer than a soak lasts, and less than any of its clocks is off. */
const MOST_AGE_SECONDS = 86_400;

const placed = (kind: string, mark: string, task = ""): string => `${kind} ${mark} ${kind === "create" ? "" : task}`;

function* checkWrites(calls: Call[], { tasks, comments }: Snapshot): Generator<Violation> {
  const counts = new Map<string, number>();
  for (const write of [
    ...tasks.filter(({ title }) => !title.startsWith(SEEDED)).map(({ title }) => placed("create", title)),
    ...tasks.flatMap(({ id, labels }) => labels.map((label) => placed("label", label, id))),
    ...comments.map(({ task, text }) => placed("comment", text, task)),
  ]) {
    counts.set(write, (counts.get(write) ?? 0) + 1);
  }
  for (const { kind, mark, task, outcome } of calls) {
    if (!["create", "comment", "label"].includes(kind)) continue;
    const write = placed(kind, mark, task);
    const count = counts.get(write) ?? 0;
    if (count === 0 && outcome === "acknowledged") yield { kind: "lost", detail: write };
    if (count > 1) yield { kind: "doubled", detail: `${write} is there ${count} times` };
    if (outcome !== "refused") counts.delete(write);
  }
  for (const write of counts.keys()) {
    const refusal = calls.find(({ kind, mark, task }) => placed(kind, mark, task) === write)?.error;
    yield { kind: "phantom", detail: `${write} was ${refusal ? `refused: ${refusal.message}` : "never made"}` };
  }
}

/** No client releases a claim, so each task has at most one winner, who holds it until it is done. */
function* checkClaims(calls: Call[], { tasks }: Snapshot): Generator<Violation> {
  const byId = new Map(tasks.map((task) => [task.id, task]));
  const winners = new Map<string | undefined, string>();
  for (const { kind, client, task, outcome } of calls) {
    if (outcome !== "acknowledged") continue;
    const found = byId.get(task ?? "");
    if (kind === "done" && found?.status !== "done") yield { kind: "lost", detail: `${client} finished ${task}` };
    if (kind !== "claim") continue;
    const rival = winners.get(task);
    if (rival) yield { kind: "claimed twice", detail: `${task} went to ${rival} and to ${client}` };
    else if (found?.holder !== client) yield { kind: "lost", detail: `${client} won ${task}, but does not hold it` };
    winners.set(task, client);
  }
}

/** A claim or a finish is not named by a mark, so what a client holds is counted against the calls that it made. */
function* checkHoldings(calls: Call[], { tasks }: Snapshot): Generator<Violation> {
  const made = calls.filter(({ outcome }) => outcome !== "refused");
  for (const holder of new Set(tasks.flatMap((task) => task.holder ?? []))) {
    const held = tasks.filter((task) => task.holder === holder).length;
    const claims = made.filter(({ kind, client }) => kind === "claim" && client === holder).length;
    if (held > claims) yield { kind: "doubled", detail: `${holder} holds ${held} tasks after ${claims} claims` };
  }
  const finished = new Set(made.filter(({ kind }) => kind === "done").map(({ task }) => task));
  for (const { id, status } of tasks) {
    if (status === "done" && !finished.has(id)) yield { kind: "phantom", detail: `nobody finished ${id}` };
  }
}

function* checkTimes(_calls: Call[], { tasks, comments }: Snapshot): Generator<Violation> {
  for (const item of [...tasks, ...comments]) {
    if (Math.abs(Date.now() / 1000 - item.time) > MOST_AGE_SECONDS)
      yield { kind: "misdated", detail: JSON.stringify(item) };
  }
}

/** Every way in which the clients' histories and their final replicas break a promise. */
export function check(calls: Call[], snapshots: Snapshot[]): Violation[] {
  const [reference] = snapshots;
  if (!reference) throw new Error("There is no replica to check");
  const violations = [checkWrites, checkClaims, checkHoldings, checkTimes].flatMap((part) => [
    ...part(calls, reference),
  ]);
  for (const { client, unsent, ...shown } of snapshots) {
    if (unsent > 0) violations.push({ kind: "stuck", detail: `${client} has ${unsent} unsent writes` });
    for (const part of ["head", "tasks", "comments"] as const) {
      if (isDeepStrictEqual(shown[part], reference[part])) continue;
      violations.push({ kind: "diverged", detail: `${client} and ${reference.client} differ in their ${part}` });
    }
  }
  for (const { client, kind, error } of calls) {
    if (!error || EXPECTED_ERRORS.includes(error.code) || WRONG_CLOCK.test(error.message)) continue;
    violations.push({ kind: "unexpected error", detail: `${client}'s ${kind}: ${error.code}: ${error.message}` });
  }
  return violations;
}
