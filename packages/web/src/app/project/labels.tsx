import { Tag } from "lucide-preact";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { inBrowser } from "../data/connection.ts";
import { canWrite, pathTo } from "../data/projects.ts";
import { act, useQuery } from "../data/query.ts";
import { showDone } from "../data/toasts.ts";
import { askForm, confirmLoss } from "../ui/dialog.tsx";
import { Input } from "../ui/form.tsx";
import { counted } from "../ui/format.ts";
import { Label } from "../ui/marks.tsx";
import { Button, Empty, More, Problem, Section } from "../ui/parts.tsx";

const FIRST_LABELS = 100;
const undoing = (): string => (inBrowser() ? "" : " “openmates tasks undo” takes this back.");

async function rename(label: string): Promise<void> {
  const fields = <Input label="Name" name="name" defaultValue={label} required />;
  const text = `It changes on every task and in every view. If the new name is in use, the two become one.${undoing()}`;
  const change = await askForm({ title: `Rename ${label}`, text, fields, action: "Rename" }, ({ name = "" }) =>
    act("labels.rename", { label, name }),
  );
  if (change) showDone(`Renamed it on ${counted(change.tasks, "task")}.`);
}

async function remove(label: string, total: number): Promise<void> {
  if (!(await confirmLoss(`Delete ${label}?`, `It comes off ${counted(total, "task")}.${undoing()}`))) return;
  const change = await act("labels.delete", { label });
  if (change) showDone(`Took it off ${counted(change.tasks, "task")}.`);
}

export function Labels(): JSX.Element {
  const [limit, setLimit] = useState(FIRST_LABELS);
  const { data, error } = useQuery("labels.list", {});
  if (!data) return <Problem error={error} />;
  if (data.labels.length === 0) return <Empty icon={Tag} title="No task has a label" />;
  return (
    <Section title="Labels" count={data.labels.length}>
      <ul class="rows">
        {data.labels.slice(0, limit).map(({ label, open, total }) => (
          <li key={label} class="entry">
            <a class="grow" href={`${pathTo("tasks")}?${new URLSearchParams({ view: "list", label })}`}>
              <span class="row">
                <Label label={label} />
              </span>
              <span class="muted">{`${open} open, ${total} in all`}</span>
            </a>
            {canWrite.value && (
              <>
                <Button class="small" label={`Rename ${label}`} onClick={() => rename(label)}>
                  Rename
                </Button>
                <Button class="small ghost" label={`Delete ${label}`} onClick={() => remove(label, total)}>
                  Delete
                </Button>
              </>
            )}
          </li>
        ))}
      </ul>
      <More when={data.labels.length > limit} onClick={() => setLimit(limit * 3)} />
    </Section>
  );
}
