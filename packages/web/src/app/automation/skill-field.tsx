import type { JSX } from "preact";
import { useQuery } from "../data/query.ts";
import { Select, type SelectOption } from "../ui/form.tsx";

export function SkillField({ chosen, required }: { chosen?: string | null; required?: boolean }): JSX.Element {
  const { skills = [] } = useQuery("skills.list", {}, { lazy: true }).data ?? {};
  const names = new Set([...(chosen ? [chosen] : []), ...skills.map(({ name }) => name)]);
  const options = [...names].map((name): SelectOption => [name, name]);
  return (
    <Select label="Skill" name="skill" required={required} initial={chosen} options={[["", "None"], ...options]} />
  );
}
