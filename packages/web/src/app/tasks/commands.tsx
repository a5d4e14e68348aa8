import {
  CalendarDays,
  CircleDashed,
  FolderInput,
  Gauge,
  ListTree,
  type LucideIcon,
  Milestone,
  Play,
  SignalHigh,
  Split,
  Tag,
  Trash2,
  UserRound,
} from "lucide-preact";
import { someOf } from "../../shared/some-of.ts";
import { can, type InputOf, type Name, request } from "../data/connection.ts";
import { canWrite, mayWriteIn, pathTo, project, projects } from "../data/projects.ts";
import { act } from "../data/query.ts";
import { navigate } from "../data/route.ts";
import { showDone, showError, showNotice } from "../data/toasts.ts";
import { offerUndo } from "../data/undo.ts";
import { sendToComputer } from "../runs/send.tsx";
import { confirm, confirmLoss } from "../ui/dialog.tsx";
import { counted } from "../ui/format.ts";
import { Initial } from "../ui/parts.tsx";
import { menu, type Option, pick } from "../ui/picker.tsx";
import { type Item, idsOf, nameOf, namesOf } from "../ui/vocabulary.ts";
import { changeStatus, mayTakeOver, mayTakeOverSubtasks, type SubtaskChoice } from "./change-status.tsx";
import { pickEstimate, pickMilestone } from "./milestone-pickers.tsx";
import { type Outcome, pendingEdits } from "./pending-edits.ts";
import { type Anchor, pickAssignee, pickLabel, pickPriority, pickStatus, pickWhen } from "./pickers.tsx";
import { asTheyAreNow, clearSelection, openTask } from "./selection.ts";
import { ERASING, hasTrash } from "./trash.ts";

export type TaskAction = (tasks: Item[], anchor?: Anchor) => Promise<unknown>;

/** @param outcome - Shown at once, while the edit is on its way. */
export function edit(tasks: Item[], fields: Omit<InputOf<"tasks.edit">, "id">, outcome?: Outcome): Promise<unknown> {
  const write = act("tasks.edit", { id: idsOf(tasks), ...fields });
  return outcome
    ? pendingEdits.show(
        idsOf(tasks).map((id) => ({ id, outcome })),
        write,
      )
    : write;
}

export const setStatus: TaskAction = async (tasks, anchor) => {
  const chosen = tasks.map((task) => task.status);
  const status = await pickStatus(anchor, chosen);
  if (status) await changeStatus(tasks, status);
};

export const setPriority: TaskAction = async (tasks, anchor) => {
  const chosen = tasks.map((task) => task.priority);
  const priority = await pickPriority(anchor, chosen);
  if (priority !== undefined) await edit(tasks, { priority }, () => ({ priority }));
};

export const setAssignee: TaskAction = async (tasks, anchor) => {
  const chosen = await pickAssignee(anchor, tasks[0]?.assignee_name);
  if (!chosen || !(await mayTakeOver(tasks.filter((task) => task.claimed_by !== chosen.name)))) return;
  await edit(tasks, { assign: chosen.assign });
};

export const toggleLabel: TaskAction = async (tasks, anchor) => {
  const shared = tasks[0]?.labels.filter((label) => tasks.every(({ labels }) => labels.includes(label))) ?? [];
  const label = await pickLabel(anchor, shared);
  if (!label) return;
  const isThis = (other: string): boolean => other.toLowerCase() === label.toLowerCase();
  if (shared.includes(label))
    await edit(tasks, { removeLabels: label }, ({ labels }) => ({ labels: labels.filter((other) => !isThis(other)) }));
  else
    await edit(tasks, { addLabels: label }, ({ labels }) =>
      labels.some(isThis) ? {} : { labels: [...labels, label] },
    );
};

export const setDue: TaskAction = async (tasks, anchor) => {
  const due = await pickWhen(anchor, "Due date");
  if (due) await edit(tasks, { due });
};

export const setMilestone: TaskAction = async (tasks, anchor) => {
  const chosen = await pickMilestone(anchor, "Milestone", tasks[0]?.milestone_id);
  if (chosen) await edit(tasks, { milestone: chosen.id });
};

export const setEstimate: TaskAction = async (tasks, anchor) => {
  const estimate = await pickEstimate(anchor, tasks[0]?.estimate);
  if (estimate) await edit(tasks, { estimate });
};

/** Takes tasks out of this project with `write`, and leaves the page of one that has gone. */
async function takeAway<Result>(tasks: Item[], write: () => Promise<Result | undefined>): Promise<Result | undefined> {
  const wasOpen = idsOf(tasks).includes(openTask.value?.task_id ?? "");
  const result = (await mayTakeOver(tasks)) && (await write());
  if (!result) return undefined;
  clearSelection();
  if (wasOpen) navigate(pathTo("tasks"), { replace: true });
  return result;
}

/** What cannot be taken back exactly names its tasks first. */
const listed = (tasks: Item[]): string => someOf(tasks.map(nameOf));

