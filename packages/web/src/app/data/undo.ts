import { hasCode } from "@openmates/protocol/errors";
import { displayId } from "@openmates/protocol/vocabulary";
import type { TaskWrite } from "@openmates/sdk";
import { someOf } from "../../shared/some-of.ts";
import { connectionState, type Name, type OutputOf, request } from "./connection.ts";
import { refresh } from "./revision.ts";
import { showDone, showError, showNotice } from "./toasts.ts";

/** What each operation that can be taken back is said to have done, with % for the tasks. */
const DONE: Partial<Record<Name, string>> = {
  "tasks.block": "Blocked %.",
  "tasks.cancel": "Cancelled %.",
  "tasks.create": "Created %.",
  "tasks.criteria.add": "Added a criterion to %.",
  "tasks.criteria.check": "Ticked a criterion of %.",
  "tasks.criteria.edit": "Reworded a criterion of %.",
  "tasks.criteria.remove": "Removed a criterion from %.",
  "tasks.criteria.uncheck": "Unticked a criterion of %.",
  "tasks.delete": "Moved % to the trash.",
  "tasks.dependencies.add": "Added a dependency to %.",
  "tasks.dependencies.remove": "Removed a dependency from %.",
  "tasks.disconnect": "Unlinked %.",
  "tasks.done": "Finished %.",
  "tasks.edit": "Changed %.",
  "tasks.release": "Released %.",
  "tasks.reorder": "Moved %.",
  "tasks.restore": "Restored %.",
  "tasks.start": "Started %.",
};

interface Step extends TaskWrite {
  /** Left out if it cannot be taken back. */
  reverse?(): Promise<unknown>;
}

const MOST_STEPS = 100;
/** This page's own writes, oldest first. What the account does elsewhere is never among them. */
let steps: Step[] = [];
/** An undo waits for the writes and undos that were asked for before it. */
let earlier: Promise<unknown> = Promise.resolve();

const named = (names: string[]): string => someOf(names) || "a queued task";

async function undoWrite({ id, project, names }: TaskWrite): Promise<void> {
  const { tasks, warnings = [] } = await request("tasks.undo", { project, write: id });
  const kept = tasks.flatMap(({ display_id, short_id, title, undo }) => {
    const fields = undo.kept.map((field) => field.replaceAll("_", " "));
    return fields.length > 0 ? `${display_id ?? short_id ?? title} (${fields.join(", ")})` : [];
  });
  showDone(`${tasks[0]?.undo.undeleted ? "Brought back" : "Undid the change to"} ${named(names)}.`);
  const notes = [...warnings, ...(kept.length > 0 ? [`Later edits stay on ${someOf(kept)}.`] : [])];
  if (notes.length > 0) showNotice({ kind: "conflict", message: notes.join(" ") });
}

async function takeBack(step: Step | undefined): Promise<void> {
  if (!step || !steps.includes(step)) return showDone("There is nothing to undo.");
  try {
    // To pass over it in silence would take back something older than was meant.
    if (!step.reverse) showError({ message: `What you last did to ${named(step.names)} cannot be undone.` });
    else await step.reverse();
  } catch (error) {
    showError({ message: (error as Error).message });
    if (connectionState.value !== "open" || hasCode(error, "LOCK_TIMEOUT", "STORAGE_ERROR")) return;
  }
  steps = steps.filter((other) => other !== step);
  refresh();
}

/** Takes back `step`, or else the newest write that this page made. */
export function undo(step?: Step): void {
  earlier = earlier.then(() => takeBack(step ?? steps.at(-1)));
}

/** Says what the newest write did, and how it is taken back. */
export function offerUndo(message: string, reverse: () => Promise<unknown>): void {
  const step = steps.at(-1);
  if (step) step.reverse = reverse;
  showDone(message, step && { label: "Undo", run: () => undo(step) });
}

/** Says more exactly what the newest write did. */
export function rewordUndo(message: string): void {
  const reverse = steps.at(-1)?.reverse;
  if (reverse) offerUndo(message, reverse);
}

/** Makes a call, and offers to take back what it writes. */
export function withUndo<Output>(
  name: Name,
  input: object,
  send: (onWrite: (write: TaskWrite) => void) => Promise<Output>,
): Promise<Output> {
  // Whatever has to be confirmed is for good.
  const done = "confirm" in input ? undefined : DONE[name];
  let own: Step | undefined;
  const sent = send((write) => {
    // A large change is a series of writes, which is taken back from its last.
    own = { ...write, names: [...new Set([...(own?.names ?? []), ...write.names])] };
  }).then((output) => {
    // Subtasks that stay are written to as well, but did not go to the trash.
    const deleted =
      name === "tasks.delete" && (output as OutputOf<"tasks.delete">).deleted.flatMap((task) => displayId(task) ?? []);
    const write = own && { ...own, names: deleted || own.names };
    if (write) steps = [...steps, write].slice(-MOST_STEPS);
    if (write && done) offerUndo(done.replace("%", named(write.names)), () => undoWrite(write));
    return output;
  });
  if (done) earlier = Promise.allSettled([earlier, sent]).then(() => {});
  return sent;
}
