import type { Context, ProjectView } from "@openmates/sdk";

/** What this device last put before its user for one task. An approval that names no hash covers only that. */
export interface Shown {
  /** The hashes of a run's requests. */
  requests?: string[];
  /** The work in a review, and the entry that had submitted it. */
  review?: { commit: string | null; submission: number };
}

const nameFor = (project: string, task: string): string => `runner/shown/${project}/${task}`;

export async function lastShown(view: ProjectView, task: string): Promise<Shown> {
  return (await view.vault.get<Shown>(view.log.transaction, nameFor(view.project, task))) ?? {};
}

export async function noteShown(context: Context, task: string, shown: Shown): Promise<void> {
  // What an agent reads, the user has not.
  if (context.caller) return;
  const { local } = await context.project();
  // A screen that refreshes itself may show what nobody looks at, so it replaces nothing that was asked for.
  const merged = (before: Shown): Shown => (context.refreshing ? { ...shown, ...before } : { ...before, ...shown });
  const before = await local.read((view) => lastShown(view, task));
  if (JSON.stringify(merged(before)) === JSON.stringify(before)) return;
  await local.write(async (view) =>
    view.vault.put(view.log.transaction, nameFor(view.project, task), merged(await lastShown(view, task))),
  );
}
