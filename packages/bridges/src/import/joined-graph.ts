import {
  bucketsOf,
  type Card,
  type Intent,
  isClosed,
  mergeCard,
  type ProjectView,
  STATUSES,
  shortId,
} from "@openmates/sdk";
import { checkDepth, cycleLinks, type Node, parentLoops, type TaskLink } from "./graph.ts";

/** The source has no cycle of its own, but may close one with links that were made here. Those stay, and its own go. */
export async function closingLinks(view: ProjectView, intents: Intent[]): Promise<TaskLink[]> {
  const board = new Map((await view.select({ buckets: STATUSES.flatMap(bucketsOf) })).map((it) => [it.id, it]));
  const nodes = new Map<string, Card & Node & { number?: number }>();
  for (const { id, number, card, status } of board.values())
    nodes.set(id, { ...card, number, closed: isClosed(status) });
  for (const intent of intents) {
    if (intent.type !== "create" && intent.type !== "edit") continue;
    const before = board.get(intent.task);
    const card = intent.type === "create" ? intent.card : mergeCard(before?.card ?? { title: "" }, intent);
    const closed = isClosed(intent.status ?? before?.status ?? "todo");
    nodes.set(intent.task, { ...card, number: before?.number, closed });
  }
  function isOnBoard({ task, kind, to }: TaskLink): boolean {
    const card = board.get(task)?.card;
    return kind === "parent" ? card?.parent === to : !!card?.dependsOn?.includes(to);
  }
  const loops = parentLoops(nodes, isOnBoard);
  const links = loops.length > 0 ? loops : cycleLinks(nodes, isOnBoard);
  if (links.length === 0)
    checkDepth(nodes, ({ number, title }) => (number === undefined ? JSON.stringify(title) : shortId(number)));
  return links;
}
