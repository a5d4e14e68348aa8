import { type Change, type CommentRow, rowKey, type TaskRow } from "@openmates/protocol";
import { fold } from "../model/fold.ts";
import { sortable } from "../store/store.ts";
import { currentComment } from "./comments.ts";
import { PagedList } from "./paged-list.ts";
import { trashedTasks } from "./trash-index.ts";
import type { ProjectView } from "./view.ts";

/** Keys start with the task's number, so that a task's texts lie together and new tasks touch only the last page. */
type Item = [key: string, title: string, labels: string, description: string] | [key: string, comment: string];

/** The part of a task in which a search found its words. */
export type SearchField = "id" | "title" | "labels" | "description" | "comment";

export interface Hit {
  number: number;
  /** The text that holds the most terms. Of equals, the first in the order of `SearchField`. */
  field: SearchField;
  comment: string | undefined;
}

const TASK_FIELDS = ["title", "labels", "description"] as const;
const NUMBER_DIGITS = 8;
/** One step of catching up holds the store's lock for about this many changes. */
const STEP_CHANGES = 5000;
const STEP_COMMITS = 20;

function taskKey(number: number): string {
  return sortable(number, NUMBER_DIGITS);
}

/**
 * Folded texts in sealed pages, the trash's too. Writes leave it behind and searches catch it up, but erasures reach it
 * at once.
 */
export class SearchIndex {
  readonly #replica: ProjectView;
  readonly #list: PagedList<Item>;
  readonly #cursorName: string;

  constructor(replica: ProjectView) {
    this.#replica = replica;
    this.#list = new PagedList(replica.log.transaction, replica.vault, `${replica.indexPrefix}texts`);
    this.#cursorName = `${replica.indexPrefix}texts/seq`;
  }

  /** The number of the last entry that it has taken in. */
  async cursor(): Promise<number> {
    return Number((await this.#replica.log.transaction.get(this.#cursorName)) ?? 0);
  }

  /** Takes in some more of the log, and returns how many entries are left. The task index must be current. */
  async step(): Promise<number> {
    const { log } = this.#replica;
    const head = (await log.head()).seq;
    const from = await this.cursor();
    const changes: Change[] = [];
    let seq = from;
    while (seq < head && changes.length < STEP_CHANGES) {
      const upTo = Math.min(head, seq + STEP_COMMITS);
      for await (const commits of log.commitsAfter(seq, upTo))
        for (const [, commit] of commits) changes.push(...commit.changes);
      seq = upTo;
    }
    if (seq === from) return 0;
    await this.#list.update(await this.#itemsFor(changes));
    await log.transaction.write([[this.#cursorName, String(seq)]]);
    return head - seq;
  }

  /** Removes the texts that `deletions` erased. */
  async purge(deletions: Change[]): Promise<void> {
    if ((await this.cursor()) === 0) return;
    const gone = new Map<string, null>();
    for (const change of deletions) {
      if (!("task" in change)) continue;
      const key = taskKey(((await this.#replica.log.row(rowKey.task(change.task))) as TaskRow).number);
      if ("comment" in change) gone.set(key + change.comment, null);
      else for await (const page of this.#list.scan(key)) for (const [own] of page) gone.set(own, null);
    }
    await this.#list.update(gone);
  }

  /** The tasks that hold every one of `terms` (at most 30), each in any of their texts. */
  async find(terms: string[]): Promise<Hit[]> {
    const everyTerm = 2 ** terms.length - 1;
    const hits: Hit[] = [];
    let current = { number: 0, seen: 0, most: 0, field: "title" as SearchField, key: "" };
    const finish = ({ number, seen, field, key }: typeof current): void => {
      if (seen === everyTerm) hits.push({ number, field, comment: key.slice(NUMBER_DIGITS) || undefined });
    };
    for await (const page of this.#list.scan("", terms)) {
      for (const item of page) {
        for (let column = 1; column < item.length; column++) {
          let seen = 0;
          let count = 0;
          for (let index = 0; index < terms.length; index++) {
            if (!(item[column] as string).includes(terms[index] as string)) continue;
            seen |= 1 << index;
            count++;
          }
          if (count === 0) continue;
          const key = item[0];
          const number = Number(key.slice(0, NUMBER_DIGITS));
          if (number !== current.number) {
            finish(current);
            current = { number, seen: 0, most: 0, field: "title", key };
          }
          current.seen |= seen;
          if (count <= current.most) continue;
          current.most = count;
          current.key = key;
          current.field = item.length === 2 ? "comment" : (TASK_FIELDS[column - 1] as SearchField);
        }
      }
    }
    finish(current);
    return hits;
  }

  /** Reads each text as it now stands, so that nothing deleted since `changes` comes back. */
  async #itemsFor(changes: Change[]): Promise<Map<string, Item | null>> {
    const replica = this.#replica;
    const edited = new Set<string>();
    const comments: [task: string, comment: string][] = [];
    for (const change of changes) {
      if ("text" in change) comments.push([change.task, change.comment]);
      else if ("card" in change || "body" in change) edited.add(change.task);
    }
    const rows = await replica.log.rows(
      comments.flatMap(([task, comment]) => [rowKey.task(task), rowKey.comment(task, comment)]),
    );
    const items = new Map<string, Item | null>();

    const live = await replica.index.tasks(edited);
    for (const { id } of live) edited.delete(id);
    const tasks = [...live, ...(await trashedTasks(replica, [...edited]))];
    const bodies = await replica.currentOfEach(tasks, "body");
    for (const [index, { number, card }] of tasks.entries()) {
      const content = bodies[index]?.content;
      const labels = [...(card.labels ?? []), ...(card.aliases ?? [])].join(" ");
      items.set(taskKey(number), [taskKey(number), fold(card.title), fold(labels), fold(content?.description ?? "")]);
    }
    const events = await replica.log.eventsAt(
      comments.map(([task, comment]) => [task, (rows.get(rowKey.comment(task, comment)) as CommentRow).at]),
    );
    for (const [index, [task, comment]] of comments.entries()) {
      const isEdited = (rows.get(rowKey.comment(task, comment)) as CommentRow).version;
      const event = events[index];
      const content = isEdited
        ? (await currentComment(replica, event)).content
        : event && (await replica.open(event, "comment"));
      const key = taskKey((rows.get(rowKey.task(task)) as TaskRow).number) + comment;
      if (content || isEdited) items.set(key, content ? [key, fold(content.message)] : null);
    }
    return items;
  }
}
