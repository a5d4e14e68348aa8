import type { Task } from "@openmates/sdk";
import { Pencil, Plus, X } from "lucide-preact";
import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { bind, clearSent, draft } from "../data/drafts.ts";
import { canWrite } from "../data/projects.ts";
import { act } from "../data/query.ts";
import { Submit } from "../ui/form.tsx";
import { keyName } from "../ui/keys.ts";
import { Button, IconButton, Section } from "../ui/parts.tsx";

interface RowProps {
  id: string;
  number: number;
  text: string;
  done: boolean;
}

const rewordingOf = ({ id, text }: RowProps) => draft(`criterion ${text} ${id}`);

function Rewording(props: RowProps): JSX.Element {
  const { id, number, text: ifText } = props;
  const typed = rewordingOf(props);
  const input = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => input.current?.focus(), []);
  const close = () => (typed.value = undefined);
  async function save(event: Event): Promise<void> {
    event.preventDefault();
    if (await act("tasks.criteria.edit", { id, number, text: typed.value ?? "", ifText })) close();
  }
  return (
    <form class="row criterion" onSubmit={save}>
      <input
        ref={input}
        class="grow"
        aria-label={`Criterion ${number}`}
        required
        value={typed.value}
        onInput={({ currentTarget }) => (typed.value = currentTarget.value)}
        onKeyDown={(event) => {
          if (keyName(event) !== "Escape") return;
          event.stopPropagation();
          close();
        }}
      />
      <Button class="small" onClick={close}>
        Cancel
      </Button>
      <Submit class="small primary" label="Save" />
    </form>
  );
}

function Row(props: RowProps): JSX.Element {
  const { id, number, text, done } = props;
  const typed = rewordingOf(props);
  if (typed.value !== undefined) return <Rewording {...props} />;
  const chosen = { id, number, ifText: text };
  return (
    <div class="row criterion">
      <label class="row grow">
        <input
          type="checkbox"
          checked={done}
          disabled={!canWrite.value}
          onChange={() => act(done ? "tasks.criteria.uncheck" : "tasks.criteria.check", chosen)}
        />
        <span class={done ? "muted" : ""}>{text}</span>
      </label>
      {canWrite.value && (
        <>
          <IconButton
            icon={Pencil}
            class="on-hover"
            label={`Edit criterion ${number}`}
            onClick={() => (typed.value = text)}
          />
          <IconButton
            icon={X}
            class="on-hover"
            label={`Remove criterion ${number}`}
            onClick={() => act("tasks.criteria.remove", chosen)}
          />
        </>
      )}
    </div>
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
          <Row key={text} id={id} number={index + 1} text={text} done={done} />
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
