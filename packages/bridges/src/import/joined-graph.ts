import { bucketsOf, type Card, type Intent, mergeCard, type ProjectView, STATUSES, shortId } from "@openmates/sdk";
import { checkGraph } from "./graph.ts";

/** The source has no cycle of its own, but together with links that were made here it may close one. */
export async function checkJoinedGraph(view: ProjectView, intents: Intent[]): Promise<void> {
  const board = new Map((await view.select({ buckets: STATUSES.flatMap(bucketsOf) })).map((it) => [it.id, it]));
  const nodes = new Map<string, Card & { number?: number }>();
  for (const { id, number, card } of board.values()) nodes.set(id, { ...card, number });
  for (const intent of intents) {
    if (intent.type !== "create" && intent.type !== "edit") continue;
    const before = board.get(intent.task);
    const card = intent.type === "create" ? intent.card : mergeCard(before?.card ?? { title: "" }, intent);
    nodes.set(intent.task, { ...card, number: before?.number });
  }
  checkGraph(nodes, ({ number, title }) => (number === undefined ? JSON.stringify(title) : shortId(number)));
}
