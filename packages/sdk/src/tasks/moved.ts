import { type Advice, field, lazy, rowKey, suggest } from "@openmates/protocol";
import * as z from "zod/mini";
import { memberName } from "../people/roster.ts";
import { CATALOG_KEY, type Catalog, findProject } from "../project/catalog.ts";
import { RecordType } from "../replica/records.ts";
import { ProjectView } from "../replica/view.ts";

/**
 * Where a task went, under its old id. It counts only in the commit that deleted the task. It holds no name, because
 * those who stay behind may not be members there.
 */
export const MOVED = new RecordType<{ project: string; task: string }>({
  kind: "moved",
  schema: lazy(() => z.object({ project: field.hash(), task: field.uuid() })),
  believedFrom:
    (view, id) =>
    async ({ seq }) =>
      !!(await view.log.commitAt(seq))?.changes.some((change) => change.type === "task.delete" && change.task === id),
  goesWithTask: false,
});

/** Says where the erased task `name` went, if it was moved. */
export async function whereMoved(view: ProjectView, id: string, name: string): Promise<[string, Advice?] | undefined> {
  const moved = await MOVED.read(view, id);
  if (!moved) return undefined;
  const { transaction } = view.log;
  const catalog = await view.vault.get<Catalog>(transaction, CATALOG_KEY);
  const target = catalog && findProject(catalog, moved.value.project);
  if (!target) return [`${await memberName(view, moved.account)} moved ${name} to a project that you are not in.`];
  const other = new ProjectView(transaction, { ...view.owner, project: target.id, slot: target.slot });
  const row = await other.log.row(rowKey.task(moved.value.task));
  const there = row ? (await other.loadTaskKeys()).taskName(row.number) : moved.value.task;
  return [
    `${name} was moved to ${target.name}${row ? `, as ${there}` : ""}.`,
    suggest("To see it", "tasks.show", { id: there, project: target.name }),
  ];
}
