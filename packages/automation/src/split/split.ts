import {
  attribute,
  type Context,
  checkEdges,
  checkItems,
  compactCard,
  fail,
  type Intent,
  isClosed,
  nameOf,
  type ProjectView,
  type RunnableAi,
  resolveTask,
  retryWith,
  suggest,
  type TaskSummary,
} from "@openmates/sdk";
import { localRunner } from "../computer/local-runner.ts";
import { piecesOf, scopeOf } from "../consent/pieces.ts";
import { isUsable, readSkills } from "../records/skill.ts";
import { SPLIT, type SplitValue } from "../records/split.ts";
import type { PlannedSubtask, SplitResult } from "../results/split.ts";
import { trustPolicy } from "../trust/shared-records.ts";
import { closestSkill } from "./closest-skill.ts";
import { presentSplit } from "./present.ts";

interface Request {
  id: string;
  subtasks?: PlannedSubtask[];
  agent?: RunnableAi;
  dryRun?: boolean;
  hold?: boolean;
}

async function splittable(view: ProjectView, id: string, { caller }: Context): Promise<TaskSummary> {
  const task = await resolveTask(view, id);
  const name = nameOf(view, task);
  if (isClosed(task.status) || task.status === "awaiting_approval")
    fail("INVALID_STATE", `${name} is ${task.status.replace("_", " ")}, so there is nothing to split.`);
  const advice = suggest("Split one of those", "tasks.tree", { id: name });
  if ((await scopeOf(view, task)).slice(1).some(({ status }) => !isClosed(status)))
    fail("INVALID_STATE", `${name} already has open subtasks.`, advice);
  // Each round would start more runs without making the chain of runs any longer.
  if (caller?.certain && (await SPLIT.list(view, { prefix: task.id })).length > 0)
    fail("INVALID_STATE", `${name} has been split before, and only a person can split it again.`);
  await checkEdges(view, [{ task: null, parent: task.id, dependsOn: [] }]);
  return task;
}

/** Checks a plan, and gives each subtask that names no skill the closest one. */
async function complete(view: ProjectView, plan: PlannedSubtask[], { caller }: Context): Promise<PlannedSubtask[]> {
  const [policy, skills] = [await trustPolicy(view), await readSkills(view)];
  // Matching by words must choose neither a script, which runs in place of the model, nor a stranger's skill.
  const instructions = skills
    .filter((skill) => !skill.value.script && isUsable(skill, policy))
    .map(({ value }) => value);
  return plan.map((subtask, index) => {
    const { title, description = "", criteria = [], after = [], skill } = subtask;
    checkItems("criteria", criteria.length);
    if (after.some((number) => number < 1 || number > index))
      fail("INVALID_INPUT", `Subtask ${index + 1} can wait only for subtasks before it, counted from 1.`);
    const named = skills.find(({ value }) => value.name === skill);
    if (skill && !named) fail("NOT_FOUND", `This project has no skill "${skill}".`, suggest("See", "skills.list"));
    // It would run outside the agent's sandbox, on the agent's words.
    if (named?.value.script && caller?.certain)
      fail("FORBIDDEN", `${skill} is a script, so only a person can choose it.`);
    return { ...subtask, skill: skill || closestSkill(`${title} ${description}`, instructions) };
  });
}

export async function split(request: Request, context: Context): Promise<SplitResult> {
  const project = await context.project();
  const { task, pieces } = await project.read(async (view) => {
    const task = await splittable(view, request.id, context);
    return { task, pieces: await piecesOf(view, task) };
  });
  const proposal = request.subtasks
    ? { plan: request.subtasks, read: pieces }
    : await (await localRunner(context.session))?.proposeSplit(context, task, request.agent);
  const advice = retryWith("To plan it yourself", { subtasks: null });
  if (!proposal) fail("NOT_CONFIGURED", "Only a computer can have a model plan a split.", advice);
  const plan = await project.readLocal((view) => complete(view, proposal.plan, context));
  if (request.dryRun) return { plan, split: null };

  const sources = proposal.read.map(({ hash, authors }) => ({ hash, authors }));
  const value: SplitValue = { sources, agent: request.agent ?? null, subtasks: [] };
  return project.write({
    queue: false,
    async plan(view, newId) {
      const parent = await splittable(view, task.id, context);
      const id = `${parent.id}-${newId().slice(0, 8)}`;
      // What an agent writes is as trusted as its run, like all else that it writes.
      const { actor, note = { origin: "split", thread: id } } = attribute(parent, context.caller, {});
      const made: SplitValue["subtasks"] = [];
      const intents = plan.map(({ title, description, criteria, after = [], skill = null }): Intent => {
        const earlier = made.filter((_, index) => after.includes(index + 1));
        const subtask = { task: newId(), wave: Math.max(0, ...earlier.map(({ wave }) => wave)) + 1, skill };
        made.push(subtask);
        const card = compactCard({
          title,
          parent: parent.id,
          priority: parent.card.priority,
          startAt: parent.card.startAt,
          dependsOn: earlier.length > 0 ? earlier.map((other) => other.task) : parent.derived.dependsOn,
          criteria: criteria?.map((text) => ({ text, done: false })),
          autoClaim: !request.hold,
        });
        const creation = { type: "create", task: subtask.task, status: "todo", assignee: null } as const;
        return { ...creation, card, description, actor, note: { ...note, split: id } };
      });
      value.subtasks = made;
      return [...intents, SPLIT.put(id, value)];
    },
    result: async (view) => ({ plan, split: await presentSplit(view, task, value) }),
  });
}
