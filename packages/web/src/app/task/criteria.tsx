import type { Task } from "@openmates/sdk";
import { Plus, X } from "lucide-preact";
import type { JSX } from "preact";
import { bind, clearSent, draft } from "../data/drafts.ts";
import { canWrite } from "../data/projects.ts";
import { act } from "../data/query.ts";
import { IconButton, Section } from "../ui/parts.tsx";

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
          <div key={text} class="row criterion">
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
          <form class="row criterion" onSubmit={add}>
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
