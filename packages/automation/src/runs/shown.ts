import type { Context, Project, ProjectView } from "@openmates/sdk";

/** What this device last showed its user for one task. An approval that names no hash covers only that. */
export interface Shown {
  /** The hashes of a run's requests. */
  requests?: string[];
  /** The work in a review, and the entry that had submitted it. */
  review?: { commit: string | null; submission: number };
}

const nameFor = (project: string, task: string): string => `runner/shown/${project}/${task}`;

export async function lastShown(view: ProjectView, task: string): Promise<Shown> {
  return (await view.deviceData.get<Shown>(nameFor(view.project, task))) ?? {};
}

export async function noteShown(context: Context, project: Project, task: string, shown: Shown): Promise<void> {
  // What an agent reads, the user has not.
  if (context.caller) return;

  // A screen that refreshes itself may show what nobody looks at, so it replaces nothing that was asked for.
  const merged = (before: Shown): Shown => (context.refreshing ? { ...shown, ...before } : { ...before, ...shown });
  const before = await project.readConfirmed((view) => lastShown(view, task));
  if (JSON.stringify(merged(before)) === JSON.stringify(before)) return;
  const name = nameFor(project.id, task);
  await context.session.updateDevice(async (data) => data.set(name, merged((await data.get(name)) ?? {})));
}
