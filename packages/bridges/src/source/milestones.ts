import { isClosed, labelKey, MILESTONE_CHARACTERS } from "@openmates/sdk";
import type { Warnings } from "../text/warnings.ts";
import { quoted, type SourceMilestone, type SourceTask } from "./record.ts";

/** What people type where there is no milestone. */
const NO_MILESTONE = /^(none|null|n\/a|no (milestone|sprint|cycle)|[-–—]*)$/i;

/** The milestones of one source, each once. */
export class Milestones {
  readonly #warnings: Warnings;
  readonly #known = new Map<string, SourceMilestone>();

  constructor(warnings: Warnings) {
    this.#warnings = warnings;
  }

  /** The first record to give a detail decides it. Undefined if the name cannot be a milestone's. */
  add(milestone: SourceMilestone): SourceMilestone | undefined {
    const { name, group = "" } = milestone;
    if (NO_MILESTONE.test(name)) return undefined;
    if ([...name].length > MILESTONE_CHARACTERS) {
      this.#warnings.add(
        `Milestones with names over ${MILESTONE_CHARACTERS} characters are kept as text`,
        quoted(name),
      );
      return undefined;
    }
    const key = JSON.stringify([labelKey(group), labelKey(name)]);
    const known = this.#known.get(key) ?? { name };
    this.#known.set(key, known);
    for (const [detail, value] of Object.entries(milestone))
      (known as unknown as Record<string, unknown>)[detail] ??= value;
    return known;
  }

  /** All of them, with names that differ, once every task has been read. */
  finish(tasks: SourceTask[], today: string): SourceMilestone[] {
    const all = [...this.#known.values()];
    const uses = new Map<string, number>();
    for (const { name } of all) uses.set(labelKey(name), (uses.get(labelKey(name)) ?? 0) + 1);
    const unfinished = new Set(tasks.filter(({ status }) => !isClosed(status)).map(({ milestone }) => milestone));
    for (const milestone of all) {
      const { name, group, start, due } = milestone;
      if (group && uses.get(labelKey(name)) !== 1)
        milestone.name = [...`${name} (${group})`].slice(0, MILESTONE_CHARACTERS).join("");
      if (start && due && due < start) milestone.due = start;
      // Few sources say whether a cycle is closed, and a team's past ones would crowd the list.
      if (due && due < today && !unfinished.has(milestone)) milestone.closed ??= true;
    }
    return all;
  }
}
