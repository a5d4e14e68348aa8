import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { useQuery } from "../data/query.ts";
import { Field } from "../ui/parts.tsx";

export function SkillField({ chosen, required }: { chosen?: string | null; required?: boolean }): JSX.Element {
  const [value, setValue] = useState(chosen ?? "");
  const { skills = [] } = useQuery("skills.list", {}, { lazy: true }).data ?? {};
  const names = new Set([...(chosen ? [chosen] : []), ...skills.map(({ name }) => name)]);
  return (
    <Field label="Skill">
      <select
        name="skill"
        required={required}
        value={value}
        onChange={({ currentTarget }) => setValue(currentTarget.value)}
      >
        <option value="">None</option>
        {[...names].map((name) => (
          <option key={name}>{name}</option>
        ))}
      </select>
    </Field>
  );
}
