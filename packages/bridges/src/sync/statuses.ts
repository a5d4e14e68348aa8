import { fail, normalWord, retryWith, STATUSES, type Status } from "@openmates/sdk";
import { keyword, STATUS_WORDS } from "../text/words.ts";
import type { Column, Source } from "../tracker/service.ts";
import type { StatusMap } from "./settings.ts";

/** These show as in progress where the service has no column for them. */
export const UNDER_WAY: Status[] = ["in_progress", "blocked", "awaiting_approval", "failed"];

const meaningOf = (column: Column): Status => STATUS_WORDS.get(keyword(column.name)) ?? column.kind;

export function proposeStatuses({ columns }: Source): StatusMap {
  const statuses: StatusMap = {};
  for (const status of STATUSES) {
    const fitting = columns.filter((column) => meaningOf(column) === status);
    const column =
      fitting.find(({ name }) => keyword(name) === keyword(status)) ??
      fitting.find(({ name }) => STATUS_WORDS.has(keyword(name))) ??
      fitting[0];
    if (column) statuses[status] = { id: column.id, name: column.name };
  }
  return statuses;
}

/** Applies the user's `todo=Ready` or `backlog=none`. A column stands for one status. */
export function withChoices(proposed: StatusMap, choices: string[], source: Source): StatusMap {
  const statuses = { ...proposed };
  const names = source.columns.map(({ name }) => name).join(", ");
  for (const choice of choices) {
    const [, left = "", right = ""] = /^([^=]*)=(.*)$/s.exec(choice) ?? [];
    const status =
      STATUSES.find((known) => known === normalWord(left)) ??
      fail("USAGE", `"${choice}" is not STATUS=NAME, such as todo=Ready. The statuses are: ${STATUSES.join(", ")}.`);
    const column = source.columns.find(({ name }) => name.toLowerCase() === right.trim().toLowerCase());
    if (!column && normalWord(right) !== "none")
      fail("NOT_FOUND", `${source.name} has no status "${right}". It has: ${names}.`);
    for (const other of STATUSES) if (other === status || statuses[other]?.id === column?.id) delete statuses[other];
    if (column) statuses[status] = { id: column.id, name: column.name };
  }
  for (const status of ["todo", "in_progress"] as const) {
    if (!statuses[status]) {
      const advice = retryWith("To say which", { map: `${status}=NAME` });
      fail("USAGE", `No status of ${source.name} is known to mean ${status}. It has: ${names}.`, advice);
    }
  }
  return statuses;
}

/** Only the column that the user agreed to means `todo`, since that one starts work. */
export function statusOf(statuses: StatusMap, column: Column | null): Status {
  const mapped = column && STATUSES.find((status) => statuses[status]?.id === column.id);
  const guess = column ? meaningOf(column) : "backlog";
  return mapped || (guess === "todo" ? "backlog" : guess);
}

export function columnFor(statuses: StatusMap, status: Status): string | undefined {
  return (statuses[status] ?? (UNDER_WAY.includes(status) ? statuses.in_progress : undefined))?.id;
}
