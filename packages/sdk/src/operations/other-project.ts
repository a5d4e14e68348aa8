// An id such as API-7 can name a task of another project. Any owner can choose any key, so that never steers a write.

import { fail, retryWith } from "@openmates/protocol";
import { accessTo, type Catalog, type ProjectEntry } from "../project/catalog.ts";
import type { Session } from "../project/session.ts";
import { readTaskKeys } from "../replica/task-keys.ts";

/** The projects that have `key` now or, if none has, those that had it. */
async function holdersOf(session: Session, catalog: Catalog, among: ProjectEntry[], key: string) {
  const [current, former]: [ProjectEntry[], ProjectEntry[]] = [[], []];
  for (const entry of among) {
    const place = (await accessTo(session, catalog, entry).read(readTaskKeys)).indexOf(key);
    if (place >= 0) (place === 0 ? current : former).push(entry);
  }
  return current.length > 0 ? current : former;
}

/**
 * The other project that a call's ids mean, if they mean one. The key of the project in use always means that project.
 * @param ids - Each has the form KEY-NUMBER.
 */
export async function projectMeant(session: Session, ids: string[], reads: boolean): Promise<string | undefined> {
  const catalog = await session.catalog();
  const here = session.selectProject(catalog);
  const others = catalog.projects.filter((entry) => entry !== here);
  const [ownKey] = here ? await accessTo(session, catalog, here).read(readTaskKeys) : [];
  const byKey = new Map(ids.map((id) => [id.slice(0, id.indexOf("-")).toUpperCase(), id]));
  for (const [key, id] of byKey) {
    const holders = key === ownKey ? [] : await holdersOf(session, catalog, others, key);
    if (holders.length === 0) continue;
    // This syncs, since the key may have been given to this project a moment ago.
    const claim = await (here && (await session.openProject(catalog, here)))?.read(async (view) => {
      if (view.taskKeys[0] === key) return "own";
      return view.taskKeys.includes(key) || (await view.aliased(id.toLowerCase())).length > 0;
    });
    if (claim === "own") continue;
    const [first, ...more] = (here && claim ? [here, ...holders] : holders) as [ProjectEntry, ...ProjectEntry[]];
    if (more.length > 0) {
      const names = [first, ...more].map(({ name }) => name).join(", ");
      const advice = retryWith("To choose one", { project: null });
      fail("AMBIGUOUS_ID", `"${id}" could mean a task in several projects: ${names}.`, advice);
    }
    if (reads && byKey.size === 1) return first.id;
    const message = `${key} is the key of the project ${first.name}. Only reading finds a project by its key.`;
    fail("TASK_NOT_FOUND", message, retryWith("To do this there", { project: first.name }));
  }
}
