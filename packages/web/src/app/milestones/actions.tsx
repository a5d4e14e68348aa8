import type { Milestone } from "@openmates/sdk";
import { clearOnceSent, draft } from "../data/drafts.ts";
import { pathTo } from "../data/projects.ts";
import { act } from "../data/query.ts";
import { navigate } from "../data/route.ts";
import { showDone } from "../data/toasts.ts";
import { askForm, confirmLoss, type FormValues } from "../ui/dialog.tsx";
import { DraftArea, Input, Select, type SelectOption } from "../ui/form.tsx";
import { counted } from "../ui/format.ts";

const KEEP = "keep";

/** Creates a milestone, or edits one. An edit sends only what was changed, so that others' changes stand. */
export function editMilestone(milestone?: Milestone): Promise<Milestone | undefined> {
  const [kept, saved] = [
    draft(`milestone ${milestone?.milestone_id ?? "new"}`),
    milestone && (milestone.description ?? ""),
  ];
  const fields = (
    <>
      <Input label="Name" name="name" defaultValue={milestone?.name} required />
      <Input label="Start date" name="start" type="date" defaultValue={milestone?.start_date ?? ""} />
      <Input label="Due date" name="due" type="date" defaultValue={milestone?.due_date ?? ""} />
      <DraftArea label="Description" name="description" kept={kept} saved={saved} />
    </>
  );
  async function save(values: FormValues, first: FormValues): Promise<Milestone | undefined> {
    const changed = Object.entries(values).filter(([key, value]) => value !== first[key]);
    const input = Object.fromEntries(
      changed.map(([key, value]) => [key, value || (key === "description" ? "" : "none")]),
    );
    if (!milestone) return act("milestones.create", { ...input, name: values.name ?? "" });
    return changed.length > 0 ? act("milestones.edit", { ...input, milestone: milestone.milestone_id }) : milestone;
  }
  const [title, action] = milestone ? ["Edit the milestone", "Save"] : ["New milestone", "Create milestone"];
  return askForm({ title, text: "One with a start and a due date is a cycle.", fields, action }, (values, first) =>
    clearOnceSent(kept, save(values, kept.value === undefined ? first : { ...first, description: saved ?? "" })),
  );
}

export async function closeMilestone({ milestone_id: id, name, progress }: Milestone): Promise<void> {
  const { tasks } = progress.open;
  async function close(choice?: string): Promise<boolean> {
    const input = choice === KEEP ? { keepTasks: true } : { carryTo: choice };
    const closed = await act("milestones.close", { milestone: id, ...input });
    const moved = closed?.carried
      ? ` Moved ${counted(closed.carried, "task")} to ${closed.carried_to ?? "no milestone"}.`
      : "";
    if (closed) showDone(`Closed ${name}.${moved}`);
    return !!closed;
  }
  if (tasks === 0) return void (await close());
  const others = (await act("milestones.list", {}))?.milestones.filter(({ milestone_id }) => milestone_id !== id);
  if (!others) return;
  const options: SelectOption[] = [
    ...others.map((other): SelectOption => [other.milestone_id, `Carry over to ${other.name}`]),
    ["none", "Move to no milestone"],
    [KEEP, "Leave them in it"],
  ];
  const initial = others.find(({ state }) => state === "current" || state === "upcoming")?.milestone_id;
  const fields = <Select label="Open tasks" name="choice" options={options} initial={initial} />;
  const text = `It has ${counted(tasks, "open task")}.`;
  await askForm({ title: `Close ${name}?`, text, fields, action: "Close milestone" }, ({ choice }) => close(choice));
}

export async function deleteMilestone({ milestone_id: milestone, name }: Milestone): Promise<void> {
  if (!(await confirmLoss(`Delete ${name}?`, "Its tasks stay, in no milestone. This cannot be undone."))) return;
  if (await act("milestones.delete", { milestone, confirm: true })) navigate(pathTo("milestones"), { replace: true });
}
