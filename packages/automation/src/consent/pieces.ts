import {
  type AttachedFile,
  type Author,
  authorOf,
  type ChangeOf,
  commentVersions,
  deviceCheck,
  fieldEdits,
  filesOf,
  hashFields,
  INSTRUCTIONS,
  LIMITS,
  type LogEvent,
  milestoneText,
  PROMPT_FIELDS,
  type ProjectView,
  type TaskSummary,
  TEXT_FIELDS,
  type TextField,
} from "@openmates/sdk";
import { allRunsOf } from "../records/run.ts";
import { signer } from "../trust/authors.ts";

/** One text that could reach an agent. Consent is given to its hash. */
export interface Piece {
  hash: string;
  /** A `removal` stands for text that is gone. It is shown to the owner, and never to an agent. */
  kind: TextField | "milestone" | "comment" | "request" | "removal";
  task: TaskSummary;
  text: string;
  authors: Author[];
  /** What is attached to a comment. */
  files?: AttachedFile[];
  /** Steering that does not wait for the current step to end. */
  interrupts?: boolean;
  /** The hashes of a comment's earlier versions. */
  replaces?: string[];
}

/** The other kinds reach an agent only if it asks for them through its tools. */
export const isPromptText = ({ kind }: Piece): boolean =>
  kind === "comment" || PROMPT_FIELDS.includes(kind as TextField);

/** What must have consent before a model plans from a task's text. */
export const shapesPrompt = (piece: Piece): boolean => isPromptText(piece) || piece.kind === "removal";

export function piece(task: TaskSummary, kind: Piece["kind"], place: string, text: string, authors: Author[]): Piece {
  return { hash: hashFields("run consent", task.id, kind, place, text), kind, task, text, authors };
}

async function fieldPieces(view: ProjectView, task: TaskSummary): Promise<Piece[]> {
  const fields = new Map<TextField, Piece | undefined>(TEXT_FIELDS.map((field) => [field, undefined]));
  const times = new Map<string, number>();
  for await (const { field, words, authors } of fieldEdits(view, task)) {
    const kind = words === undefined ? "removal" : field;
    const text = words ?? `The ${field} field was cleared. It said:\n${fields.get(field)?.text}`;
    // Going back to an approved text takes away what was added since, so its approval must not count again.
    const first = piece(task, kind, "", text, authors);
    const earlier = times.get(first.hash) ?? 0;
    times.set(first.hash, earlier + 1);
    const counts = words !== undefined || INSTRUCTIONS.includes(field);
    fields.set(field, counts ? (earlier ? piece(task, kind, `again ${earlier}`, text, authors) : first) : undefined);
  }
  return [...fields.values()].flatMap((found) => found ?? []);
}

/** Whether this account approved anything of a task's, or above it, between two entries. */
async function approvedBetween(view: ProjectView, task: TaskSummary, from: number, to: number): Promise<boolean> {
  for (const { id } of await lineOf(view, task)) {
    const orders = (await allRunsOf(view, id)).flatMap((run) => run.orders.filter(({ seq }) => seq > from && seq < to));
    if (orders.some(({ type, account }) => type === "approve" && account === view.account)) return true;
  }
  return false;
}

/** Deleting a comment needs consent. Deleting one's own does not, unless the owner approved a run while it stood. */
async function deletionPieces(
  view: ProjectView,
  task: TaskSummary,
  event: LogEvent<ChangeOf<"comment.add">>,
): Promise<Piece[]> {
  const seq = await view.deletionOf(event);
  if (!seq || !event.deleted) return [];
  const { account } = event.deleted;
  const device = await view.signerOf(seq);
  const isOwn =
    device === (await view.signerOf(event.at[0])) ||
    (account === event.account && (await deviceCheck(view))({ account, device }));
  if (isOwn && !(await approvedBetween(view, task, event.at[0], seq))) return [];
  const whose =
    event.account === view.account ? "of yours" : event.account === account ? "of their own" : "of another member's";
  const text = `A comment ${whose} was deleted.`;
  return [{ ...piece(task, "removal", event.change.comment, "", [signer(account, device)]), text }];
}

const EDITED = "\n[edited: this replaces its earlier text]";

/** Each version needs consent of its own, also one that goes back to approved words. Earlier authors stay. */
async function commentPieces(
  view: ProjectView,
  task: TaskSummary,
  event: LogEvent<ChangeOf<"comment.add">>,
): Promise<Piece[]> {
  const files = await filesOf(view, event);
  const names = files.map(({ attachment }) => `\n[attached: ${attachment.name}]`).join("");
  const authors = new Map<string, Author>();
  const replaces: string[] = [];
  let last: Piece | undefined;
  for await (const version of commentVersions(view, event)) {
    if (last) replaces.push(last.hash);
    const content = await view.open(version, "comment");
    const author = await authorOf(view, version, content);
    authors.set(JSON.stringify(author), author);
    const edit = "base" in version.change ? [`edit ${version.change.base}`] : [];
    // The agent is given the files, so an approval is also of their content.
    const place = [event.change.comment, ...edit, ...files.map(({ blob }) => blob.hash)].join(" ");
    if (content) {
      const text = content.message + (version === event ? "" : EDITED) + names;
      const interrupts = version === event && content.steer === "now";
      last = { ...piece(task, "comment", place, text, [...authors.values()]), files, interrupts, replaces };
    } else if (last)
      last = piece(task, "removal", place, "A comment was replaced by text that cannot be read.", [author]);
  }
  return last ? [last] : [];
}

/** A task's fields and its milestone's name, then its comments from the oldest on. */
export async function piecesOf(view: ProjectView, task: TaskSummary): Promise<Piece[]> {
  const pieces = await fieldPieces(view, task);
  const milestone = await milestoneText(view, task.card.milestone);
  if (milestone) pieces.push(piece(task, "milestone", "", milestone.name, milestone.authors));
  for await (const event of view.comments(task.id)) {
    pieces.push(...(await (event.deleted ? deletionPieces : commentPieces)(view, task, event)));
  }
  return pieces;
}

/** The task and all under it, which is what its agent's tools can read. */
export async function scopeOf(view: ProjectView, root: TaskSummary): Promise<TaskSummary[]> {
  const scope = new Map([[root.id, root]]);
  for (const task of scope.values()) {
    if (task.derived.subtasks) for (const child of await view.subtasks(task.id)) scope.set(child.id, child);
  }
  return [...scope.values()];
}

/** The task, its parent, and so on up. */
export async function lineOf(view: ProjectView, task: TaskSummary): Promise<TaskSummary[]> {
  const line = [task];
  for (let parent = task.derived.parent; parent && line.length <= LIMITS.subtaskDepth; ) {
    const above = await view.task(parent);
    if (above) line.push(above);
    parent = above?.derived.parent;
  }
  return line;
}

/** The tasks whose runs may have made this one: its line, and those in which any of that was discovered. */
export async function sourcesOf(view: ProjectView, task: TaskSummary): Promise<TaskSummary[]> {
  const line = await lineOf(view, task);
  return [...line, ...(await view.tasks(line.flatMap(({ card }) => card.discoveredFrom ?? [])))];
}
