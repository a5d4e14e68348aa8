import type { Skill } from "@openmates/automation/types";
import type { Signal } from "@preact/signals";
import type { JSX } from "preact";
import { clearOnceSent, discard, draft } from "../data/drafts.ts";
import { act, call } from "../data/query.ts";
import { askForm } from "../ui/dialog.tsx";
import { DraftArea, Input, TextArea } from "../ui/form.tsx";
import { Button } from "../ui/parts.tsx";
import { saveEdit } from "../ui/save-edit.tsx";

const MANIFEST = "SKILL.md";

export function newSkill(): Promise<unknown> {
  const kept = draft("new skill");
  const fields = (
    <>
      <Input label="Name" name="name" placeholder="release-notes" required />
      <Input label="When an agent should use it" name="description" required />
      <DraftArea kept={kept} label="Instructions" name="body" rows={10} required />
    </>
  );
  return askForm({ title: "New skill", fields, action: "Create" }, ({ name = "", description, body }) => {
    const slug = name.trim().toLowerCase().replace(/\s+/g, "-");
    // A JSON string is a YAML string too, whatever it holds.
    const text = `---\nname: ${JSON.stringify(slug)}\ndescription: ${JSON.stringify(description)}\n---\n\n${body}\n`;
    return clearOnceSent(kept, act("skills.add", { text }));
  });
}

/** What was typed, and the text that it was edited from. */
type Editing = Signal<{ typed: string; base: string } | undefined>;

function Manifest({ kept, text }: { kept: Editing; text: string }): JSX.Element {
  const { typed = text, base = text } = kept.value ?? {};
  return (
    <>
      <TextArea
        label={MANIFEST}
        name="text"
        class="mono"
        rows={16}
        required
        value={typed}
        onInput={({ currentTarget }) => (kept.value = { typed: currentTarget.value, base })}
      />
      {typed !== text && (
        <Button class="small ghost" onClick={() => discard(kept)}>
          Discard my changes
        </Button>
      )}
    </>
  );
}

export function editSkill(began: { skill: Skill; texts: Record<string, string | null> }): Promise<unknown> {
  const { name } = began.skill;
  const textOf = ({ texts }: typeof began): string => texts[MANIFEST] ?? "";
  const kept: Editing = draft(`skill ${name}`);
  const fields = <Manifest kept={kept} text={textOf(began)} />;
  return askForm({ title: `Edit ${name}`, fields, action: "Save" }, ({ text }) =>
    clearOnceSent(
      kept,
      saveEdit({
        // A draft may be older than the text that this form opened on.
        began: { ...began, texts: { [MANIFEST]: kept.value?.base ?? textOf(began) } },
        changed: { [MANIFEST]: textOf },
        read: () => call("skills.show", { name }),
        write: ({ skill }) => call("skills.add", { text, replaces: skill.hash }),
      }),
    ),
  );
}
