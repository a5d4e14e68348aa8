import { isClosed } from "@openmates/protocol/vocabulary";
import type { RelatedTask, Task } from "@openmates/sdk";
import { Plus, X } from "lucide-preact";
import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import { bind, clearSent, draft } from "../data/drafts.ts";
import { canWrite } from "../data/projects.ts";
import { act, useQuery } from "../data/query.ts";
import { newTask } from "../tasks/create.tsx";
import { Holder, StatusIcon } from "../tasks/marks.tsx";
import { nameOf, taskPath } from "../tasks/vocabulary.ts";
import { Button, IconButton, Section } from "../ui/parts.tsx";

const FIRST_SUBTASKS = 50;
const INDENT = 22;

export function Related({ task, children }: { task: RelatedTask; children?: ComponentChildren }): JSX.Element {
  return (
    <a class="related" href={taskPath(task)} title={task.title}>
      <StatusIcon status={task.status} named />
      <span class="task-id">{nameOf(task)}</span>
      <span class={`grow clip ${isClosed(task.status) ? "muted" : ""}`}>{task.title}</span>
      {children}
    </a>
  );
}

export function Criteria({ task: { task_id: id, criteria } }: { task: Task }): JSX.Element | null {
  const typed = draft(`criterion ${id}`);
  async function add(event: Event): Promise<void> {
    event.preventDefault();
    const text = typed.value ?? "";
    if (await act("tasks.criteria.add", { id, text })) clearSent(typed, text);
  }
  if (criteria.length === 0 && !canWrite.value) return null;
  const met = criteria.filter(({ done }) => done).length;
  return (
    <Section title="Acceptance criteria" count={criteria.length > 0 ? `${met}/${criteria.length}` : 0}>
      <div>
        {criteria.map(({ text, done }, index) => (
          <div key={text} class="criterion">
            <label class="row grow">
              <input
                type="checkbox"
                checked={done}
                disabled={!canWrite.value}
                onChange={() =>
                  act(done ? "tasks.criteria.uncheck" : "tasks.criteria.check", { id, number: index + 1, ifText: text })
                }
              />
              <span class={done ? "muted" : ""}>{text}</span>
            </label>
            {canWrite.value && (
              <IconButton
                icon={X}
                class="on-hover"
                label={`Remove criterion ${index + 1}`}
                onClick={() => act("tasks.criteria.remove", { id, number: index + 1, ifText: text })}
              />
            )}
          </div>
        ))}
        {canWrite.value && (
          <form class="criterion" onSubmit={add}>
            <Plus class="muted" />
            <input
              class="bare grow"
              aria-label="Add a criterion"
              placeholder="Add what must be true…"
              required
              {...bind(typed)}
            />
          </form>
        )}
      </div>
    </Section>
  );
}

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
      {below.length > most && (
        <Button class="small" onClick={() => setMost(most * 4)}>
          Show more
        </Button>
      )}
    </Section>
  );
}
