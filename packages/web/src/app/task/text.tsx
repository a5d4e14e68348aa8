import type { Task } from "@openmates/sdk";
import type { JSX } from "preact";
import { draft } from "../data/drafts.ts";
import { canWrite } from "../data/projects.ts";
import { act, call } from "../data/query.ts";
import { Document } from "../ui/document.tsx";
import { keyName } from "../ui/keys.ts";

export function Title({ task }: { task: Task }): JSX.Element {
  const typed = draft(`title ${task.task_id}`);
  async function save(): Promise<void> {
    const sent = typed.value;
    const title = sent?.replace(/\s*\n\s*/g, " ").trim();
    if (title && title !== task.title && !(await act("tasks.edit", { id: task.task_id, title }))) return;
    if (typed.value === sent) typed.value = undefined;
  }
  return (
    <textarea
      class="bare task-title"
      aria-label="Title"
      dir="auto"
      rows={1}
      readOnly={!canWrite.value}
      value={typed.value ?? task.title}
      onInput={({ currentTarget }) => (typed.value = currentTarget.value)}
      onBlur={save}
      onKeyDown={(event) => {
        const key = keyName(event);
        if (key !== "Enter" && key !== "Escape") return;
        event.preventDefault();
        if (key === "Escape") typed.value = undefined;
        event.currentTarget.blur();
      }}
    />
  );
}

export function Description({ task }: { task: Task }): JSX.Element {
  return (
    <Document
      id={task.task_id}
      name="description"
      text={task.description ?? ""}
      version={task.version}
      save={async (description, base) => {
        const saved = await call("tasks.edit", { id: task.task_id, description, descriptionBase: base.text });
        return (saved as Task).version;
      }}
    />
  );
}
