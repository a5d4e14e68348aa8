import type { ErrorData } from "@openmates/protocol/errors";
import { AI_NAMES } from "@openmates/protocol/vocabulary";
import type { Task } from "@openmates/sdk";
import { type Signal, signal } from "@preact/signals";
import { ListTree, MessageSquare, Plus } from "lucide-preact";
import type { InputOf } from "../data/connection.ts";
import { call } from "../data/query.ts";
import { refresh } from "../data/revision.ts";
import { watchRun } from "../runs/watched.ts";
import type { ASSISTANTS } from "../tasks/pickers.tsx";
import { type Option, pick } from "../ui/picker.tsx";
import { type Item, nameOf } from "../ui/vocabulary.ts";

export type Assistant = (typeof ASSISTANTS)[number];

/** One request, and what came of it. */
export interface Turn {
  request: string;
  assistant: Assistant;
  reply: string;
  task?: Item;
  error?: ErrorData;
  /** Set while it is being answered. */
  stop?: AbortController;
}

/** Where a request is recorded: in a new task, in an open one, or in a new subtask of that. */
export type Recording = { use?: Item; under?: Item };

const OPEN_TASKS_OFFERED = 3;
const LONGEST_TITLE = 100;

const conversations = new Map<string, Signal<Signal<Turn>[]>>();

/** It lasts as long as the tab. What is worth keeping is in the tasks. */
export function conversationOf(project: string): Signal<Signal<Turn>[]> {
  const turns = conversations.get(project) ?? signal([]);
  conversations.set(project, turns);
  return turns;
}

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

async function answer(project: string, turn: Signal<Turn>, recording: Recording | undefined): Promise<void> {
  const { request: message, assistant, stop } = turn.value;
  const update = (change: Partial<Turn>): void => {
    turn.value = { ...turn.value, ...change };
  };
  const stream = { signal: stop?.signal, onText: (text: string) => update({ reply: turn.value.reply + text }) };
  if (!recording) {
    const turns = conversationOf(project).value.map(({ value }) => value);
    const answered = turns.filter(({ reply, task, error }) => reply && !task && !error);
    const history = answered.flatMap(({ request, reply }) => [
      { role: "user" as const, content: request },
      { role: "assistant" as const, content: reply },
    ]);
    return update({ reply: (await call("chat", { project, message, history }, stream)).reply });
  }

  const { use, under } = recording;
  const isBuiltIn = assistant === "openmates";
  const placing = { parent: under?.task_id, assign: isBuiltIn ? assistant : undefined };
  const task = use ?? (await call("tasks.create", { project, ...asTask(message), ...placing }));
  const at = { project, id: task.task_id };
  update({ task });
  const [open] = use && !isBuiltIn ? (await call("runs.list", { project, task: at.id, open: true })).runs : [];
  if (open) {
    await call(open.question?.kind === "question" ? "runs.answer" : "runs.steer", { ...at, message });
    return watchRun(open.run_id, project);
  }
  if (use) await call("tasks.activity.add", { ...at, message });
  if (isBuiltIn) return update({ task: (await call("tasks.start", at, stream)) as Task });
  const sent = await call("tasks.run", { ...at, agent: assistant, detach: true });
  for (const { run } of [sent].flat()) watchRun(run.run_id, project);
}

export async function ask(project: string, assistant: Assistant, request: string, where?: Recording): Promise<void> {
  const turn = signal<Turn>({ request, assistant, reply: "", stop: new AbortController() });
  const turns = conversationOf(project);
  turns.value = [...turns.value, turn];
  const error = await answer(project, turn, where).catch((failure) => failure);
  turn.value = { ...turn.value, error, stop: undefined };
  refresh();
}
