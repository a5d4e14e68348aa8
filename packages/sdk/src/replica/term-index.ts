// The numbers of the tasks with each label, assignee, milestone and hour of their last edit. It is saved when a filter
// needs it, so that no write pays for it, and readers lay the few changes since then over it.
import { assignedAccount, assignedAi, isClosed } from "@openmates/protocol";
import { type TaskSummary, unpack } from "../model/summary.ts";
import { labelKey } from "../model/words.ts";
import { sortable } from "../store/store.ts";
import { PagedList, type Span, startingWith } from "./paged-list.ts";
import type { ProjectView } from "./view.ts";

type Posting = [term: string, numbers: number[]];

/** With fewer tasks, to read them all is as quick. */
const LEAST_TASKS = 500;
/** Reading this many entries again costs less than saving. */
const MOST_UNSAVED = 30;
const CURSOR = "terms/seq";
const HOUR = 3600;

const hourTerm = (time: number): string => `u${sortable(Math.max(0, Math.floor(time / HOUR)))}`;

/** The stretches of terms under which tasks are found. */
export const TERMS = {
  labels: startingWith("l["),
  label: (label: string) => startingWith(`l[${JSON.stringify(labelKey(label))},`),
  assignee: (accountOrAi: string) => startingWith(`a${accountOrAi} `),
  milestone: (id: string) => startingWith(`m${id}`),
  /** It includes the earlier part of that hour. */
  updatedSince: (time: number): Span => [hourTerm(time), "u~"],
};

/** What one of the terms of labels stands for. */
export const labelIn = (term: string): [key: string, spelling: string, isClosed: boolean] => JSON.parse(term.slice(1));

function termsOf({ card, assignee, status, updatedAt }: TaskSummary): string[] {
  const terms = [hourTerm(updatedAt)];
  const holder = assignedAccount(assignee) ?? assignedAi(assignee);
  if (holder) terms.push(`a${holder} `);
  if (card.milestone) terms.push(`m${card.milestone}`);
  const keys = card.labels?.map(labelKey) ?? [];
  for (const [index, key] of keys.entries())
    if (keys.indexOf(key) === index) terms.push(`l${JSON.stringify([key, card.labels?.[index], isClosed(status)])}`);
  return terms;
}

export class TermIndex {
  readonly #view: ProjectView;
  readonly #list: PagedList<Posting>;

  constructor(view: ProjectView) {
    this.#view = view;
    this.#list = new PagedList(view.log.transaction, view.vault, `${view.indexPrefix}terms`);
  }

  /** Whether it is saved, and so lately that `find` is quick. */
  async isRecent(): Promise<boolean> {
    const seq = await this.#cursor();
    if (seq === 0 || (await this.#view.head()).seq - seq > MOST_UNSAVED) return false;
    return (await this.#view.log.largeEntries(seq)).length === 0;
  }

  async needsSaving(): Promise<boolean> {
    return !(await this.isRecent()) && (await this.#view.index.list.size()) >= LEAST_TASKS;
  }

  /** The tasks under each term in `spans`, which must not overlap, as they now stand. The task index must be current. */
  async find(spans: Span[]): Promise<Map<string, number[]>> {
    const { index } = this.#view;
    const postings = new Map<string, number[]>();
    function add(task: TaskSummary): void {
      for (const term of termsOf(task)) {
        if (!spans.some(([from, to]) => term >= from && term <= to)) continue;
        if (!postings.get(term)?.push(task.number)) postings.set(term, [task.number]);
      }
    }
    const changed = await this.#changed();
    if (!changed) {
      for await (const page of index.list.scan()) for (const item of page) add(unpack(item));
      return postings;
    }
    const stale = new Set([...(await this.#view.knownTasks(changed)).values()].map(({ number }) => number));
    for await (const page of this.#list.scanSpans(spans)) {
      for (const [term, numbers] of page) {
        const kept = numbers.filter((number) => !stale.has(number));
        if (kept.length > 0) postings.set(term, kept);
      }
    }
    for (const task of await index.tasks(changed)) add(task);
    return postings;
  }

  async save(): Promise<void> {
    const items = new Map<string, Posting | null>();
    for await (const page of this.#list.scan()) for (const [term] of page) items.set(term, null);
    for (const posting of await this.find([startingWith("")])) items.set(posting[0], posting);
    await this.#list.update(items);
    await this.#view.derived.setClear([[CURSOR, String((await this.#view.head()).seq)]]);
  }

  async #cursor(): Promise<number> {
    return Number((await this.#view.derived.getClear(CURSOR)) ?? 0);
  }

  /** The ids of the tasks that have changed since it was saved, unless to read all tasks is cheaper. */
  async #changed(): Promise<string[] | undefined> {
    const [view, seq] = [this.#view, await this.#cursor()];
    if (seq === 0 || (await view.index.pagesAreCheaper((await view.head()).seq - seq))) return undefined;
    const ids = new Set<string>();
    for await (const commits of view.changesSince(seq)) {
      for (const [, { changes }] of commits)
        for (const change of changes) if ("task" in change && change.type.startsWith("task.")) ids.add(change.task);
      if (await view.index.pagesAreCheaper(ids.size)) return undefined;
    }
    return [...ids];
  }
}
