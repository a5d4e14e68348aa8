import {
  type Author,
  hashFields,
  ownAccounts,
  type ProjectView,
  type TaskSummary,
  untrustedBrowsers,
} from "@openmates/sdk";
import type { Trust } from "../computer/settings.ts";
import { allRunsOf, isRunsComputer, type StoredRun, verdictOn } from "../records/run.ts";
import { trustCheck } from "../trust/authors.ts";
import { isPromptText, type Piece, piecesOf, scopeOf, sourcesOf } from "./pieces.ts";
import { relatedTo } from "./related.ts";
import { requestPieces } from "./request.ts";
import { trustingSplits } from "./splits.ts";

/** A computer marks these with a run: its agent's writes, its runner's, and the tasks of schedules that it trusts. */
const RUN_ORIGINS: Author["origin"][] = ["agent", "runner", "schedule"];

/** What may reach a run's agent on this computer. */
export interface Consent {
  /** Of the run's task and its subtasks. */
  allowed: Piece[];
  /** Each of these waits for the owner. */
  pending: Piece[];
  /** What the owner denied. The agent goes on without it. */
  denied: Piece[];
}

/** Whether `author` is the agent of this run, or its runner. */
export function wroteInRun(author: Author, run: StoredRun): boolean {
  const { account, device, thread } = author;
  return isRunsComputer(run, account, device) && thread !== null && [run.id, ...run.threads].includes(thread);
}

/** Every text that a run of `task` could be given, the request for it first. With no run yet, auto-claim asks. */
export async function piecesOfRun(view: ProjectView, task: TaskSummary, run: StoredRun | undefined): Promise<Piece[]> {
  const pieces = await requestPieces(view, task, run);
  const scope = await scopeOf(view, task);
  for (const member of scope) pieces.push(...(await piecesOf(view, member)));
  // Other tasks hold up no run, except by text that its thread was given and that has lost its consent since.
  const heard = new Set(run?.heard);
  for (const related of heard.size > 0 ? await relatedTo(view, task) : []) {
    if (scope.some(({ id }) => id === related.task.id)) continue;
    pieces.push(...(await piecesOf(view, related.task)).filter((piece) => heard.has(heardMark(piece))));
  }
  return pieces;
}

export async function judgeConsent(
  view: ProjectView,
  task: TaskSummary,
  pieces: Piece[],
  trust: Trust = {},
): Promise<Consent> {
  const trusts = await trustCheck(view, trust);
  const runs: StoredRun[] = [];
  const sources = new Set<string>();
  for (const one of new Map([task, ...pieces.map((piece) => piece.task)].map((each) => [each.id, each])).values())
    for (const { id } of await sourcesOf(view, one)) sources.add(id);
  for (const id of sources) runs.push(...(await allRunsOf(view, id)));

  // A run on another computer holds the verdicts of browsers that only that one trusts.
  const [own, browsers] = [await ownAccounts(view), await untrustedBrowsers(view)];
  const verdicts = new Map<string, string>();
  for (const order of runs.flatMap(({ orders }) => orders).sort((a, b) => a.seq - b.seq)) {
    const isHeeded = own.includes(order.account) && (order.type === "deny" || !browsers.has(order.device));
    if (isHeeded && "hashes" in order) for (const hash of order.hashes) verdicts.set(hash, order.type);
  }
  // Those count as the computer's own.
  const isTrusted = (author: Author): boolean =>
    trusts(author) ||
    (RUN_ORIGINS.includes(author.origin) &&
      trusts({ ...author, origin: null }) &&
      runs.some((run) => wroteInRun(author, run)));

  const authors = pieces.flatMap((piece) => piece.authors);
  const counts = await trustingSplits(view, authors, isTrusted, (hash) => verdicts.get(hash) === "approve");

  const consent: Consent = { allowed: [], pending: [], denied: [] };
  for (const piece of pieces) {
    const verdict = verdicts.get(piece.hash);
    const allowed = verdict === "approve" || (piece.authors.length > 0 && piece.authors.every(counts));
    // No run can do without its own task's fields, so after a denial the next run asks about them again.
    const dispensable = piece.kind === "comment" || piece.task.id !== task.id;
    consent[allowed ? "allowed" : verdict === "deny" && dispensable ? "denied" : "pending"].push(piece);
  }
  return consent;
}

export async function consentFor(
  view: ProjectView,
  task: TaskSummary,
  run: StoredRun | undefined,
  trust?: Trust,
): Promise<Consent> {
  return judgeConsent(view, task, await piecesOfRun(view, task, run), trust);
}

/** The request for approval that a run should now show. If nothing has changed, it is the same object as before. */
export function approvalFor(pending: Piece[], run: StoredRun): StoredRun["approval"] {
  if (pending.length === 0) return null;
  const before = run.approval;
  const pieces = pending.map(({ hash }) => hash);
  const hash = hashFields("run approval", ...pieces);
  return before?.hash === hash ? before : { hash, pieces, revised: !!before && !verdictOn(run, before.hash) };
}

export const heardMark = ({ hash }: Pick<Piece, "hash">): string => hash.slice(0, 16);

/** Whether a piece can answer a thread's question. An edit of a comment that the thread knew already cannot. */
export function isAnswer({ kind, replaces = [] }: Piece, heard: Set<string>): boolean {
  return kind === "comment" && !replaces.some((hash) => heard.has(heardMark({ hash })));
}

/** Whether a thread was given text that is no longer allowed, for example because its author's device was removed. */
export function isMisled({ pending, denied }: Consent, heard: Set<string>): boolean {
  return [...pending, ...denied].some((piece) => piece.kind === "request" || heard.has(heardMark(piece)));
}

/** The task's own text that a run's thread may be given and has not been. Text that the thread wrote itself is left out. */
export function unheardBy(run: StoredRun, { allowed }: Consent, heard: Set<string>): Piece[] {
  const isOwn = ({ authors }: Piece): boolean => heard.size > 0 && authors.every((author) => wroteInRun(author, run));
  return allowed.filter(
    (piece) => piece.task.id === run.task && isPromptText(piece) && !heard.has(heardMark(piece)) && !isOwn(piece),
  );
}
