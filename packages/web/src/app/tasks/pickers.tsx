import { AI_NAMES, GRANTED_AIS, type Status } from "@openmates/protocol/vocabulary";
import { CalendarDays, CalendarOff, Plus } from "lucide-preact";
import { useQuery } from "../data/query.ts";
import { Avatar, LabelDot, PriorityIcon, StatusIcon } from "../ui/marks.tsx";
import { type Option, pick } from "../ui/picker.tsx";
import { type Item, nameOf, PRIORITY_NAMES, STATUS_NAMES, STATUS_ORDER } from "../ui/vocabulary.ts";

export type Anchor = Element | null | undefined;

export interface Assignee {
  /** As the `assign` field takes it. */
  assign: string;
  name: string | null;
}

export const ASSISTANTS = ["openmates", ...GRANTED_AIS] as const;

export function pickStatus(anchor: Anchor, chosen: Status[] = []): Promise<Status | undefined> {
  const useOptions = (): Option<Status>[] =>
    STATUS_ORDER.map((status) => ({
      value: status,
      label: STATUS_NAMES[status],
      icon: <StatusIcon status={status} />,
      checked: chosen.includes(status),
    }));
  return pick({ label: "Status", anchor, useOptions });
}

export function pickPriority(anchor: Anchor, chosen: number[] = []): Promise<number | undefined> {
  const useOptions = (): Option<number>[] =>
    PRIORITY_NAMES.map((label, priority) => ({
      value: priority,
      label,
      icon: <PriorityIcon priority={priority} />,
      checked: chosen.includes(priority),
    })).reverse();
  return pick({ label: "Priority", anchor, useOptions });
}

export function useAssignees(): (Assignee & { you?: boolean; ai?: boolean })[] {
  const { members = [] } = useQuery("projects.members", {}, { lazy: true }).data ?? {};
  return [
    ...members.map(({ account_id, name, you }) => ({ assign: you ? "me" : account_id.slice(0, 16), name, you })),
    ...ASSISTANTS.map((ai) => ({ assign: ai, name: AI_NAMES[ai], ai: true })),
    { assign: "unassigned", name: null },
  ];
}

export function pickAssignee(anchor: Anchor, chosen?: string | null): Promise<Assignee | undefined> {
  function useOptions(): Option<Assignee>[] {
    const assignable = useQuery("agents.assignable", {}, { lazy: true }).data ?? [];
    const refused: string[] = GRANTED_AIS.filter((ai) => !assignable.includes(ai));
    return useAssignees()
      .filter(({ assign }) => !refused.includes(assign))
      .map((person) => ({
        value: person,
        label: person.name ?? "Unassigned",
        icon: <Avatar name={person.name} ai={!!person.ai} />,
        hint: person.you ? "You" : person.ai && "Agent",
        checked: person.name === chosen,
      }));
  }
  return pick({ label: "Assignee", anchor, useOptions });
}

export function pickLabel(anchor: Anchor, chosen: string[], { create = true } = {}): Promise<string | undefined> {
  function useOptions(typed: string): Option<string>[] {
    const { labels = [] } = useQuery("tasks.stats", { days: 0 }, { lazy: true }).data ?? {};
    const known = [...new Set([...chosen, ...labels.map(({ label }) => label)])];
    const isNew = typed && !known.some((label) => label.toLowerCase() === typed.toLowerCase());
    const options = known.map((label): Option<string> => {
      return { value: label, label, icon: <LabelDot label={label} />, checked: chosen.includes(label) };
    });
    if (isNew) options.unshift({ value: typed, label: create ? `Create “${typed}”` : typed, icon: <Plus /> });
    return options;
  }
  return pick({ label: "Label", anchor, useOptions });
}

const USUAL_TIMES = ["Today", "Tomorrow", "Friday", "In 1 week", "In 1 month"];

/** Words or a date, as the CLI reads them, or `none`. */
export function pickWhen(anchor: Anchor, label: string): Promise<string | undefined> {
  const useOptions = (typed: string): Option<string>[] => [
    ...(typed ? [{ value: typed, label: `Set to “${typed}”`, icon: <CalendarDays /> }] : []),
    ...USUAL_TIMES.map((words) => ({ value: words, label: words, icon: <CalendarDays /> })),
    { value: "none", label: "None", icon: <CalendarOff /> },
  ];
  return pick({ label: `${label}, such as 14 March 5pm`, anchor, useOptions });
}

const FOUND_TASKS = 12;

/** The tasks that `typed` names or finds. With nothing typed, the first in list order. Null finds none. */
export function useTaskOptions(typed: string | null): Option<Item>[] {
  const isId = !!typed && /^(task-)?\d+$/i.test(typed);
  const named = useQuery("tasks.show", isId ? { id: typed } : null).data;
  const found = useQuery("tasks.search", typed ? { text: typed, all: true, limit: FOUND_TASKS } : null, { keep: true });
  const first = useQuery("tasks.list", typed === "" ? { limit: FOUND_TASKS } : null).data;
  const others = ((found.data ?? first)?.tasks ?? []).filter(({ task_id }) => task_id !== named?.task_id);
  // Enter must never choose a result that only fits what was typed before.
  const stale = !!typed && found.input?.text !== typed;
  return [...(named ? [named] : []), ...others].map((task) => ({
    value: task,
    label: task.title,
    icon: <StatusIcon status={task.status} />,
    hint: nameOf(task),
    always: task === named || !stale,
  }));
}

export function pickTask(anchor: Anchor, label: string, except: string[] = []): Promise<Item | undefined> {
  const useOptions = (typed: string): Option<Item>[] =>
    useTaskOptions(typed).filter(({ value }) => !except.includes(value.task_id));
  return pick({ label, anchor, useOptions });
}
