import { AI_NAMES } from "@openmates/sdk";
import type { OwnTask, PrimedTask, Priming } from "./prime.ts";
import { marked, OTHERS_TEXT, quoteText } from "./text.ts";

function taskLine({ name, status, title, written_by }: PrimedTask): string {
  return `- ${name} (${status})${marked(written_by)}: ${JSON.stringify(title)}`;
}

function ownTask(task: OwnTask): string {
  return [
    taskLine(task),
    ...(task.rejection ? [quoteText("Sent back, with this reason", task.rejection, "  ")] : []),
    ...task.answers.map((answer) => quoteText("New comment", answer, "  ")),
    ...(task.other_thread ? ["  Another thread holds it."] : []),
  ].join("\n");
}

/** What `prime` found, for a model to read. */
export function primeText({ project, agent, tasks, ready, complete }: Priming): string {
  const quotes = tasks.flatMap(({ rejection, answers }) => [rejection ?? [], answers].flat());
  const hasOthersText = [...tasks, ...ready, ...quotes].some(({ written_by }) => written_by !== null);
  return [
    `# Task board ${JSON.stringify(project)}${agent ? `, for ${AI_NAMES[agent]}` : ""}`,
    hasOthersText && OTHERS_TEXT,
    `## Your tasks\n${tasks.map(ownTask).join("\n") || "None."}`,
    `## Ready to claim\n${ready.map(taskLine).join("\n") || "None."}`,
    !complete && "There are more: list the tasks, or the ready ones, to see them.",
  ]
    .filter(Boolean)
    .join("\n\n");
}
