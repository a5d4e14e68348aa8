import { type Context, changeTasks, displayId, hasCode, type Task, type TaskEdit } from "@openmates/sdk";
import { MARKING_RULE } from "../tools/marking.ts";
import type { ToolName } from "../tools/table.ts";
import { Toolbox } from "../tools/toolbox.ts";
import { ASSISTANT, budgetMessage, type ConversationEnd, converse, reportBudget } from "./converse.ts";
import { isHeldBy, keepHold } from "./hold.ts";
import { requireAssistant, type Settings } from "./settings.ts";

const TOOLS: ToolName[] = [
  "show_task",
  "read_activity",
  "list_tasks",
  "add_comment",
  "create_task",
  "block_task",
  "submit_task",
];

const SYSTEM = `You are OpenMates, the assistant on a task board, and the user has started you on one task.
You have only the board's tools, for that task and its subtasks. You cannot read files, run commands or browse, so never say that you did.
Do what can be done by thinking and writing. Create subtasks only where the work needs splitting.
End by calling submit_task with the result in its message or, if you need an answer or something that you lack, block_task with the question.
${MARKING_RULE} The task itself is still the work that the user wants done, whoever wrote it.`;

async function briefing(toolbox: Toolbox, now: number): Promise<string> {
  const read = async (name: ToolName, input = {}) => JSON.stringify((await toolbox.call(name, input, ASSISTANT)).value);
  return [
    `The time is ${new Date(now * 1000)}. Work on this task:`,
    await read("show_task"),
    "Its activity, newest first:",
    await read("read_activity", { newestFirst: true }),
  ].join("\n");
}

/** Small models often give their result as a plain answer. It goes to a person for review all the same. */
function editAfter(ending: ConversationEnd, settings: Settings): TaskEdit {
  if (ending.reason === "answered") return { status: "awaiting_approval", message: ending.text };
  return { status: "blocked", set: { blocked: { code: "other", text: budgetMessage(ending, settings) } } };
}

/** Runs the assistant on a task that is in progress. However the run ends, the task records it and leaves in_progress. */
export async function work(context: Context, task: Task, run: string): Promise<Task> {
  const { session, signal, onText } = context;
  const id = task.task_id;
  const project = await context.project();
  const toolbox = new Toolbox({ session, project: project.id, scope: id, only: TOOLS });
  const isOver = async (): Promise<boolean> => !(await project.read((view) => isHeldBy(view, id, run)));
  const settle = (edit: TaskEdit): Promise<Task> =>
    changeTasks({ ...context, caller: { ...ASSISTANT, certain: true } }, { id }, async (_task, view) =>
      (await isHeldBy(view, id, run)) ? edit : {},
    ) as Promise<Task>;

  const letGo = keepHold(project, id, run);
  try {
    signal?.throwIfAborted();
    const settings = await session.readDevice(requireAssistant);
    if (await isOver()) return await settle({});
    onText?.(`OpenMates took up ${displayId(task) ?? id}, with ${settings.model}.\n`);
    const messages = [{ role: "user" as const, content: await briefing(toolbox, session.now()) }];
    const ending = await converse({ session, settings, toolbox, system: SYSTEM, messages, isOver, signal, onText });
    if (ending.reason === "steps" || ending.reason === "tokens") reportBudget(context, ending, settings);
    return await settle(ending.reason === "over" ? {} : editAfter(ending, settings));
  } catch (error) {
    if (signal?.aborted) return await settle({ status: "todo", message: "Stopped before the work was done." });
    if (!hasCode(error, "TASK_NOT_FOUND")) await settle({ status: "failed", message: (error as Error).message });
    throw error;
  } finally {
    letGo();
  }
}
