import type { Status } from "@openmates/protocol/vocabulary";
import type { FieldChange, NameWith, Task } from "@openmates/sdk";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { canWrite } from "../data/projects.ts";
import { act, useQuery } from "../data/query.ts";
import { mayTakeOver } from "../tasks/change-status.tsx";
import { dayAndTime, inWords } from "../ui/format.ts";
import { Button, More, Problem, Time } from "../ui/parts.tsx";
import { STATUS_NAMES } from "../ui/vocabulary.ts";
import { Actor } from "./activity.tsx";

const FIRST_VERSIONS = 30;
/** The board loads none of the SDK's code, so its table of fields checks this list by type. */
const TIME_FIELDS: Record<NameWith<{ format: "time" | "time or day" }>, true> = { due: true, start_at: true };

function show(value: unknown, field: string): string {
  if (value === null || value === undefined) return "";
  if (Array.isArray(value)) return value.map((item) => show(item, field)).join(field === "criteria" ? "\n" : ", ");
  if (typeof value === "number" && field in TIME_FIELDS) return dayAndTime(value);
  if (typeof value !== "object") return field === "status" ? STATUS_NAMES[value as Status] : String(value);
  const { text, done, title, id } = value as Record<string, unknown>;
  return `${done ? "✓ " : ""}${text ?? title ?? id ?? JSON.stringify(value)}`;
}

/** Of text with several lines, only those that came or went. */
function Change({ field, old, new: value }: FieldChange): JSX.Element {
  const [before, after] = [old, value].map((own) => show(own, field).split("\n")) as [string[], string[]];
  const only = (lines: string[], others: string[]): string => {
    const shared = new Set(others);
    return lines.filter((line) => !shared.has(line)).join("\n");
  };
  return (
    <div class="change">
      <span class="muted">{inWords(field.replace(/_(id|level)$/, ""))}</span>
      <span>
        <del>{only(before, after)}</del>
        <ins>{only(after, before)}</ins>
      </span>
    </div>
  );
}

export function History({ task }: { task: Task }): JSX.Element {
  const { task_id: id, version: current } = task;
  const [limit, setLimit] = useState(FIRST_VERSIONS);
  const { data, error } = useQuery("tasks.history", { id, limit }, { keep: true });
  const versions = data?.history.toSorted((a, b) => b.version - a.version) ?? [];
  const restore = async (toVersion: number): Promise<unknown> =>
    (await mayTakeOver([task])) && act("tasks.restore", { id, toVersion, ifVersion: current });
  return (
    <>
      <Problem error={error} />
      <ol class="stack timeline">
        {versions.map((entry) => (
          <li key={entry.version} class="stack raised comment">
            <header>
              <span class="chip">Version {entry.version}</span>
              <Actor {...entry} />
              <Time at={entry.created_at} />
              <span class="grow muted">{entry.action !== "edit" && `· ${inWords(entry.action)}`}</span>
              {canWrite.value && entry.version < current && (
                <Button class="small" label={`Restore version ${entry.version}`} onClick={() => restore(entry.version)}>
                  Restore
                </Button>
              )}
            </header>
            {entry.unreadable && <p class="muted">Part of this version cannot be read, and changed nothing.</p>}
            {entry.changes.map((change) => (
              <Change key={change.field} {...change} />
            ))}
          </li>
        ))}
      </ol>
      <More
        when={data && !data.complete}
        class="small"
        text="Show earlier versions"
        onClick={() => setLimit(limit * 3)}
      />
    </>
  );
}
