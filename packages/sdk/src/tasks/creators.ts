import type { Project } from "../project/project.ts";
import type { ProjectView } from "../replica/view.ts";

/** Who created each task. It catches up when a filter needs it, so that no write pays for it. */
interface Creators {
  /** The last entry that was read. */
  seq: number;
  accounts: string[];
  /** For each task in the order of their numbers, a place in `accounts`. */
  tasks: number[];
}

const NAME = "creators";
/** Reading this many entries again costs less than saving. */
const MOST_UNSAVED = 200;

export async function readCreators(view: ProjectView): Promise<Creators> {
  const creators = (await view.derived.get<Creators>(NAME)) ?? { seq: 0, accounts: [], tasks: [] };
  const { accounts, tasks } = creators;
  if (tasks.length < (await view.state()).tasks) {
    for await (const commits of view.changesSince(creators.seq)) {
      for (const [, { account, changes }] of commits) {
        if (!accounts.includes(account)) accounts.push(account);
        const place = accounts.indexOf(account);
        for (const { type } of changes) if (type === "task.create") tasks.push(place);
      }
    }
  }
  return { accounts, tasks, seq: (await view.head()).seq };
}

export async function keepCreators(project: Project): Promise<void> {
  const lags = await project.readConfirmed(async (view) => {
    const saved = await view.derived.get<Creators>(NAME);
    const unsaved = (await view.state()).tasks - (saved?.tasks.length ?? 0);
    return unsaved > 0 && Math.max(unsaved, (await view.head()).seq - (saved?.seq ?? 0)) > MOST_UNSAVED;
  });
  if (lags) await project.updateDerived(async (view) => view.derived.set(NAME, await readCreators(view)));
}
