import type { TaskSummary } from "../model/summary.ts";
import type { Project } from "../project/project.ts";
import type { Span } from "../replica/paged-list.ts";
import type { Selection } from "../replica/task-index.ts";
import { labelIn, TERMS, TermIndex } from "../replica/term-index.ts";
import type { ProjectView } from "../replica/view.ts";
import { ignoring } from "../util/ignoring.ts";

/** Saves the index of terms if it lags. Reading must still work with a full disk or a busy store. */
export async function keepTerms(project: Project): Promise<void> {
  if (!(await project.local.read((view) => new TermIndex(view).needsSaving()))) return;
  await project.updateDerived((view) => new TermIndex(view).save()).catch(ignoring("STORAGE_ERROR", "LOCK_TIMEOUT"));
}

/**
 * What spares a selection from reading every task, if each match has a term in each of `required`. Where matches are
 * many, pages are read as usual, because a list with a limit then ends after a few of them.
 */
export async function hintsFrom(view: ProjectView, required: Span[][]): Promise<Pick<Selection, "among" | "needles">> {
  const index = new TermIndex(view);
  if (required.length === 0 || !(await index.isRecent())) return {};
  let numbers: number[] | undefined;
  let needles: string[] | undefined;
  for (const spans of required) {
    const found = await index.find(spans);
    const own = new Set(([] as number[]).concat(...found.values()));
    numbers = numbers?.filter((number) => own.has(number)) ?? [...own];
    if (spans[0]?.[0].startsWith(TERMS.labels[0])) needles = [...found.keys()].map((term) => labelIn(term)[1]);
  }
  const few = numbers as number[];
  if (few.length > 2 * Math.sqrt(await view.index.list.size())) return { needles };
  let tasks: Promise<TaskSummary[]> | undefined;
  return { among: () => (tasks ??= view.index.numbered(few)) };
}
