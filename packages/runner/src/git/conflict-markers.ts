import type { Repository } from "./repository.ts";

const MARKERS = [/^<{7,}( |\r?$)/, /^={7,}\r?$/, /^>{7,}( |\r?$)/];
/** See "Raw output format" in git-diff-tree(1). A renamed file has two paths. */
const CHANGE = /:\d+ \d+ (\w+) (\w+) (?:R\d+\0[^\0]*|\w)\0([^\0]*)\0/g;

export interface MarkedFile {
  path: string;
  blob: string;
}

/** Complete ones only, since a row of `=` alone underlines a heading. */
async function setsIn(repository: Repository, blob: string): Promise<number> {
  const lines = (await repository.ask(["cat-file", "blob", blob]))?.split("\n") ?? [];
  let found = 0;
  for (const line of lines) if (MARKERS[found % MARKERS.length]?.test(line)) found++;
  return Math.floor(found / MARKERS.length);
}

/** The files that have more sets of conflict markers at `to` than at `from`. */
export async function addedMarkers(repository: Repository, from: string, to: string): Promise<MarkedFile[]> {
  const changes = await repository.git(["diff-tree", "-r", "-z", "-M", "--text", "-G^(<{7}|={7}|>{7})", from, to]);
  const marked: MarkedFile[] = [];
  for (const [, before = "", blob = "", path = ""] of changes.matchAll(CHANGE)) {
    if ((await setsIn(repository, blob)) > (await setsIn(repository, before))) marked.push({ path, blob });
  }
  return marked;
}
