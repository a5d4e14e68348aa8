import { type ActivityEntry, type TaskDetails, withPresentNames } from "@openmates/host";
import type { Cli } from "../core/cli.ts";
import { block, fileSize, line, lines, localTime } from "../terminal/text.ts";
import { idOf } from "./tasks.ts";

function happening({ event_type, previous_status, next_status, deleted_at, entry_id }: ActivityEntry): string {
  if (event_type === "created") return `created it, in ${next_status}`;
  if (event_type === "status") return `${previous_status} → ${next_status}`;
  return deleted_at === null ? `commented (${entry_id.slice(0, 8)})` : `commented, deleted ${localTime(deleted_at)}`;
}

export function entryText(entry: ActivityEntry, { out }: Cli): string {
  const thread = entry.thread_id ? `, thread ${entry.thread_id}` : "";
  const actor = entry.actor_identity
    ? `${entry.actor_display_name} (for ${entry.account_name}${thread})`
    : entry.actor_display_name;
  const heading = [out.paint("dim", localTime(entry.created_at)), out.paint("bold", line(actor)), happening(entry)];
  if (entry.imported) {
    const { author, created_at } = entry.imported;
    heading.push(`(imported${author ? `, by ${line(author)}` : ""}${created_at ? `, ${localTime(created_at)}` : ""})`);
  }
  if (entry.edited_at !== undefined)
    heading.push(`(edited ${entry.edited_by ? `by ${line(entry.edited_by)}, ` : ""}${localTime(entry.edited_at)})`);
  if (entry.pending) heading.push("(queued)");
  const message =
    entry.kind === "comment" ? withPresentNames(entry.message?.trimEnd() ?? "(cannot be read)", entry.mentions) : "";
  const files = entry.attachments.map(({ name, size }) => `    Attached: ${line(name)} (${fileSize(size)})`);
  return lines(heading.join("  "), message && block(message, "    "), files);
}

/** A pasted log must not push the task itself off the screen. */
const SHOWN_LINES = 12;
const SHOWN_CHARACTERS = 1200;

/** @param inFull - Long comments are not cut short. */
export function newestCommentsText(task: TaskDetails, cli: Cli, inFull: boolean): string {
  const id = idOf(task);
  const texts = (task.comments ?? []).map((entry) => {
    const whole = entry.message?.trimEnd() ?? "";
    const start = whole
      .slice(0, SHOWN_CHARACTERS)
      .replace(/\p{Cs}$/u, "")
      .split("\n", SHOWN_LINES)
      .join("\n");
    if (inFull || start.length === whole.length) return entryText(entry, cli);
    const command = cli.command("tasks.activity.show", { id, entry: entry.entry_id.slice(0, 8) });
    return lines(
      entryText({ ...entry, message: `${start}…` }, cli),
      cli.out.paint("dim", `    For the rest: ${command}`),
    );
  });
  if (!task.more_comments) return texts.length > 0 ? lines("Comments", texts) : "";
  return lines(
    `Newest comments ${cli.out.paint("dim", `(for all: ${cli.command("tasks.activity.list", { id })})`)}`,
    texts,
  );
}
