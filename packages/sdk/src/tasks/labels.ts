import { randomBytes, toHex } from "@openmates/crypto";
import { expectManyChecks, fail, LIMITS, STATUSES, suggest } from "@openmates/protocol";
import type { Intent } from "../model/intents.ts";
import { bucketsOf, type TaskSummary } from "../model/summary.ts";
import { labelKey } from "../model/words.ts";
import type { Context } from "../project/context.ts";
import type { Project } from "../project/project.ts";
import { labelIn, TERMS, TermIndex } from "../replica/term-index.ts";
import type { ProjectView } from "../replica/view.ts";
import { editIntents } from "./change-tasks.ts";
import { partFields } from "./series.ts";
import { keepTerms } from "./terms.ts";
import { relabelViews } from "./view-labels.ts";

/** A label that is in use. */
export interface LabelUse {
  /** Its most common spelling. Those that differ only in case are one label. */
  label: string;
  /** How many open tasks have it. */
  open: number;
  /** How many tasks have it, done and cancelled ones too. */
  total: number;
}

/** A project's labels. */
export interface LabelList {
  /** In alphabetical order. */
  labels: LabelUse[];
}

/** What renaming or deleting a label did. */
export interface LabelChange {
  /** The label, as it was given. */
  label: string;
  /** Its new name. Null if it was deleted. */
  to: string | null;
  /** How many tasks changed. */
  tasks: number;
  /** Whether some of that waits in the outbox. */
  pending: boolean;
}

const buckets = STATUSES.flatMap(bucketsOf);
/** A commit keeps half of its room for the views that change with it. */
const TASKS_PER_COMMIT = LIMITS.changesPerCommit / 2;
const CHARACTERS_PER_COMMIT = LIMITS.requestBytes / 16;

export async function listLabels(project: Project): Promise<LabelList> {
  await keepTerms(project);
  const spellings = new Map<string, LabelUse>();
  for (const [term, { length }] of await project.read((view) => new TermIndex(view).find([TERMS.labels]))) {
    const [, label, isClosed] = labelIn(term);
    const { open = 0, total = 0 } = spellings.get(label) ?? {};
    spellings.set(label, { label, open: open + (isClosed ? 0 : length), total: total + length });
  }
  const labels = new Map<string, LabelUse>();
  for (const use of [...spellings.values()].sort((a, b) => b.total - a.total || (a.label < b.label ? -1 : 1))) {
    const { label, open, total } = labels.get(labelKey(use.label)) ?? { label: use.label, open: 0, total: 0 };
    labels.set(labelKey(label), { label, open: open + use.open, total: total + use.total });
  }
  return { labels: [...labels].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, use]) => use) };
}

/** The new name takes the old one's place, unless the task has it already. */
function relabelled(labels: string[], from: string, to: string | null): string[] {
  const isOld = (label: string): boolean => labelKey(label) === labelKey(from);
  const others = labels.filter((label) => !isOld(label));
  const place = labels.findIndex(isOld);
  if (place < 0 || to === null || others.some((label) => labelKey(label) === labelKey(to))) return others;
  return others.toSpliced(place, 0, to);
}

/** The ids of the tasks that have the label, in as many parts as it takes commits. */
async function partsWith(view: ProjectView, label: string): Promise<string[][]> {
  const key = labelKey(label);
  const where = ({ card }: TaskSummary): boolean => !!card.labels?.some((own) => labelKey(own) === key);
  const parts: string[][] = [];
  let room = 0;
  for await (const batch of view.index.batches({ buckets, where })) {
    for (const { id, card } of batch) {
      if (room <= 0 || parts.at(-1)?.length === TASKS_PER_COMMIT) {
        parts.push([]);
        room = CHARACTERS_PER_COMMIT;
      }
      parts.at(-1)?.push(id);
      room -= JSON.stringify(card).length;
    }
  }
  return parts;
}

/** Renames a label on every task or, with null, takes it off. If that is cut short, a second call does the rest. */
export async function changeLabel(context: Context, label: string, to: string | null): Promise<LabelChange> {
  const { session, caller, signal } = context;
  const project = await context.project();
  const parts = await project.read((view) => partsWith(view, label));
  if (parts.length === 0)
    fail("NOT_FOUND", `No task has the label "${label}".`, suggest("See them with", "labels.list"));
  if (parts.length > 1) await expectManyChecks();
  const series = toHex(randomBytes(16));
  const change: LabelChange = { label, to, tasks: 0, pending: false };
  for (const [part, ids] of parts.entries()) {
    signal?.throwIfAborted();
    await project.write({
      once: partFields(series, part),
      async plan(view, newId) {
        const intents: Intent[] = [];
        for (const task of await view.tasks(ids)) {
          const edit = { set: { labels: relabelled(task.card.labels ?? [], label, to) }, note: { series, part } };
          intents.push(...(await editIntents(view, task, edit, { caller, newId })));
        }
        return part === 0 && to !== null ? [...intents, ...(await relabelViews(view, label, to))] : intents;
      },
      async result(view, changes) {
        change.tasks += changes.filter(({ type }) => type === "task.update").length;
        change.pending = view.pending !== null;
      },
    });
    if (parts.length > 1) session.progress("Changing labels", part + 1, parts.length);
  }
  return change;
}
