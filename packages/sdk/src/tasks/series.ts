import type { Field } from "@openmates/crypto";
import type { Change } from "@openmates/protocol";
import type { Note } from "../model/content.ts";
import { intentId } from "../project/writing.ts";
import type { ProjectView } from "../replica/view.ts";

// A change to more tasks than one commit holds is a series of commits. Each edit's note names the series and its
// part, and the commit's intent id follows from those two, so an undo finds the earlier parts from the last.

export interface SeriesPart {
  series: string;
  part: number;
}

export const partFields = (series: string, part: number): Field[] => ["series", series, part];

export function seriesPartOf(note: Note | null | undefined): SeriesPart | undefined {
  const { series, part } = note ?? {};
  return typeof series === "string" && Number.isSafeInteger(part) ? { series, part: part as number } : undefined;
}

/** A part that had nothing left to change has no changes. */
export async function readPart(
  view: ProjectView,
  { series, part }: SeriesPart,
): Promise<{ intent: string; changes: Change[] }> {
  const intent = await intentId(view, partFields(series, part));
  return { intent, changes: (await view.log.landed(view.account, intent)) ?? [] };
}
