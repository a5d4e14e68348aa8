import {
  Bot,
  CalendarDays,
  CheckCheck,
  History,
  ListFilter,
  ListTree,
  type LucideIcon,
  Milestone,
  Tag,
  UserRoundPen,
} from "lucide-preact";
import type { JSX } from "preact";
import { useQuery } from "../data/query.ts";
import { params, setParams } from "../data/route.ts";
import { Avatar } from "../ui/marks.tsx";
import { menu, type Option, pick } from "../ui/picker.tsx";
import { FilterButton } from "../ui/toolbar.tsx";
import { nameOf } from "../ui/vocabulary.ts";
import { type Filter, PARAMS, toggle } from "./filter-params.ts";
import { pickLabel, pickTask, useAssignees } from "./pickers.tsx";

type Person = ReturnType<typeof useAssignees>[number];

/** A saved view has an account's whole id, and a picker its start. */
const stands = (value: string, { assign }: Person): boolean => value.startsWith(assign);

export function usePeopleNames(values: string[] | undefined): string[] | undefined {
  const people = useAssignees();
  const { members = [] } = useQuery("projects.members", {}, { lazy: true }).data ?? {};
  return values?.map(
    (value) =>
      members.find(({ account_id }) => account_id === value)?.name ??
      people.find((person) => stands(value, person))?.name ??
      value.slice(0, 16),
  );
}

export async function choosePerson(anchor: Element, field: "assign" | "createdBy"): Promise<void> {
  const chosen = params.value.getAll(PARAMS[field]);
  function useOptions(): Option<string>[] {
    const people = useAssignees().filter(({ ai, name }) => field === "assign" || (name && !ai));
    const others = chosen.filter((value) => !people.some((person) => stands(value, person)));
    const names = usePeopleNames(others) ?? [];
    return [
      ...people.map((person) => {
        const own = chosen.find((value) => stands(value, person));
        const icon = <Avatar name={person.name} ai={!!person.ai} />;
        const hint = person.you ? "You" : person.ai && "Agent";
        return { value: own ?? person.assign, label: person.name ?? "Unassigned", icon, hint, checked: !!own };
      }),
      ...others.map((value, index) => ({ value, label: names[index] ?? value, checked: true })),
    ];
  }
  toggle(field, await pick({ label: field === "assign" ? "Assignee" : "Created by", anchor, useOptions }));
}

/** A second choice of the same value takes the filter off. */
function setOne(field: keyof Filter, value: string | undefined): void {
  if (value !== undefined) setParams({ [PARAMS[field]]: value === params.value.get(PARAMS[field]) ? "" : value });
}

function dateFilter(field: keyof Filter, name: string, icon: LucideIcon, usual: string[]): Further {
  const useOptions = (typed: string): Option<string>[] => [
    ...usual.map((words) => ({ value: words, label: words, checked: params.value.get(PARAMS[field]) === words })),
    { value: "", label: "Any time" },
    ...(typed ? [{ value: typed, label: `Use “${typed}”` }] : []),
  ];
  return {
    field,
    name,
    icon,
    choose: async (anchor) => setOne(field, await pick({ label: name, anchor, useOptions })),
  };
}

const useMilestones = (wanted = true) =>
  useQuery("milestones.list", wanted ? { all: true } : null, { lazy: true }).data?.milestones ?? [];

function useMilestoneOptions(): Option<string>[] {
  const options = [
    ...useMilestones().map(({ milestone_id, name }) => ({ value: milestone_id, label: name })),
    { value: "current", label: "The current cycle" },
    { value: "none", label: "No milestone" },
  ];
  return options.map((option) => ({ ...option, checked: option.value === params.value.get(PARAMS.milestone) }));
}

interface Further {
  field: keyof Filter;
  name: string;
  icon: LucideIcon;
  choose(anchor: Element, filter: Filter): unknown;
}

const DUE_DAYS = ["Today", "Tomorrow", "In 1 week", "In 1 month"];

const FURTHER: Further[] = [
  {
    field: "milestone",
    name: "Milestone",
    icon: Milestone,
    choose: async (anchor) =>
      setOne("milestone", await pick({ label: "Milestone", anchor, useOptions: useMilestoneOptions })),
  },
  dateFilter("dueBefore", "Due before", CalendarDays, DUE_DAYS),
  dateFilter("dueAfter", "Due after", CalendarDays, DUE_DAYS),
  dateFilter("updatedSince", "Updated since", History, ["Today", "Yesterday", "1 week ago", "1 month ago"]),
  {
    field: "notLabels",
    name: "Without label",
    icon: Tag,
    choose: async (at, { notLabels = [] }) => toggle("notLabels", await pickLabel(at, notLabels, { create: false })),
  },
  { field: "createdBy", name: "Created by", icon: UserRoundPen, choose: (at) => choosePerson(at, "createdBy") },
  {
    field: "parent",
    name: "Subtasks of",
    icon: ListTree,
    choose: async (at, { parent }) => setOne("parent", parent ? "" : (await pickTask(at, "Subtasks of"))?.task_id),
  },
  {
    field: "autoClaim",
    name: "Offered to runners",
    icon: Bot,
    choose: (_, { autoClaim }) => setOne("autoClaim", String(autoClaim ?? true)),
  },
  { field: "all", name: "With finished tasks", icon: CheckCheck, choose: () => setOne("all", "true") },
];

/** The filters that have a button only while they are in use, and the menu that adds one. */
export function MoreFilters({ filter }: { filter: Filter }): JSX.Element {
  const milestone = useMilestones(!!filter.milestone).find(({ milestone_id }) => milestone_id === filter.milestone);
  const parent = useQuery("tasks.show", filter.parent ? { id: filter.parent } : null, { lazy: true }).data;
  const shown: Partial<Record<keyof Filter, unknown>> = {
    ...filter,
    createdBy: usePeopleNames(filter.createdBy),
    milestone: milestone?.name ?? filter.milestone?.replace(/^[\da-f-]{36}$/, "unknown"),
    parent: parent ? nameOf(parent) : filter.parent?.slice(0, 8),
  };
  const words = (value: unknown): string => (typeof value === "boolean" ? (value ? "yes" : "no") : String(value));
  const add = (anchor: Element): Promise<void> =>
    menu({
      label: "Add a filter",
      anchor,
      useOptions: () =>
        FURTHER.map(({ name, icon: Icon, choose }) => ({
          label: name,
          icon: <Icon />,
          value: () => choose(anchor, filter),
        })),
    });
  return (
    <>
      {FURTHER.filter(({ field }) => filter[field] !== undefined).map(({ field, name, icon, choose }) => (
        <FilterButton
          key={field}
          icon={icon}
          name={name}
          chosen={[shown[field]].flat().map(words)}
          choose={async (at) => choose(at, filter)}
        />
      ))}
      <FilterButton icon={ListFilter} name="More filters" choose={add} />
    </>
  );
}
