import type { Status } from "@openmates/protocol/vocabulary";
import type { FieldChange, NameWith, Task } from "@openmates/sdk";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { OutputOf } from "../data/connection.ts";
import { canWrite } from "../data/projects.ts";
import { act, useQuery } from "../data/query.ts";
import { showDone, showError } from "../data/toasts.ts";
import { mayTakeOver } from "../tasks/change-status.tsx";
import { askForm } from "../ui/dialog.tsx";
import { dayAndTime, inWords } from "../ui/format.ts";
import { Button, More, Problem, Time } from "../ui/parts.tsx";
import { STATUS_NAMES } from "../ui/vocabulary.ts";
import { Actor } from "./activity.tsx";

type HistoryEntry = OutputOf<"tasks.history">["history"][number];

const FIRST_VERSIONS = 30;
/** The board loads none of the SDK's code, so its table of fields checks this list by type. */
const TIME_FIELDS: Record<NameWith<{ format: "time" | "time or day" }>, true> = { due: true, start_at: true };

const RESTORABLE: Record<Exclude<NameWith<{ revert: "restore" }>, "position">, true> = {
  title: true,
  status: true,
  assignee: true,
  description: true,
  labels: true,
  priority: true,
  auto_claim: true,
  criteria: true,
  due: true,
  start_at: true,
  milestone: true,
  estimate: true,
  parent_id: true,
  depends_on: true,
  discovered_from: true,
  blocked_reason: true,
};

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
        {field === "metadata" && "Changed by an app"}
        <del>{only(before, after)}</del>
        <ins>{only(after, before)}</ins>
      </span>
    </div>
  );
}

/** What going back to before these versions, which are newest first, would do to each field. */
function reversalOf(later: HistoryEntry[]): FieldChange[] {
  const changes = new Map<string, FieldChange>();
  for (const { field, old, new: value } of later.flatMap((entry) => entry.changes)) {
    const now = changes.get(field) ?? { old: value };
    if (field in RESTORABLE) changes.set(field, { field, old: now.old, new: old });
  }
  return [...changes.values()].filter((change) => JSON.stringify(change.old) !== JSON.stringify(change.new));
}

function askRestore(task: Task, versions: HistoryEntry[], toVersion: number): unknown {
  const changes = reversalOf(versions.filter(({ version }) => version > toVersion));
  if (changes.length === 0) return showDone(`The task already reads as it did at version ${toVersion}.`);
  const fields = changes.map((change) => (
    <label key={change.field} class="row">
      <input type="checkbox" name={change.field} defaultChecked />
      <div class="grow">
        <Change {...change} />
      </div>
    </label>
  ));
  const text = "This is what will change. Untick whatever should stay as it is now.";
  return askForm({ title: `Restore version ${toVersion}`, text, fields, action: "Restore" }, async (ticked) => {
    const only = Object.keys(ticked);
    if (only.length === 0) return showError({ message: "Tick at least one field to restore." });
    if ((ticked.status || ticked.assignee) && !(await mayTakeOver([task]))) return undefined;
    // It is refused if the task has changed since the preview was made.
    await act("tasks.restore", { id: task.task_id, toVersion, only, ifVersion: versions[0]?.version });
    return true;
  });
}

export function History({ task }: { task: Task }): JSX.Element {
  const { task_id: id, version: current } = task;
  const [limit, setLimit] = useState(FIRST_VERSIONS);
  const { data, error } = useQuery("tasks.history", { id, limit }, { keep: true });
  const versions = data?.history.toSorted((a, b) => b.version - a.version) ?? [];
  const restore = (toVersion: number): unknown => askRestore(task, versions, toVersion);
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
