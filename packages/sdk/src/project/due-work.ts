import type { ProjectView } from "../replica/view.ts";
import type { Project } from "./project.ts";

/** Where a replica keeps the mark that was last acknowledged. */
export const accessMarkName = ({ log }: ProjectView): string => `${log.prefix}hooks`;

/** Runs `Extensions.accessChange` if it is due. With no record of its kind, that costs one look-up. */
export async function followAccess(project: Project): Promise<void> {
  const { accessChange } = project.session.services;
  if (project.isEmbedded || !accessChange) return;
  const isDue = async (view: ProjectView): Promise<boolean> =>
    (await view.recordIds(accessChange.kind, { limit: 1, deleted: true })).length > 0 &&
    (await view.log.transaction.get(accessMarkName(view))) !== (await view.accessMark());
  if (await project.local.read(isDue)) await accessChange.handle(project);
}

export async function runDueWork(project: Project): Promise<void> {
  await followAccess(project);
  const { session, local } = project;
  const { timer } = session.services;
  if (timer && (await local.read((view) => view.timerIsDue(session.now())))) await timer.ring(project);
}
