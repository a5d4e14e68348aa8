import { type Context, fail, resolveTasks } from "@openmates/sdk";
import { linkIntent, readLinked } from "./link.ts";
import { requireBridge, sourceOf } from "./settings.ts";

/** Marks tasks to be sent by the next round. Comments from before stay private. */
export async function publishTasks({ id, to }: { id: string | string[]; to?: string }, context: Context) {
  const settings = await requireBridge(context.session, to);
  const project = await context.project();
  if (project.id !== settings.project)
    fail(
      "INVALID_STATE",
      `The bridge ${settings.name} belongs to another project than ${project.name}. Name it with --project.`,
    );
  const source = sourceOf(settings);
  const published = await project.write({
    queue: false,
    async plan(view) {
      const intents = [];
      const commentsUpTo = (await view.head()).seq;
      for (const task of await resolveTasks(view, id)) {
        const link = (await readLinked(view, task.id))?.link;
        if (link && link.source !== source)
          fail("ALREADY_EXISTS", `${task.card.aliases?.[0] ?? task.id} has a card on another bridge.`);
        if (link?.gone) {
          const name = task.card.aliases?.[0] ?? task.id;
          fail(
            "INVALID_STATE",
            `The card of ${name} was archived, deleted or moved. Restore it, or publish a new task.`,
          );
        }
        if (!link) intents.push(linkIntent(task.id, { source, fields: {}, move: 0, commentsUpTo }));
      }
      return intents;
    },
    result: async (view) => (await resolveTasks(view, id)).map((task) => task.id),
  });
  return { bridge: settings.name, published };
}
