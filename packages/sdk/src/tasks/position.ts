import { fail } from "@openmates/protocol";
import { generateNKeysBetween } from "fractional-indexing";
import { positionOf, type TaskSummary } from "../model/summary.ts";
import type { ProjectView } from "../replica/view.ts";
import { bisect } from "../util/bisect.ts";

const MOST_NUMBERS = 99_999_999;

const defaultPosition = (number: number): string => positionOf({ number, card: { title: "" } });

/** The nearest position on that side which a task that was never reordered has, or will have. */
function nearestDefault(position: string, side: "before" | "after"): string | undefined {
  const low = bisect(MOST_NUMBERS, (number) => defaultPosition(number) < position);
  const near = [low - 1, low, low + 1].filter((number) => number >= 0 && number <= MOST_NUMBERS).map(defaultPosition);
  return side === "before" ? near.findLast((own) => own < position) : near.find((own) => own > position);
}

/** Positions right beside `anchor`'s, with no task of the project between them. It reads one page at most. */
export async function positionsBeside(
  view: ProjectView,
  anchor: TaskSummary,
  side: "before" | "after",
  count: number,
): Promise<string[]> {
  const position = positionOf(anchor);
  // A key is a position, a space and an id, and "!" sorts between the space and every digit.
  const placed = await view.index.positions.beside(side === "before" ? position : `${position}!`, side);
  const bounds = [placed?.[0].split(" ")[0], nearestDefault(position, side)]
    .filter((bound) => bound !== undefined)
    .sort();
  try {
    const [low, high] = side === "before" ? [bounds.at(-1), position] : [position, bounds[0]];
    return generateNKeysBetween(low, high, count);
  } catch {
    const message = "Another program gave a task there a position that is not valid. Reorder that one first.";
    return fail("INVALID_STATE", message);
  }
}
