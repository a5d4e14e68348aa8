import { isClosed, type Status } from "@openmates/protocol/vocabulary";
import {
  ArrowDownToLine,
  ArrowUpDown,
  ArrowUpToLine,
  CornerDownRight,
  Ellipsis,
  SignalHigh,
  SquareCheck,
} from "lucide-preact";
import { useQuery } from "../data/query.ts";
import { StatusIcon } from "../ui/marks.tsx";
import { menu, type Option, pick } from "../ui/picker.tsx";
import { type Item, idsOf, nameOf, namesOf, PRIORITY_NAMES, STATUS_NAMES, STATUS_ORDER } from "../ui/vocabulary.ts";
import { changeStatus, type Place } from "./change-status.tsx";
import { taskMenu } from "./commands.tsx";
import type { Filter } from "./filters.tsx";
import { selected, targets, toggleSelected } from "./selection.ts";

const CARDS_OFFERED = 50;

function usePlaces(moving: Item[], status: Status, filter: Filter, typed: string): Option<{ place?: Place }>[] {
  const ids = new Set(idsOf(moving));
  const others = (tasks: Item[] = []): Item[] => tasks.filter(({ task_id }) => !ids.has(task_id));
  const column = { ...filter, status, limit: CARDS_OFFERED + ids.size };
  const start = useQuery("tasks.list", { ...column, total: true }).data;
  const offset = (start?.total ?? 0) - column.limit;
  const end = useQuery("tasks.list", offset > 0 ? { ...column, offset } : null).data;
  const found = useQuery("tasks.list", typed && offset > 0 ? { ...column, search: typed } : null).data;
  const at = (other: Item | undefined, side: Place["side"], label: string, Icon: typeof ArrowUpDown) => {
    if (!other) return [];
    const changesPriority = moving.some(({ priority }) => priority !== other.priority);
    const hint = changesPriority && `→ ${PRIORITY_NAMES[other.priority]}`;
    return [{ label, icon: <Icon />, hint, value: { place: { other, side } } }];
  };
  return [
    ...(moving.some((task) => task.status !== status)
      ? [{ label: "Where its priority puts it", icon: <SignalHigh />, value: {} }]
      : []),
    ...at(others(start?.tasks)[0], "before", "At the top", ArrowUpToLine),
    ...at(others((offset > 0 ? end : start)?.tasks).at(-1), "after", "At the bottom", ArrowDownToLine),
    ...others((found ?? start)?.tasks).flatMap((other) =>
      at(other, "after", `After ${nameOf(other)} ${other.title}`, CornerDownRight),
    ),
  ];
}

async function moveTo(moving: Item[], status: Status, filter: Filter, anchor: Element): Promise<void> {
  // Closed columns go by time, and have no places.
  const useOptions = (typed: string) => usePlaces(moving, status, filter, typed);
  const chosen = isClosed(status) ? {} : await pick({ label: `Place in ${STATUS_NAMES[status]}`, anchor, useOptions });
  if (chosen) await changeStatus(moving, status, chosen.place);
}

/** All that dragging, Shift and a right click do to a card, for a finger. */
export function moveCard(task: Item, filter: Filter, anchor: Element): Promise<void> {
  const isSelected = selected.value.has(task.task_id);
  const moving = isSelected ? targets() : [task];
  const to = (status: Status) => () => moveTo(moving, status, filter, anchor);
  const options = [
    ...(isClosed(task.status) ? [] : [{ label: "Move up or down", icon: <ArrowUpDown />, value: to(task.status) }]),
    ...STATUS_ORDER.filter((status) => status !== task.status).map((status) => ({
      label: STATUS_NAMES[status],
      icon: <StatusIcon status={status} />,
      value: to(status),
    })),
    { label: "Select", icon: <SquareCheck />, checked: isSelected, value: () => toggleSelected(task) },
    { label: "Other changes", icon: <Ellipsis />, value: () => taskMenu(moving, anchor) },
  ];
  return menu({ label: `Move ${namesOf(moving)}`, anchor, useOptions: () => options });
}
