import type { Task } from "@openmates/sdk";
import { Plus } from "lucide-preact";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { canWrite } from "../data/projects.ts";
import { useQuery } from "../data/query.ts";
import { newTask } from "../tasks/create.tsx";
import { Holder } from "../ui/marks.tsx";
import { IconButton, More, Section } from "../ui/parts.tsx";
import { Related } from "./related.tsx";

const FIRST_SUBTASKS = 50;
const INDENT = 22;

export function Subtasks({ task }: { task: Task }): JSX.Element | null {
  const [most, setMost] = useState(FIRST_SUBTASKS);
  const [root, ...below] =
    useQuery("tasks.tree", task.subtask_progress && { id: task.task_id, all: true }).data?.tasks ?? [];
  const progress = root?.progress;
  if (!progress && !canWrite.value) return null;
  const actions = (
    <>
      {progress && <progress aria-label="Subtasks finished" value={progress.closed} max={progress.total} />}
      {canWrite.value && <IconButton icon={Plus} label="Add a subtask" onClick={() => newTask({ parent: task })} />}
    </>
  );
  return (
    <Section title="Subtasks" count={progress ? `${progress.closed}/${progress.total}` : 0} actions={actions}>
      {below.length > 0 && (
        <ul class="rows compact">
          {below.slice(0, most).map((subtask) => (
            <li key={subtask.task_id} style={{ paddingLeft: `${Math.min(subtask.depth - 1, 8) * INDENT}px` }}>
              <Related task={subtask}>
                {subtask.progress && (
                  <span class="muted">
                    {subtask.progress.closed}/{subtask.progress.total}
                  </span>
                )}
                <Holder task={subtask} />
              </Related>
            </li>
          ))}
        </ul>
      )}
      <More when={below.length > most} class="small" onClick={() => setMost(most * 4)} />
    </Section>
  );
}
