import { deriveKey, type Intent, type ProjectView, projectHash, taskFactsSchema, toHex, toUuid } from "@openmates/sdk";
import { keyMaker, type SourceTask } from "../source/record.ts";
import { importRecord } from "./import-record.ts";
import { digest, memoOf } from "./memo.ts";
import type { Source } from "./read.ts";

// Two unrelated files may both have a task 1, so a task's id is a keyed hash of its key and its *collection*: the
// tracker or list that it came from. Files do not name theirs, so it is recognised by what earlier imports wrote.

const DAY = 86_400;
/** How many tasks with alike keys are compared to decide. */
const MOST_COMPARED = 200;

/** A task's id here, and its record in the source. */
type Pair = [string, SourceTask];

export interface Identities {
  /** A source key → its task's id here. */
  ids: Map<string, string>;
  commentId(task: string, name: string): string;
  /** Records a collection that is new. It must land before any of its tasks. */
  intents: Intent[];
}

/** Whether a task from an earlier import looks like this record. Undefined if it was deleted. */
async function resembles(view: ProjectView, id: string, task: SourceTask): Promise<boolean | undefined> {
  const { content } = await view.current(id, "body");
  const memo = memoOf(content);
  if (!memo) return undefined;
  const created = taskFactsSchema().safeParse(content?.imported).data?.created_at;
  if (created && task.createdAt) {
    // A time with no zone moves by up to a day with the zone that it is read in.
    if (Math.abs(created - task.createdAt) > DAY) return false;
    if (created === task.createdAt && created % 900 !== 0) return true;
  }
  return (
    memo.base.title === digest(task.title) || (!!task.description && memo.base.description === digest(task.description))
  );
}

async function isSameCollection(view: ProjectView, shared: Pair[]): Promise<boolean> {
  let lead = 0;
  const stride = Math.ceil(shared.length / MOST_COMPARED);
  for (let at = 0; at < shared.length; at += stride) {
    const alike = await resembles(view, ...(shared[at] as Pair));
    if (alike !== undefined) lead += alike ? 1 : -1;
  }
  return lead >= 0;
}

/** @param name - The user's own name for the collection, which replaces all recognition. */
export async function identify(view: ProjectView, source: Source, name: string | undefined): Promise<Identities> {
  const { format, tasks, warnings } = source;
  const key = await projectHash(view, "import");
  const taskId = (collection: string, known: string) => toUuid(deriveKey(key, "task", collection, known));
  const ids = new Map(tasks.flatMap((task) => (task.uuid ? [[task.key, task.uuid] as const] : [])));
  const foreign = tasks.filter((task) => !task.uuid);
  const contents =
    name ??
    JSON.stringify(foreign.map((task) => [task.key, task.title, task.createdAt, task.description.slice(0, 80)]));
  const fresh = toHex(deriveKey(key, "collection", format, name === undefined ? "contents" : "name", contents));
  const known = (await importRecord.readAll(view)).filter(({ value }) => value.format === format);
  const isKnown = known.some(({ id }) => id === fresh);

  /** The tasks that a collection has. A table that had no ids when it was imported has them under their titles. */
  async function sharedWith(collection: string): Promise<{ shared: Pair[]; onlyByTitle: boolean }> {
    const onBoard = async (candidates: Pair[]) => {
      const taken = await view.knownTasks(candidates.map(([id]) => id));
      return candidates.filter(([id]) => taken.has(id));
    };
    const byKey = await onBoard(foreign.map((task) => [taskId(collection, task.key), task]));
    const found = new Set(byKey.map(([, task]) => task));
    const [keys, keyFor] = [new Set(foreign.map((task) => task.key)), keyMaker()];
    const rest = format === "csv" ? foreign.filter((task) => task.id && !found.has(task)) : [];
    const byTitle = rest.flatMap((task): Pair[] => {
      const title = keyFor(task.title);
      return keys.has(title) ? [] : [[taskId(collection, title), task]];
    });
    return {
      shared: [...byKey, ...(await onBoard(byTitle))],
      onlyByTitle: byKey.every(([, task]) => task.key !== task.id),
    };
  }

  if (name !== undefined && isKnown) for (const [id, task] of (await sharedWith(fresh)).shared) ids.set(task.key, id);
  let home = name === undefined && !isKnown ? undefined : fresh;
  for (const { id: collection, value } of home ? [] : known) {
    const { shared, onlyByTitle } = await sharedWith(collection);
    // Where keys are titles, a few shared ones such as "Buy milk" say nothing.
    if (shared.length === 0 || (onlyByTitle && shared.length * 2 <= Math.min(foreign.length, value.tasks))) continue;
    if (await isSameCollection(view, shared)) {
      home ??= collection;
      for (const [id, task] of shared) if (!ids.has(task.key)) ids.set(task.key, id);
    } else warnings.add("An earlier import has other tasks with the same ids. These were kept apart from them");
  }
  for (const task of foreign) if (!ids.has(task.key)) ids.set(task.key, taskId(home ?? fresh, task.key));

  const isNew = foreign.length > 0 && !isKnown && (home ?? fresh) === fresh;
  return {
    ids,
    commentId: (task, comment) => toUuid(deriveKey(key, "comment", task, comment)),
    intents: isNew ? [importRecord.put(fresh, { format, tasks: foreign.length })] : [],
  };
}
