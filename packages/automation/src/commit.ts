import { type Intent, type Project, type ProjectView, rowKey } from "@openmates/sdk";

/** Writes what `plan` gives. It needs the relay's answer, since what the runner decides must not wait in an outbox. */
export function commitNow(
  project: Project,
  plan: (view: ProjectView, newId: () => string) => Promise<Intent[]>,
): Promise<void> {
  return project.write({ queue: false, plan, result: async () => {} });
}

/** Erases the records of these kinds that have this id. */
export async function erasures(view: ProjectView, kinds: string[], id: string): Promise<Intent[]> {
  const intents: Intent[] = [];
  for (const kind of kinds) {
    if ((await view.log.row(rowKey.record(kind, id)))?.deleted === false)
      intents.push({ type: "record", kind, id, value: null });
  }
  return intents;
}
