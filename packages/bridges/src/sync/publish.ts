import { type Context, fail, resolveTasks, retryWith } from "@openmates/sdk";
import { requireBridge, sourceOf } from "./settings.ts";
import { readSynced, syncRecord } from "./state.ts";

/** Tasks that get cards at the next sync. */
export interface PublishedTasks {
  /** The bridge's name. */
  bridge: string;
  /** The tasks' UUIDs. */
  published: string[];
}

/** Marks tasks to be sent by the next round. Comments from before stay private. */
export async function publishTasks(
  { id, to }: { id: string | string[]; to?: string },
  context: Context,
): Promise<PublishedTasks> {
  const settings = await requireBridge(context.session, to);
  const project = await context.project();
  if (project.id !== settings.project) {
    const advice = retryWith("To name it", { project: null });
    fail("INVALID_STATE", `The bridge ${settings.name} belongs to another project than ${project.name}.`, advice);
  }
  const source = sourceOf(settings);
  const published = await project.write({
    queue: false,
    async plan(view) {
      const intents = [];
      const commentsUpTo = (await view.head()).seq;
      for (const task of await resolveTasks(view, id)) {
        const state = (await readSynced(view, task.id))?.state;
        const name = task.card.aliases?.[0] ?? task.id;
        if (state && state.source !== source) fail("ALREADY_EXISTS", `${name} has a card on another bridge.`);
        if (state?.gone)
          fail(
            "INVALID_STATE",
            `The card of ${name} was archived, deleted or moved. Restore it, or publish a new task.`,
          );
        if (!state) intents.push(syncRecord.put(task.id, { source, fields: {}, move: 0, commentsUpTo }));
      }
      return intents;
    },
    result: async (view) => (await resolveTasks(view, id)).map((task) => task.id),
  });
  return { bridge: settings.name, published };
}
