import type { JSX } from "preact";
import { isOwner } from "../data/projects.ts";
import { act, call, useQuery } from "../data/query.ts";
import { askForm } from "../ui/dialog.tsx";
import { Entry, EntryContent } from "../ui/entry.tsx";
import { Input } from "../ui/form.tsx";
import { Button, Problem, Section } from "../ui/parts.tsx";
import { saveEdit } from "../ui/save-edit.tsx";

function rename(current: string): Promise<unknown> {
  const fields = <Input label="Name" name="name" defaultValue={current} required />;
  const save = (name?: string) =>
    saveEdit({
      began: current,
      changed: { Name: String },
      read: async () => (await call("projects.settings", {})).settings.name,
      write: () => call("projects.settings", { name }),
    });
  const form = { title: "Rename the project", fields, action: "Rename" };
  return askForm<unknown>(form, ({ name }) => name === current || save(name));
}

export function Settings(): JSX.Element {
  const { data, error } = useQuery("projects.settings", {});
  if (!data) return <Problem error={error} />;
  const { name, review } = data.settings;
  return (
    <Section title="Settings">
      <ul class="rows">
        <Entry title="Name" note={name}>
          {isOwner.value && (
            <Button class="small" onClick={() => rename(name)}>
              Rename
            </Button>
          )}
        </Entry>
        <li>
          <label class="entry">
            <EntryContent
              title="Review agents' work"
              note="A task that an AI finishes waits for a person's approval."
            />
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
