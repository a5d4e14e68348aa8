import { type Project, type ProjectView, type RemovedDevice, subjectOf, UUID_PATTERN } from "@openmates/sdk";
import { scopeOf } from "../consent/pieces.ts";

/**
 * What a removed device changed, as of `head`. It writes no more, so its part of the log is read once. This is derived,
 * and holds ids and no content.
 */
export interface Footprint {
  head: { seq: number; hash: string };
  /** The tasks and records that it changed. */
  subjects: string[];
  /** Those of its tasks that may be held. The others were found free, and have not changed since. */
  suspects: string[];
}

const UUID_LENGTH = 36;

const keyOf = ({ id, removedAt }: RemovedDevice): string => `footprint/${id}.${removedAt}`;

/** A run's records have ids that start with their task's. */
function tasksAmong(subjects: Iterable<string>): string[] {
  const named = [...subjects].map((subject) => subject.slice(subject.indexOf(":") + 1).slice(0, UUID_LENGTH));
  return [...new Set(named)].filter((id) => UUID_PATTERN.test(id));
}

async function changedSubjects(view: ProjectView, after: number, by?: RemovedDevice): Promise<Set<string>> {
  const subjects = new Set<string>();
  for await (const commits of view.changesSince(after, by?.removedAt))
    for (const [, { device, changes }] of commits)
      if (!by || device === by.id) for (const change of changes) subjects.add(subjectOf(change));
  return subjects;
}

/** The saved footprint, whose `suspects` then include its tasks that have changed since. */
export async function footprintOf(view: ProjectView, device: RemovedDevice): Promise<Footprint> {
  const [head, saved] = [await view.head(), await savedFootprint(view, device)];
  if (!saved) {
    const subjects = [...(await changedSubjects(view, device.addedAt - 1, device))];
    return { head, subjects, suspects: tasksAmong(subjects) };
  }
  const suspects = new Set(saved.suspects);
  // An approval on a task's run covers its subtasks too.
  for (const task of await view.tasks(tasksAmong(await changedSubjects(view, saved.head.seq))))
    for (const { id } of await scopeOf(view, task)) suspects.add(id);
  return { ...saved, head, suspects: tasksAmong(saved.subjects).filter((id) => suspects.has(id)) };
}

export async function savedFootprint(view: ProjectView, device: RemovedDevice): Promise<Footprint | undefined> {
  return JSON.parse((await view.derived.getClear(keyOf(device))) ?? "null") ?? undefined;
}

/** One that was worked out over queued writes is not saved, since they may never land. */
export function saveFootprint(project: Project, device: RemovedDevice, footprint: Footprint): Promise<void> {
  return project.updateDerived(async (view) => {
    if (await view.contains(footprint.head)) await view.derived.setClear([[keyOf(device), JSON.stringify(footprint)]]);
  });
}