const moveToProject: TaskAction = async (tasks, anchor) => {
  const others = (projects.value ?? []).filter(
    (other) => other !== project.value && !other.archived && mayWriteIn(other),
  );
  if (others.length === 0) return showError(new Error("There is no other project that you can write to."));
  const to = await pick({
    label: "Move to project",
    anchor,
    useOptions: () => others.map((value) => ({ value, label: value.name, icon: <Initial name={value.name} square /> })),
  });
  const from = project.value?.project_id ?? "";
  const text = `This moves ${listed(tasks)}, with subtasks, comments and files. Dependencies on or of tasks that stay behind are cut.`;
  if (!to || !(await confirm({ title: `Move ${namesOf(tasks)} to ${to.name}?`, text, action: "Move" }))) return;
  if (!(await mayTakeOverSubtasks(tasks))) return;
  const write = () => act("tasks.move", { id: idsOf(tasks), to: to.project_id, cutDependencies: true });
  const { moved } = (await takeAway(tasks, write)) ?? {};
  if (!moved) return;
  offerUndo(`Moved ${listed(tasks)} to ${to.name}.`, async () => {
    const back = await request("tasks.move", {
      project: to.project_id,
      id: moved.map(({ task_id }) => task_id),
      to: from,
    });
    showDone(`Moved back, as ${someOf(back.moved.map(nameOf))}. Any dependencies that were cut stay cut.`);
  });
};

/** What becomes of the subtasks that are not among these tasks themselves. Undefined if the user calls it off. */
async function chooseForSubtasks(tasks: Item[]): Promise<SubtaskChoice | undefined> {
  const ids = new Set<string | null>(idsOf(tasks));
  const under = tasks.reduce((sum, task) => sum + (task.subtask_progress?.total ?? 0), 0);
  const others = under - tasks.filter((task) => ids.has(task.parent_id)).length;
  if (others <= 0) return { keepSubtasks: true };
  return pick<SubtaskChoice>({
    label: `${namesOf(tasks)} ${tasks.length > 1 ? "have" : "has"} ${counted(others, "subtask")}`,
    useOptions: () => [
      { label: "Keep the subtasks", icon: <ListTree />, value: { keepSubtasks: true } },
      { label: "Delete the subtasks too", icon: <Trash2 />, value: { withSubtasks: true } },
    ],
  });
}

async function erase(tasks: Item[], choice: SubtaskChoice): Promise<void> {
  const what = `${listed(tasks)}${choice.withSubtasks ? ", with all subtasks" : ""}`;
  if (!(await confirmLoss(`Delete ${namesOf(tasks)}?`, `${what}: ${ERASING}`))) return;
  const write = () => act("tasks.delete", { id: idsOf(tasks), confirm: true, ...choice });
  if (await takeAway(tasks, write)) showDone(`Deleted ${what}.`);
}

const remove: TaskAction = async (tasks) => {
  const choice = await chooseForSubtasks(await asTheyAreNow(tasks));
  if (!choice || (choice.withSubtasks && !(await mayTakeOverSubtasks(tasks)))) return;
  if (!hasTrash.value) return erase(tasks, choice);
  const upgrades = project.value?.rules_version === 1;
  const trashed = await takeAway(tasks, () => act("tasks.delete", { id: idsOf(tasks), ...choice }));
  const message = `${project.value?.name} was upgraded to have a trash, so older releases cannot use it.`;
  if (trashed && upgrades) showNotice({ kind: "warning", message });
};

/** What can be done to tasks from the palette, a shortcut or a menu. */
export const TASK_COMMANDS: { label: string; icon: LucideIcon; key?: string; needs?: Name; run: TaskAction }[] = [
  { label: "Change status", icon: CircleDashed, key: "s", run: setStatus },
  { label: "Set priority", icon: SignalHigh, key: "p", run: setPriority },
  { label: "Assign", icon: UserRound, key: "a", run: setAssignee },
  { label: "Add or remove a label", icon: Tag, key: "l", run: toggleLabel },
  { label: "Set due date", icon: CalendarDays, key: "d", run: setDue },
  { label: "Set milestone", icon: Milestone, key: "m", run: setMilestone },
  { label: "Set estimate", icon: Gauge, run: setEstimate },
  { label: "Run with an agent", icon: Play, key: "r", run: (tasks) => sendToComputer(tasks) },
  {
    label: "Split into subtasks",
    icon: Split,
    needs: "tasks.split",
    run: async ([task]) => navigate(pathTo(`automation/splits?task=${task?.short_id ?? task?.task_id}`)),
  },
  { label: "Move to another project", icon: FolderInput, needs: "tasks.move", run: moveToProject },
  { label: "Delete", icon: Trash2, run: remove },
];

export function taskOptions(tasks: Item[], anchor?: Anchor): Option<() => unknown>[] {
  if (tasks.length === 0 || !canWrite.value) return [];
  return TASK_COMMANDS.filter(({ needs }) => !needs || can(needs)).map(({ label, icon: Icon, key, run }) => ({
    label,
    icon: <Icon />,
    hint: (
      <>
        {!anchor && namesOf(tasks)} {key && <kbd>{key.toUpperCase()}</kbd>}
      </>
    ),
    value: () => run(tasks, anchor),
  }));
}

export function taskMenu(tasks: Item[], anchor: Anchor): Promise<void> {
  return menu({ label: `Change ${namesOf(tasks)}`, anchor, useOptions: () => taskOptions(tasks, anchor) });
}
