// Works out how far a row of a table has come. Tools say it in a status, a list, a checkbox, a date or a percentage.

import { isClosed, type Status } from "@openmates/sdk";
import { COLUMNS, keyword, STATUS_WORDS } from "../text/words.ts";
import type { Fields, Reading } from "./fields.ts";
import { nameOf } from "./links.ts";
import { quoted, type SourceTask } from "./record.ts";

const TICKED = /^(?:yes|y|true|x|v|1|1\.0|checked|\[x\]|[✓✔✅☑☒]\ufe0f?)$/iu;
const UNTICKED = /^(?:no|n|false|0|0\.0|unchecked|\[ ?\]|[-☐✗❌])$/iu;

/** The meaning of a status or a list's name, which may have a number before it or a remark after it. */
export function statusNamed(text: string | undefined): Status | undefined {
  if (text === undefined) return undefined;
  return STATUS_WORDS.get(keyword(text)) ?? STATUS_WORDS.get(keyword(text.replace(/^\d+\W|\([^()]*\)$/g, "")));
}

function byPercentage(text: string, needsSign: boolean): Status | undefined {
  const [, figure, sign] = /^(\d{1,3}(?:[.,]\d+)?) ?(%?)$/.exec(text) ?? [];
  const share = Number(figure?.replace(",", "."));
  // With no sign, 1 could be all or one in a hundred.
  if (!(share <= 100) || (!sign && (needsSign || share === 1))) return undefined;
  return share === 100 ? "done" : share > 0 ? "in_progress" : "todo";
}

/** What the first filled status column says. The source's own word is kept unless it is ours. */
function readNamed(row: Fields): { status?: Status; text?: string } {
  for (const name of COLUMNS.stage) {
    const text = row.text(name);
    if (text === undefined) continue;
    const status = statusNamed(text) ?? byPercentage(text, name !== "progress");
    if (!status || keyword(status) !== keyword(text)) row.keep(name);
    return { status, text };
  }
  return {};
}

/** What a column such as "Done" says, which may hold a tick, a word, a percentage or a date. */
function readMark(row: Fields, task: SourceTask, { dates, warnings }: Reading): Status | undefined {
  for (const name of COLUMNS.done) {
    const text = row.peek(name)?.normalize("NFKC");
    if (text === undefined || UNTICKED.test(text)) continue;
    const status = TICKED.test(text) ? "done" : (statusNamed(text) ?? byPercentage(text, false));
    if (status) return status;
    const written = dates.read(text, row.place);
    if (written) task.closedAt ??= dates.instant(written, row.place);
    else warnings.add("Marks of completion that were not understood are kept as text", quoted(text));
  }
  return undefined;
}

/**
 * Call it once `closedAt` is read. A tick finishes a task whatever its status says, but a date may be left from before
 * it was reopened.
 * @param dateDecides - For a tool that clears the date when it reopens a task.
 */
export function readProgress(task: SourceTask, row: Fields, reading: Reading, dateDecides = false): void {
  const { warnings } = reading;
  const named = readNamed(row);
  const mark = readMark(row, task, reading);
  const list = named.text === undefined ? row.peek(COLUMNS.list) : undefined;
  const stated = named.status ?? statusNamed(list) ?? mark;
  const hasDate = task.closedAt !== undefined;
  const isFinished = mark === "done" || (hasDate && (dateDecides || !named.status));
  task.status = isFinished && stated !== "cancelled" ? "done" : (stated ?? "todo");
  if (TICKED.test(row.peek(COLUMNS.archived) ?? "") && !isClosed(task.status)) task.status = "cancelled";

  if (named.text !== undefined && !named.status)
    warnings.add(`Unknown statuses became ${task.status}, and are kept on their tasks`, quoted(named.text));
  else if (list !== undefined && !stated && task.status === "todo")
    warnings.add("Open tasks in lists that name no status became todo, and keep the list's name", quoted(list));
  const isStillOpen = named.status && !isClosed(named.status) && (mark === "done" || hasDate);
  if (isStillOpen || (dateDecides && stated === "done" && !hasDate)) {
    row.keep(COLUMNS.stage);
    warnings.add(`Tasks whose status and completion disagree became ${task.status}`, nameOf(task));
  }
}
