import type { Intent, Project, ProjectView } from "@openmates/sdk";

/** Writes what `plan` gives. It needs the relay's answer, since what the runner decides must not wait in an outbox. */
export function commitNow(
  project: Project,
  plan: (view: ProjectView, newId: () => string) => Promise<Intent[]>,
): Promise<void> {
  return project.write({ queue: false, plan, result: async () => {} });
}
