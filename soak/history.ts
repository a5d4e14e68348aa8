/** One call that a client made. `mark` is unique: a new task's title, a comment's text or a label. */
export interface Call {
  client: string;
  kind: "create" | "comment" | "label" | "claim" | "done" | "list" | "open" | "sync";
  mark: string;
  /** The task that it was about, or that it was given. */
  task?: string;
  /** `unknown` is a call whose client died, or was told that it may have landed. */
  outcome: "acknowledged" | "refused" | "unknown";
  error?: { code: string; message: string };
}

/** All that one replica shows once the faults have stopped and it has synced. */
export interface Snapshot {
  client: string;
  head: string;
  /** Writes that are still queued, or were rejected. */
  unsent: number;
  tasks: {
    id: string;
    number: string;
    title: string;
    status: string;
    labels: string[];
    holder: string | null;
    time: number;
  }[];
  comments: { task: string; text: string; time: number }[];
}

/** A client writes a line before each call and one after it. The last line about a call stands. */
export function parseHistory(lines: string): Call[] {
  const calls = lines
    .split("\n")
    .slice(0, -1)
    .map((line): Call => JSON.parse(line));
  return [...new Map(calls.map((call) => [call.mark, call])).values()];
}
