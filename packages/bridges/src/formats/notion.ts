import { type Reading, tidy } from "../source/fields.ts";
import { setParent } from "../source/links.ts";
import { keyMaker, quoted, type SourceTask, sourceTask } from "../source/record.ts";
import { NOTION_PAGE, rowFields, type Table } from "../source/table.ts";
import { COLUMNS, keyword } from "../text/words.ts";
import { readCommonColumns } from "./csv.ts";

/** The address that follows each title in a relation. It has no spaces, though the title may hold anything. */
const ADDRESS = / \((?:\S*%20[0-9a-f]{32}\.(?:md|html)|https:\/\/(?:www\.|app\.)?notion\.(?:so|com)\/\S*)\)(?:, |$)/;

function relatedTitles(cell: string): string[] {
  return cell.split(ADDRESS).map(tidy).filter(Boolean);
}

export function read(table: Table, reading: Reading): SourceTask[] {
  const { warnings } = reading;
  // Notion puts the title first, whatever it is called. A spreadsheet user may have moved it.
  const titleColumn = ["taskname", "name", "title", keyword(table.header.names[0] ?? "")];
  const keyFor = keyMaker();
  const rows = rowFields(table, reading).map((row) => {
    if (!row.text(titleColumn)) warnings.add('Rows with no title became "Untitled"', row.place);
    const title = row.text(titleColumn) ?? "Untitled";
    const task = sourceTask(row.place, keyFor(title), title, row.text(["id", "taskid"]));
    readCommonColumns(row, task, reading, { split: relatedTitles });
    return { row, task };
  });
  const repeated = new Set(rows.flatMap(({ task }) => (task.key === task.title ? [] : task.title)));
  return rows.map(({ row, task }) => {
    const links = (names: readonly string[]) =>
      relatedTitles(row.text(names) ?? "").filter((title) => {
        if (!repeated.has(title)) return true;
        row.keep(names);
        warnings.add("Links to a title that several tasks share are kept as text", quoted(title));
        return false;
      });
    for (const parent of links(COLUMNS.parent)) setParent(task, parent, warnings);
    task.children = links(COLUMNS.children);
    task.dependsOn = links(COLUMNS.dependsOn);
    task.blocks = links(COLUMNS.blocks);
    task.extras = row.rest();
    for (const [name, value] of Object.entries(task.extras)) {
      if (typeof value === "string" && NOTION_PAGE.test(value)) task.extras[name] = relatedTitles(value).join(", ");
    }
    return task;
  });
}
