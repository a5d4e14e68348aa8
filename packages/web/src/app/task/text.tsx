import type { Task } from "@openmates/sdk";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { draft } from "../data/drafts.ts";
import { canWrite } from "../data/projects.ts";
import { call } from "../data/query.ts";
import { Document } from "../ui/document.tsx";
import { keyName } from "../ui/keys.ts";
import { Callout } from "../ui/parts.tsx";
import { saveEdit } from "../ui/save-edit.tsx";

export function Title({ task: { task_id: id, title: shown } }: { task: Task }): JSX.Element {
  const editing = draft<{ typed: string; began: string; refused?: true }>(`title ${id}`);
  /** False for a title that an earlier page left half typed. */
  const [touched, setTouched] = useState(false);
  async function save(): Promise<void> {
    const sent = editing.value;
    if (!sent) return;
    const title = sent.typed.replace(/\s*\n\s*/g, " ").trim();
    const saved =
      [sent.began, shown, ""].includes(title) ||
      (await saveEdit({
        began: sent.began,
        changed: { Title: String },
        read: async () => (await call("tasks.show", { id })).title,
        // With `ifVersion` it could not be queued. The outbox reports a clash itself.
        write: () => call("tasks.edit", { id, title }),
      }));
    if (editing.value === sent) editing.value = saved ? undefined : { ...sent, refused: true };
    else if (saved && editing.value) editing.value = { ...editing.value, began: title };
  }
  return (
    <>
      <textarea
        class="bare task-title"
        aria-label="Title"
        dir="auto"
        rows={1}
        readOnly={!canWrite.value}
        value={editing.value?.typed ?? shown}
        onInput={({ currentTarget }) =>
          (editing.value = { typed: currentTarget.value, began: editing.value?.began ?? shown })
        }
        onFocus={() => setTouched(true)}
        onBlur={save}
        onKeyDown={(event) => {
          const key = keyName(event);
          if (key !== "Enter" && key !== "Escape") return;
          event.preventDefault();
          if (key === "Escape") editing.value = undefined;
          event.currentTarget.blur();
        }}
      />
      {editing.value && (editing.value.refused || !touched) && (
        <Callout tone="warn" action={{ label: "Discard mine", run: () => (editing.value = undefined) }}>
          This title is not saved. The task is called “{shown}”.
        </Callout>
      )}
    </>
  );
}

export function Description({ task }: { task: Task }): JSX.Element {
  return (
    <Document
      id={task.task_id}
      name="description"
      mentions
      attachTo={task.task_id}
      text={task.description ?? ""}
      save={(description, descriptionBase) => call("tasks.edit", { id: task.task_id, description, descriptionBase })}
    />
  );
}
