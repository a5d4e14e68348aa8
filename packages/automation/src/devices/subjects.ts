import { type Project, type ProjectView, type RemovedDevice, subjectOf } from "@openmates/sdk";

// A removed device writes no more, so its part of the log is read once. The list holds ids and no content.

const keyOf = (view: ProjectView, { id, removedAt }: RemovedDevice): string =>
  `${view.indexPrefix}removed/${id}.${removedAt}`;

async function scan(view: ProjectView, { id, addedAt, removedAt }: RemovedDevice): Promise<string[]> {
  const subjects = new Set<string>();
  for await (const commits of view.changesSince(addedAt - 1, removedAt))
    for (const [, { device, changes }] of commits)
      if (device === id) for (const change of changes) subjects.add(subjectOf(change));
  return [...subjects];
}

/** The tasks and records that a removed device changed. */
export async function subjectsOf(view: ProjectView, device: RemovedDevice): Promise<string[]> {
  const kept = await view.log.transaction.get(keyOf(view, device));
  return kept === undefined ? scan(view, device) : JSON.parse(kept as string);
}

export async function keepSubjects({ local }: Project, devices: RemovedDevice[]): Promise<void> {
  for (const device of devices) {
    const found = await local.read(async (view) =>
      (await view.log.transaction.get(keyOf(view, device))) === undefined ? scan(view, device) : undefined,
    );
    if (found) await local.write((view) => view.log.transaction.write([[keyOf(view, device), JSON.stringify(found)]]));
  }
}
