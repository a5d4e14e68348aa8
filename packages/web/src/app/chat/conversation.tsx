import type { ErrorData } from "@openmates/protocol/errors";
import { AI_NAMES } from "@openmates/protocol/vocabulary";
import { signal } from "@preact/signals";
import { ListTree, MessageSquare, Plus } from "lucide-preact";
import type { InputOf } from "../data/connection.ts";
import { call } from "../data/query.ts";
import { refresh } from "../data/revision.ts";
import { watchRun } from "../runs/watched.ts";
import type { ASSISTANTS } from "../tasks/pickers.tsx";
import { type Option, pick } from "../ui/picker.tsx";
import { type Item, nameOf } from "../ui/vocabulary.ts";

export type Assistant = (typeof ASSISTANTS)[number];

/** Where a request is recorded: in a new task, in an open one, or in a new subtask of that. */
export type Recording = { use?: Item; under?: Item };

const OPEN_TASKS_OFFERED = 3;
const LONGEST_TITLE = 100;

/** How many of this page's requests are on their way, or being answered. */
export const underWay = signal(0);
/** Why a coding agent could not be started, by conversation and turn. */
export const refusals = signal<Record<string, ErrorData>>({});

/** Undefined if the user backs out. */
export async function chooseRecording(assistant: Assistant): Promise<Recording | undefined> {
  const { tasks } = await call("tasks.list", { assign: assistant, sort: "updated", limit: OPEN_TASKS_OFFERED });
  if (tasks.length === 0) return {};
  const titleOf = (task: Item): string => `${nameOf(task)}: ${task.title}`;
  const useOptions = (): Option<Recording>[] => [
    { label: "Start a new task", icon: <Plus />, value: {} },
    ...tasks.flatMap((task) => [
      { label: `Use ${titleOf(task)}`, icon: <MessageSquare />, hint: "As a comment", value: { use: task } },
      { label: `Add to ${titleOf(task)}`, icon: <ListTree />, hint: "As a subtask", value: { under: task } },
    ]),
  ];
  return pick({ label: `${AI_NAMES[assistant]} has open work. Where does this go`, useOptions });
}

function asTask(request: string): Pick<InputOf<"tasks.create">, "title" | "description"> {
  const characters = [...(request.split("\n")[0] ?? "")];
  const title =
    characters.length > LONGEST_TITLE ? `${characters.slice(0, LONGEST_TITLE).join("")}…` : characters.join("");
  return { title, description: title === request ? undefined : request };
}

interface Request {
  project: string;
  /** The conversation. */
  id: string;
  assistant: Assistant;
  message: string;
}

async function handToAgent({ project, assistant, message }: Request, id: string, isOld: boolean): Promise<void> {
  const at = { project, id };
  const [open] = isOld ? (await call("runs.list", { project, task: id, open: true })).runs : [];
  if (open) {
    await call(open.question?.kind === "question" ? "runs.answer" : "runs.steer", { ...at, message });
    return watchRun(open.run_id, project);
  }
  if (isOld) await call("tasks.activity.add", { ...at, message });
  const sent = await call("tasks.run", { ...at, agent: assistant, detach: true });
  for (const { run } of [sent].flat()) watchRun(run.run_id, project);
}

async function deliver(request: Request, recording: Recording | undefined): Promise<unknown> {
  if (!recording) return call("chats.send", request);
  const { project, assistant, message } = request;
  const { use, under } = recording;
  const isBuiltIn = assistant === "openmates";
  const placing = { parent: under?.task_id, assign: isBuiltIn ? assistant : undefined };
  const { task_id: task } = use ?? (await call("tasks.create", { project, ...asTask(message), ...placing }));
  if (use && isBuiltIn) await call("tasks.activity.add", { project, id: task, message });
  const { turns } = await call("chats.send", { ...request, task });
  if (isBuiltIn) return;
  return handToAgent(request, task, !!use).catch((error) => {
    refusals.value = { ...refusals.value, [`${request.id} ${turns.length}`]: error };
  });
}

/** Throws if the request did not reach the conversation. What goes wrong after that is shown there. */
export async function ask(request: Request, recording?: Recording): Promise<void> {
  underWay.value++;
  try {
    await deliver(request, recording);
  } catch (error) {
    // Deleting a conversation ends its answer.
    if ((error as ErrorData).next?.operation !== "chats.list") throw error;
  } finally {
    underWay.value--;
    refresh();
  }
}
