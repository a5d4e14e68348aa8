import {
  type Assignee,
  assignedAi,
  FURTHER_AIS,
  hashFields,
  LIMITS,
  nameOf,
  type Replica,
  type TaskSummary,
} from "@openmates/sdk";
import { type Author, authorOf, fieldAuthors, type TextField } from "@openmates/sdk/tasks/authors";
import { taskOf } from "../runs/store.ts";

/** One text that could reach an agent. Consent is given to its hash. */
export interface Piece {
  hash: string;
  kind: TextField | "comment" | "request";
  task: TaskSummary;
  text: string;
  authors: Author[];
  /** Steering that does not wait for the current step to end. */
  interrupts?: boolean;
}

/** The other kinds reach an agent only if it asks for them through its tools. */
export const isPromptText = ({ kind }: Piece): boolean =>
  ["title", "description", "criteria", "comment"].includes(kind);

function piece(task: TaskSummary, kind: Piece["kind"], place: string, text: string, authors: Author[]): Piece {
  return { hash: hashFields("run consent", task.id, kind, place, text), kind, task, text, authors };
}

async function fieldTexts(view: Replica, { id, card }: TaskSummary): Promise<Record<TextField, string | undefined>> {
  return {
    title: card.title,
    description: (await view.current(id, "body")).content?.description,
    criteria: card.criteria?.map(({ text }, index) => `${index + 1}. ${text}`).join("\n"),
    labels: card.labels?.join(", "),
    blocked: card.blocked && `${card.blocked.code}: ${card.blocked.text ?? ""}`,
    link: card.link && JSON.stringify(card.link),
    pullRequestUrl: card.pullRequestUrl,
  };
}

/** A task's fields, then its comments from the oldest on. */
export async function piecesOf(view: Replica, task: TaskSummary): Promise<Piece[]> {
  const authors = await fieldAuthors(view, task);
  const pieces: Piece[] = [];
  for (const [field, text] of Object.entries(await fieldTexts(view, task)) as [TextField, string | undefined][]) {
    if (text) pieces.push(piece(task, field, "", text, authors[field] ?? []));
  }
  for await (const event of view.log.comments(task.id)) {
    const comment = await view.open(event, "comment");
    if (!comment) continue;
    const files = (await view.open(event, "files"))?.files.map(({ name }) => `\n[attached: ${name}]`) ?? [];
    const own = piece(task, "comment", event.change.comment, comment.message + files.join(""), [
      await authorOf(view, event, comment),
    ]);
    pieces.push({ ...own, interrupts: comment.steer === "now" });
  }
  return pieces;
}

/** The task and all under it, which is what its agent's tools can read. */
export async function scopeOf(view: Replica, root: TaskSummary): Promise<TaskSummary[]> {
  const scope = new Map([[root.id, root]]);
  for (const task of scope.values()) {
    if (!task.derived.subtasks) continue;
    const children = await view.index.tasks((await view.index.node(task.id)).children.keys());
    for (const child of children) scope.set(child.id, child);
  }
  return [...scope.values()];
}

/** The task, then each above it. */
export async function lineOf(view: Replica, task: TaskSummary): Promise<TaskSummary[]> {
  const line = [task];
  for (let parent = task.derived.parent; parent && line.length <= LIMITS.subtaskDepth; ) {
    const above = await taskOf(view, parent);
    if (above) line.push(above);
    parent = above?.derived.parent;
  }
  return line;
}

/** The assignee, if it is an agent whose commands can reach the network. */
export function networkedAgent(assignee: Assignee): string | undefined {
  return FURTHER_AIS.find((ai) => ai === assignedAi(assignee));
}

/** Whoever chose the task's present assignee. */
export async function assignerOf(view: Replica, task: TaskSummary): Promise<Author[]> {
  for await (const event of view.log.events(task.id, { reverse: true })) {
    if ("assignee" in event.change && event.change.assignee)
      return [await authorOf(view, event, await view.open(event, "note"))];
  }
  return [];
}

/** Whoever last turned auto-claim on, and whoever last moved the task to where a runner finds it. */
export async function startersOf(view: Replica, task: TaskSummary): Promise<Author[]> {
  const starters: Author[] = [];
  let wasOn = false;
  for await (const event of view.log.events(task.id)) {
    const card = await view.open(event, "card");
    const turnsOn = card?.autoClaim && !wasOn;
    if (card) wasOn = !!card.autoClaim;
    if (!turnsOn && !event.lifecycle) continue;
    const author = await authorOf(view, event, await view.open(event, "note"));
    if (event.lifecycle) starters[0] = author;
    if (turnsOn) starters[1] = author;
  }
  return wasOn ? starters : starters.slice(0, 1);
}

export function requestPiece(view: Replica, task: TaskSummary, about: object, authors: Author[], place: string): Piece {
  const details = Object.entries(about).flatMap(([name, value]) => (value ? `${name} ${value}` : []));
  return piece(task, "request", place, [`Run ${nameOf(view, task)}`, ...details].join(", "), authors);
}
