import { type Project, type ProjectView, type RemovedDevice, subjectOf } from "@openmates/sdk";

// A removed device writes no more, so its part of the log is read once. The list holds ids and no content.

const keyOf = ({ id, removedAt }: RemovedDevice): string => `removed/${id}.${removedAt}`;

async function scan(view: ProjectView, { id, addedAt, removedAt }: RemovedDevice): Promise<string[]> {
  const subjects = new Set<string>();
  for await (const commits of view.changesSince(addedAt - 1, removedAt))
    for (const [, { device, changes }] of commits)
      if (device === id) for (const change of changes) subjects.add(subjectOf(change));
  return [...subjects];
}

/** The tasks and records that a removed device changed. */
export async function subjectsOf(view: ProjectView, device: RemovedDevice): Promise<string[]> {
  const kept = await view.derived.getClear(keyOf(device));
  return kept === undefined ? scan(view, device) : JSON.parse(kept);
}

export async function keepSubjects(project: Project, devices: RemovedDevice[]): Promise<void> {
  for (const device of devices) {
    const found = await project.readConfirmed(async (view) =>
      (await view.derived.getClear(keyOf(device))) === undefined ? scan(view, device) : undefined,
    );
    if (found) await project.updateDerived((view) => view.derived.setClear([[keyOf(device), JSON.stringify(found)]]));
  }
}
