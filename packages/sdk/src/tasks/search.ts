import { fail, isClosed } from "@openmates/protocol";
import { searchTerms, snippetOf } from "../model/fold.ts";
import { bucketOf, orderKey, type TaskSummary } from "../model/summary.ts";
import type { TaskListItem } from "../model/task.ts";
import type { Project } from "../project/project.ts";
import { currentComment } from "../replica/comments.ts";
import { type Hit, type SearchField, SearchIndex } from "../replica/search-index.ts";
import { ProjectView } from "../replica/view.ts";
import { Overlay } from "../store/overlay.ts";
import { queued } from "../writes/outbox.ts";
import { type Filter, selectionFor } from "./filter.ts";
import { presentList } from "./present.ts";
import { candidates, nameOf } from "./resolve.ts";

/** A task that holds the words that were searched for. */
export interface SearchMatch extends TaskListItem {
  /** Where they were found. */
  match: {
    /** The part of the task. */
    field: SearchField;
    /** The comment, if it was in one. */
    entry_id: string | null;
    /** The text around the match. */
    snippet: string;
  };
}

/** What a search found. */
export interface SearchResult {
  /** The matches, best first. */
  tasks: SearchMatch[];
  /** False if the limit left some out. */
  complete: boolean;
  /** How many done and cancelled tasks match too, and were left out because only open ones were asked for. */
  closed_matches: number;
}

export interface SearchRequest extends Filter {
  text: string;
  limit?: number;
  full?: boolean;
}

const MOST_TERMS = 30;
export const FIELD_RANK = { id: 0, title: 1, labels: 2, description: 3, comment: 4 };

async function matchedText(view: ProjectView, task: TaskSummary, { field, comment }: Hit): Promise<string> {
  if (field === "id") return nameOf(view, task);
  if (field === "title") return task.card.title;
  if (field === "labels") return [...(task.card.labels ?? []), ...(task.card.aliases ?? [])].join(", ");
  if (!comment) return view.description(task.id);
  return (await currentComment(view, await view.comment(task.id, comment))).content?.message ?? "";
}

/** By the number of their task. */
export type Hits = Map<number, Hit>;

async function findHits(view: ProjectView, terms: string[]): Promise<Hits> {
  // What came in the last instant is indexed in memory only.
  const index = new SearchIndex(new ProjectView(new Overlay(view.log.transaction), view.owner));
  while (await index.step());
  const hits: Hits = new Map((await index.find(terms)).map((hit) => [hit.number, hit]));
  const [term = ""] = terms;
  // A bare number, or a word that happens to start a UUID, is only text. An imported id is found among the labels.
  const named = terms.length === 1 && /^#|\w-/.test(term) ? await view.tasks(await candidates(view, term)) : [];
  for (const { number } of named)
    if (hits.get(number)?.field !== "labels") hits.set(number, { number, field: "id", comment: undefined });
  return hits;
}

export function checkedTerms(text: string): string[] {
  const terms = searchTerms(text);
  if (terms.length === 0) fail("USAGE", "Give some text to search for.");
  if (terms.length > MOST_TERMS) fail("LIMIT_EXCEEDED", `A search can have at most ${MOST_TERMS} words or phrases.`);
  return terms;
}

/** The tasks that hold `text`, however far the search index lags. */
export const hitsFor = (view: ProjectView, text: string): Promise<Hits> => findHits(view, checkedTerms(text));

async function rankHits(view: ProjectView, hits: Hits, request: SearchRequest): Promise<SearchResult> {
  const { text, limit, full: _, ...filter } = request;
  const terms = searchTerms(text);
  const { buckets, where } = await selectionFor(view, filter);
  const matches = (await view.index.numbered([...hits.keys()])).filter((task) => !where || where(task));
  // Whoever gives a task's id wants it first, and also once it is finished.
  const isNamed = ({ number }: TaskSummary): boolean => hits.get(number)?.field === "id";
  const ranked = matches
    .filter((task) => buckets.includes(bucketOf(task)) || (!request.status && isNamed(task)))
    .map((task) => {
      const hit = hits.get(task.number) as Hit;
      return {
        task,
        hit,
        rank: `${Number(isClosed(task.status) && !isNamed(task))}${FIELD_RANK[hit.field]}${orderKey(task)}`,
      };
    })
    .sort((a, b) => (a.rank < b.rank ? -1 : 1));
  const shown = ranked.slice(0, limit);
  const summaries = shown.map(({ task }) => task);
  const tasks = (await presentList(view, summaries, request)) as SearchMatch[];
  for (const [position, { task, hit }] of shown.entries()) {
    const snippet = snippetOf(await matchedText(view, task, hit), terms);
    (tasks[position] as SearchMatch).match = { field: hit.field, entry_id: hit.comment ?? null, snippet };
  }
  return {
    tasks,
    complete: shown.length === ranked.length,
    closed_matches: request.status ? 0 : matches.length - ranked.length,
  };
}

/** Reads the project with the tasks that hold `text`, once the search index has caught up. */
export async function readWithHits<T extends object>(
  project: Project,
  text: string,
  work: (view: ProjectView, hits: Hits) => Promise<T>,
): Promise<T> {
  const terms = checkedTerms(text);
  const searchView = async (view: ProjectView): Promise<T> => work(view, await findHits(view, terms));
  const first = await project.read(async (view) => {
    const behind = (await view.log.head()).seq - (await new SearchIndex(view).cursor());
    return behind > 0 ? behind : searchView(view);
  });
  if (typeof first !== "number") return first;
  for (;;) {
    const left = await project.local.write(async (replica) => {
      await replica.refreshIndex();
      // A forecast may hold pages of this index, so while there is one the index grows there.
      const waits = !(await queued.isEmpty(replica));
      return new SearchIndex(
        waits ? await (await project.session.hooks.offline()).keepForecast(replica) : replica,
      ).step();
    });
    if (left === 0) return project.readLocal(searchView);
    project.session.progress("Indexing for search", Math.max(0, first - left), first);
  }
}

export function search(project: Project, request: SearchRequest): Promise<SearchResult> {
  return readWithHits(project, request.text, (view, hits) => rankHits(view, hits, request));
}
