import type { Project } from "../project/project.ts";
import { SearchIndex } from "../replica/search-index.ts";
import { ignoring } from "../util/ignoring.ts";
import { keepCreators } from "./creators.ts";
import { readWithHits } from "./search.ts";
import { findView } from "./view-record.ts";

export async function keepIndexes(project: Project, name: string | undefined, byCreator: boolean): Promise<void> {
  const { search, createdBy } = await project.readLocal(async (view) => {
    const saved = name === undefined ? undefined : (await findView(view, name))?.filter;
    const lags = saved?.search && (await new SearchIndex(view).cursor()) < (await view.head()).seq;
    return { search: lags ? saved.search : undefined, createdBy: saved?.createdBy };
  });
  // Reading must still work with a full disk or a busy store.
  if (byCreator || createdBy) await keepCreators(project).catch(ignoring("STORAGE_ERROR", "LOCK_TIMEOUT"));
  if (search) await readWithHits(project, search, async () => ({}));
}
