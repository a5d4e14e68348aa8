import type { Intent } from "../model/intents.ts";
import type { Session } from "../project/session.ts";
import type { ProjectView } from "../replica/view.ts";

/** Deletes tasks with the records that belong to them. */
export async function deletionIntents(session: Session, view: ProjectView, tasks: { id: string }[]): Promise<Intent[]> {
  const owned = ((await session.services.recordTypes?.()) ?? []).filter((type) => type.goesWithTask);
  const intents: Intent[] = [];
  for (const { id: task } of tasks) {
    intents.push({ type: "delete", task });
    for (const { kind } of owned)
      for (const [id] of await view.recordIds(kind, { prefix: task }))
        intents.push({ type: "record", kind, id, value: null });
  }
  return intents;
}
