import type { Note } from "../model/content.ts";
import { fieldText } from "../model/merge-fields.ts";
import { type ProjectView, versionWritten } from "../replica/view.ts";

/**
 * Notes the version that an edit of `field` started from, where the field has changed since. The merge can bring
 * back that version's text after someone has cleared it, and its authors must come back with it.
 * @param start - The value that the edit's author saw.
 * @param seen - The newest entry that they had verified, if that is known.
 */
export async function withStart(
  view: ProjectView,
  { task, note }: { task: string; note?: Note },
  field: string,
  start: unknown,
  seen = 0,
): Promise<Note> {
  const wanted = fieldText({ [field]: start }, field);
  let version = 1;
  for await (const event of view.log.events(task, { reverse: true, limit: 20 })) {
    const content = await view.open(event, field === "description" ? "body" : "card");
    if (!content || (event.at[0] > seen && fieldText(content, field) !== wanted)) continue;
    version = versionWritten(event.change);
    break;
  }
  return { ...note, from: { ...note?.from, [field]: Math.min(version, note?.from?.[field] ?? version) } };
}
