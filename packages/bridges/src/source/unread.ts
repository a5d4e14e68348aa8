// An import must not lose in silence what says that work is finished, or what it waits for.

import { COLUMNS, keyword, STATUS_WORDS } from "../text/words.ts";
import type { Reading } from "./fields.ts";
import { quoted, type SourceTask } from "./record.ts";
import type { Table } from "./table.ts";

const PROGRESS =
  /status|\b(state|stage|phase|progress|done|complet(ed?|ion)|closed|finish(ed)?|resol(ved|ution)|archived|cancell?ed)\b/;
const LINK =
  /\b(parents?|epic|child(ren)?|sub ?(task|item|issue)s?|depend\w*|block(s|ed|ers?|ing)|waits?|waiting|(prede|suc)cessors?|prerequisites?|requires|relat(ed|es|ions?)|duplicates?|linked|issue link)\b/;
/** These describe a status or a link that another column holds. */
const DESCRIBES = /\b(count|changed|time in|summary|reason|checklist|issues progress|pull requests)\b|completed by/;
/** These words are as likely to be an answer as a status. */
const ANSWERS = new Set(["yes", "no", "true", "false", "x"]);
const KNOWN = new Set<string>([...COLUMNS.title, ...COLUMNS.id, ...COLUMNS.description, ...COLUMNS.list]);
const SAMPLE = 200;

/** Reports each filled column that no reader asked for, if its name or its values look like a status or a link. */
export function reportUnread({ header, rows }: Table, tasks: SourceTask[], { warnings }: Reading): void {
  let names: Set<string | undefined> | undefined;
  const isStatus = (cell: string) => STATUS_WORDS.has(keyword(cell)) && !ANSWERS.has(keyword(cell));
  function namesTask(cell: string): boolean {
    names ??= new Set(tasks.flatMap(({ id, title }) => [id, title]));
    return /\p{L}|\d{6}/u.test(cell) && (names.has(cell) || names.has(cell.split(/[,;]| \(/, 1)[0]));
  }
  header.names.forEach((name, column) => {
    if (header.asked[column] || KNOWN.has(keyword(name))) return;
    const cells: string[] = [];
    for (const row of rows) {
      const cell = row.cells[column]?.trim();
      if (cell && cells.push(cell) === SAMPLE) break;
    }
    const words = name
      .normalize("NFKC")
      .replace(/(?<=\p{Ll})(?=\p{Lu})|[\s_-]+/gu, " ")
      .toLowerCase();
    if (cells.length === 0 || DESCRIBES.test(words)) return;
    const mostly = (test: (cell: string) => boolean) => cells.filter(test).length * 2 > cells.length;
    const report = (kind: string) =>
      warnings.add(`Columns that look like ${kind} were not used, and are kept as text`, quoted(name || column + 1));
    if (PROGRESS.test(words) || mostly(isStatus)) report("a status or a completion");
    else if (LINK.test(words) || mostly(namesTask)) report("a link between tasks");
  });
}
