import type { RunnerLimits } from "@openmates/automation/types";
import type { JSX } from "preact";
import { quietHoursText } from "../../shared/wording.ts";
import { draft } from "../data/drafts.ts";
import { call } from "../data/query.ts";
import { showDone } from "../data/toasts.ts";
import { Input, Submit } from "../ui/form.tsx";
import { saveEdit } from "../ui/save-edit.tsx";

const FIELDS: [field: string, label: string, textOf: (limits: RunnerLimits) => string][] = [
  ["runs", "Runs at once", ({ runs }) => String(runs)],
  ["minutes", "Minutes for each run", ({ minutes }) => String(minutes)],
  ["tokensPerDay", "Tokens a day", ({ tokens_per_day }) => String(tokens_per_day)],
  ["chain", "Runs in a row that start runs", ({ chain }) => String(chain)],
  ["waitHours", "Hours that a question waits", ({ wait_hours }) => String(wait_hours)],
  ["quietHours", "Quiet hours", quietHoursText],
];

const A_NUMBER = { inputMode: "decimal", pattern: "\\d*\\.?\\d+", title: "A number", required: true };

/** A field that has not been typed in follows changes from elsewhere, and is not sent. */
export function LimitsForm({ limits }: { limits: RunnerLimits }): JSX.Element {
  const editing = draft<{ began: RunnerLimits; values: Record<string, string> }>("limits");
  const { began = limits, values = {} } = editing.value ?? {};

  async function save(event: SubmitEvent): Promise<void> {
    event.preventDefault();
    const sent = editing.value;
    const { quietHours, ...numbers } = values;
    const input = Object.fromEntries(Object.entries(numbers).map(([field, text]) => [field, Number(text)]));
    const saved = await saveEdit({
      began,
      changed: Object.fromEntries(FIELDS.filter(([field]) => field in values).map(([, ...part]) => part)),
      read: async () => (await call("runner.limits", {})).limits,
      write: () => call("runner.limits", { ...input, quietHours }),
    });
    if (!saved) return;
    editing.value = editing.value === sent ? undefined : editing.value && { ...editing.value, began: saved.limits };
    showDone("Saved the limits.");
  }

  return (
    <form class="inline-form" onSubmit={save}>
      {FIELDS.map(([field, label, textOf]) => (
        <Input
          key={field}
          label={label}
          type="text"
          {...(field === "quietHours" ? { placeholder: "None, or 22:00-07:00" } : A_NUMBER)}
          value={values[field] ?? textOf(limits)}
          onInput={({ currentTarget: { value } }) => (editing.value = { began, values: { ...values, [field]: value } })}
        />
      ))}
      <Submit class="primary" label="Save limits" />
    </form>
  );
}
