import type { JSX } from "preact";
import { isOwner } from "../data/projects.ts";
import { act, call, useQuery } from "../data/query.ts";
import { saveEdit } from "../ui/clash.tsx";
import { askForm } from "../ui/dialog.tsx";
import { Button, Field, Problem, Section } from "../ui/parts.tsx";

function rename(current: string): Promise<unknown> {
  const fields = (
    <Field label="Name">
      <input name="name" defaultValue={current} required />
    </Field>
  );
  return askForm<unknown>(
    { title: "Rename the project", fields, action: "Rename" },
    ({ name }) =>
      name === current ||
      saveEdit({
        began: current,
        changed: { Name: String },
        read: async () => (await call("projects.settings", {})).settings.name,
        write: () => call("projects.settings", { name }),
      }),
  );
}

export function Settings(): JSX.Element {
  const { data, error } = useQuery("projects.settings", {});
  if (!data) return <Problem error={error} />;
  const { name, review } = data.settings;
  return (
    <Section title="Settings">
      <ul class="rows">
        <li class="entry">
          <span class="grow">
            <strong>Name</strong>
            <span class="muted">{name}</span>
          </span>
          {isOwner.value && (
            <Button class="small" onClick={() => rename(name)}>
              Rename
            </Button>
          )}
        </li>
        <li>
          <label class="entry">
            <span class="grow">
              <strong>Review agents' work</strong>
              <span class="muted">A task that an AI finishes waits for a person's approval.</span>
            </span>
            <input
              type="checkbox"
              class="switch"
              checked={review}
              disabled={!isOwner.value}
              onChange={() => act("projects.settings", { review: !review })}
            />
          </label>
        </li>
      </ul>
    </Section>
  );
}
