import type { Schedule, ScheduleResult } from "@openmates/automation/types";
import { AI_NAMES, GRANTED_AIS } from "@openmates/protocol/vocabulary";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { can } from "../data/connection.ts";
import { clearOnceSent, draft } from "../data/drafts.ts";
import { act, call, useQuery } from "../data/query.ts";
import { askForm, type FormValues } from "../ui/dialog.tsx";
import { DraftArea, Field, Input, Select, type SelectOption } from "../ui/form.tsx";
import { dotted, inWords } from "../ui/format.ts";
import { saveEdit } from "../ui/save-edit.tsx";
import { SkillField } from "./skill-field.tsx";
import { showSecret } from "./webhook.tsx";

const DAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];
const RHYTHMS = {
  hourly: "Every hour",
  daily: "Every day",
  weekdays: "On weekdays",
  weekly: "Every week",
  cron: "By a cron pattern",
};
const KEEP = "keep";

export const timingOf = ({ when, cron, zone }: Schedule): string => inWords(when) + (cron ? ` (${zone})` : "");

export const workerOf = ({ agent, model, skill, assignee_name }: Schedule): string =>
  dotted(agent && AI_NAMES[agent], model, skill, assignee_name);

function Timing({ schedule }: { schedule?: Schedule }): JSX.Element {
  const { every, at, on = ["Monday"] } = schedule?.rhythm ?? {};
  const [when, setWhen] = useState<string>(schedule ? (every ?? (schedule.cron ? "cron" : KEEP)) : "weekly");
  const [minute, time] = every === "hourly" ? [String(Number(at?.slice(1))), "09:00"] : ["0", at ?? "09:00"];
  // A schedule may have several days, which stay one choice.
  const days = [...new Set([...DAYS, on.join(", ")])].map((day): SelectOption => [day, day]);
  const byWebhook = schedule ? !schedule.cron : when === "webhook";
  const pattern = schedule?.cron ?? "";
  const zone = schedule?.zone ?? new Intl.DateTimeFormat().resolvedOptions().timeZone;
  const rhythms: SelectOption[] = [
    [KEEP, schedule && byWebhook && `As now: ${schedule.when}`],
    ...(schedule && byWebhook ? [] : Object.entries(RHYTHMS)),
    ["webhook", !schedule && can("schedules.rotate") && "On a webhook"],
  ];
  return (
    <div class="fields">
      <Select label="Repeats" name="when" options={rhythms} initial={when} onChange={setWhen} />
      {when === "weekly" && <Select label="Day" name="on" options={days} initial={on.join(", ")} />}
      {when === "hourly" && (
        <Input label="Minute" name="at" type="number" min={0} max={59} defaultValue={minute} required />
      )}
      {["daily", "weekdays", "weekly"].includes(when) && (
        <Input label="Time" name="at" type="time" defaultValue={time} required />
      )}
      {when === "cron" && (
        <Input label="Pattern" name="cron" class="mono" placeholder="30 9 * * 1-5" defaultValue={pattern} required />
      )}
      {!byWebhook && (
        <Field label="Time zone">
          <input name="zone" list="zones" defaultValue={zone} required />
          <datalist id="zones">
            {Intl.supportedValuesOf("timeZone").map((name) => (
              <option key={name} value={name} />
            ))}
          </datalist>
        </Field>
      )}
    </div>
  );
}

function Worker({ schedule }: { schedule?: Schedule }): JSX.Element {
  const { members = [] } = useQuery("projects.members", {}, { lazy: true }).data ?? {};
  const [who, setWho] = useState(
    schedule?.runs ? `agent:${schedule.agent ?? ""}` : schedule?.assignee_name ? KEEP : "unassigned",
  );
  const agents = new Set([...GRANTED_AIS, ...(schedule?.agent ? [schedule.agent] : [])]);
  const workers: SelectOption[] = [
    [KEEP, schedule?.assignee_name && `As now: ${schedule.assignee_name}`],
    ["unassigned", "Anyone"],
    ...members.map(({ account_id, name }): SelectOption => [account_id, name]),
    ...[...agents].map((ai): SelectOption => [`agent:${ai}`, `A run by ${AI_NAMES[ai]}`]),
    ["agent:", "A run of a skill"],
  ];
  return (
    <div class="fields">
      <Select label="For" name="who" options={workers} initial={who} onChange={setWho} />
      {who.startsWith("agent:") && (
        <>
          <SkillField chosen={schedule?.skill} required={who === "agent:" && !schedule?.model} />
          <Input label="Model" name="model" placeholder="The agent's usual one" defaultValue={schedule?.model ?? ""} />
        </>
      )}
    </div>
  );
}

interface Part {
  name: string;
  fields: string[];
  inputOf(values: FormValues): object;
  textOf(schedule: Schedule): string;
}

function textPart(name: string, field: "title" | "description"): Part {
  return { name, fields: [field], inputOf: (values) => ({ [field]: values[field] }), textOf: (own) => own[field] };
}

/** An edit sends only the parts that were changed, so that it keeps what others did to the rest. */
const PARTS: Part[] = [
  textPart("Title", "title"),
  textPart("Description", "description"),
  {
    name: "Repeats",
    fields: ["when", "on", "at", "cron", "zone"],
    inputOf({ when = "", on, at, cron, zone }) {
      return { every: ["cron", "webhook", KEEP].includes(when) ? undefined : when, on, at, cron, zone };
    },
    textOf: timingOf,
  },
  {
    name: "For",
    fields: ["who", "skill", "model"],
    inputOf({ who = "", skill = "", model = "" }) {
      const [, agent] = who.split(":");
      const assign = agent !== undefined ? "unassigned" : who === KEEP ? undefined : who;
      return { assign, agent: agent ?? "", skill, model };
    },
    textOf: (schedule) => workerOf(schedule) || "Anyone",
  },
];

const inputOf = (parts: Part[], values: FormValues) => Object.assign({}, ...parts.map((part) => part.inputOf(values)));

function save(began: Schedule, values: FormValues, first: FormValues): Promise<ScheduleResult | undefined> {
  const { schedule_id: id } = began;
  const parts = PARTS.filter(({ fields }) => fields.some((field) => values[field] !== first[field]));
  return saveEdit({
    began,
    changed: Object.fromEntries(parts.map(({ name, textOf }) => [name, textOf])),
    read: async () => (await call("schedules.show", { id })).schedule,
    write: ({ version }) => call("schedules.edit", { ...inputOf(parts, values), id, ifVersion: version }),
  });
}

/** Edits `schedule`, or makes a new one. */
export async function askSchedule(schedule?: Schedule): Promise<void> {
  const description = draft(schedule ? `schedule ${schedule.schedule_id}` : "new schedule");
  const fields = (
    <>
      <Input label="Each task's title" name="title" defaultValue={schedule?.title} required />
      <DraftArea label="Description" name="description" rows={3} kept={description} saved={schedule?.description} />
      <Timing schedule={schedule} />
      <Worker schedule={schedule} />
    </>
  );
  const form = { title: schedule ? "Edit the schedule" : "New schedule", fields, action: schedule ? "Save" : "Create" };
  const saved = await askForm(form, (values, first) =>
    clearOnceSent(
      description,
      schedule
        ? save(
            schedule,
            values,
            description.value === undefined ? first : { ...first, description: schedule.description },
          )
        : act("schedules.create", { ...inputOf(PARTS, values), webhook: values.when === "webhook" }),
    ),
  );
  if (saved) void showSecret(saved);
}
