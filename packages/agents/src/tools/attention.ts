// The inbox and the feed as agents get them. They name tasks and kinds. The words are in the tools that mark their authors.
import {
  displayId,
  type Feed,
  type Inbox,
  inboxFields,
  memberNameFor,
  operation,
  presentTask,
  type Reader,
  readInbox,
} from "@openmates/sdk";
import { instant, presentRow } from "./present.ts";
import type { Result } from "./results.ts";

const MOST_ITEMS = 20;
const EVENTS_EACH = 5;

export const taskInbox = operation({
  description: "List what waits for your user: reviews, questions, mentions and comments. It marks nothing as read",
  access: "read",
  input: inboxFields,
  run: ({ project }, context): Promise<Inbox> => readInbox({ project, limit: MOST_ITEMS }, context, []),
});

async function rowOf(reader: Reader, id: string | null): Promise<object> {
  const task = id && (await reader.view.task(id));
  return task ? presentRow(reader, await presentTask(reader.view, task)) : {};
}

export const inboxRows: Result = {
  async make(call) {
    const { items, total } = await call.run<Inbox>();
    return call.present(async (reader) => {
      const rows = [];
      for (const { kind, task_id, since, unread } of items)
        rows.push({ kind, since: instant(since), unread, ...(await rowOf(reader, task_id)) });
      return { total, items: rows };
    });
  },
};

export const feedRows: Result = {
  async make(call) {
    const { items, complete } = await call.run<Feed>({ limit: MOST_ITEMS });
    return call.present(async (reader) => {
      const tasks = [];
      for (const item of items) {
        const events = [];
        for (const { type, actor_identity, account_id, created_at } of item.events.slice(-EVENTS_EACH))
          events.push({
            type,
            by: actor_identity ?? (await memberNameFor(reader, account_id)),
            at: instant(created_at),
          });
        tasks.push({ id: displayId(item) ?? undefined, ...(await rowOf(reader, item.task_id)), events });
      }
      return { tasks, more: !complete || undefined };
    });
  },
};
