import type { Skill } from "@openmates/automation/types";
import { act, call } from "../data/query.ts";
import { askForm } from "../ui/dialog.tsx";
import { Input, TextArea } from "../ui/form.tsx";
import { saveEdit } from "../ui/save-edit.tsx";

const MANIFEST = "SKILL.md";

export function newSkill(): Promise<unknown> {
  const fields = (
    <>
      <Input label="Name" name="name" placeholder="release-notes" required />
      <Input label="When an agent should use it" name="description" required />
      <TextArea label="Instructions" name="body" rows={10} required />
    </>
  );
  return askForm({ title: "New skill", fields, action: "Create" }, ({ name = "", description, body }) => {
    const slug = name.trim().toLowerCase().replace(/\s+/g, "-");
    // A JSON string is a YAML string too, whatever it holds.
    const text = `---\nname: ${JSON.stringify(slug)}\ndescription: ${JSON.stringify(description)}\n---\n\n${body}\n`;
    return act("skills.add", { text });
  });
}

export function editSkill(began: { skill: Skill; texts: Record<string, string | null> }): Promise<unknown> {
  const { name } = began.skill;
  const textOf = ({ texts }: typeof began): string => texts[MANIFEST] ?? "";
  const fields = <TextArea label={MANIFEST} name="text" class="mono" rows={16} defaultValue={textOf(began)} required />;
  return askForm({ title: `Edit ${name}`, fields, action: "Save" }, ({ text }) =>
    saveEdit({
      began,
      changed: { [MANIFEST]: textOf },
      read: () => call("skills.show", { name }),
      write: ({ skill }) => call("skills.add", { text, replaces: skill.hash }),
    }),
  );
}
