import { attribute, type Context, fail, nameOf, type ProjectView, shorten, suggest } from "@openmates/sdk";
import { type DiffLine, isLine, linesOf, partsOf, pathOf } from "../diff.ts";
import type { LineComment } from "../results/review.ts";
import { headingOf, lineComments, type Place } from "./line-comments.ts";
import { requireSeen } from "./seen.ts";
import { findSubmission, review } from "./show.ts";
import { requireCommit } from "./verdicts.ts";

const MESSAGE_CHARACTERS = 20_000;
const CODE_CHARACTERS = 300;
const RANGES_NAMED = 10;

interface Annotation {
  id: string;
  place: string;
  message: string;
  removed?: boolean;
  commit?: string;
}

/** Such as "3-9, 20". */
function rangesOf(lines: DiffLine[], removed: boolean): string {
  const numbers = lines.flatMap(({ kind, before, after }) => (removed ? kind === "removed" && before : after) || []);
  const firsts = numbers.filter((number, index) => numbers[index - 1] !== number - 1);
  const lasts = numbers.filter((number, index) => numbers[index + 1] !== number + 1);
  const ranges = firsts.map((first, index) => (first === lasts[index] ? first : `${first}-${lasts[index]}`));
  return ranges.slice(0, RANGES_NAMED).join(", ") + (ranges.length > RANGES_NAMED ? ", …" : "");
}

function findLine(diff: string, { place, removed = false, id }: Annotation): Omit<Place, "commit"> {
  const [, typed = "", digits] =
    /^(?:\.\/)?(.+):(\d{1,9})$/s.exec(place) ?? fail("USAGE", "Name the line as PATH:LINE, such as src/app.ts:14.");
  const line = Number(digits);
  const parts = partsOf(diff);
  const paths = parts.map(pathOf);
  // A keyboard and a file system may write an accent in different ways.
  const path = paths.includes(typed) ? typed : paths.find((one) => one.normalize() === typed.normalize());
  const advice = suggest("See it", "tasks.review", { id, diff: true });
  if (path === undefined) fail("NOT_FOUND", `The diff has no file ${typed}.`, advice);
  const lines = parts.flatMap((part, index) => (paths[index] === path ? linesOf(part) : []));
  const found = lines.find((one) => isLine(one, { line, removed }));
  if (found) return { path, line, removed, code: shorten(found.text.slice(1).trimEnd(), CODE_CHARACTERS) };
  const [kind, shown] = [removed ? "removed line" : "line", rangesOf(lines, removed)];
  const others = shown ? ` It has ${shown}.` : "";
  return fail("NOT_FOUND", `The diff has no ${kind} ${line} of ${path}.${others}`, advice);
}

/** Comments on one line of the diff that awaits review. */
export async function annotate(input: Annotation, context: Context): Promise<LineComment> {
  const { id, message } = input;
  if (message.length > MESSAGE_CHARACTERS)
    fail("USAGE", `message is longer than ${MESSAGE_CHARACTERS} characters.`, { field: "message" });
  const project = await context.project();
  async function underReview(view: ProjectView, commit: string | undefined) {
    const [task, submission] = await findSubmission(view, id);
    const name = nameOf(view, task);
    if (task.status !== "awaiting_approval") fail("INVALID_STATE", `${name} is ${task.status}, and awaits no review.`);
    if (commit === undefined) await requireSeen(view, task, submission);
    requireCommit(submission.run, name, commit);
    return task;
  }
  await project.read((view) => underReview(view, input.commit));
  const { task, commit, diff } = await review({ id, diff: true }, context, { isRead: false });
  if (!diff?.text) fail("INVALID_STATE", `No code came with ${task.short_id}, so it has no line to comment on.`);
  const place: Place = { commit, ...findLine(diff.text, input) };
  let comment = "";
  return project.write({
    queue: false,
    async plan(view, newId) {
      const { actor, note } = attribute(
        await underReview(view, input.commit ?? commit ?? undefined),
        context.caller,
        {},
      );
      comment = newId();
      const content = { ...note, message: headingOf(place) + message, place };
      return [{ type: "comment", task: task.task_id, comment, actor, content }];
    },
    async result(view) {
      const all = await lineComments(view, task.task_id, (await findSubmission(view, id))[1]);
      const made = all.find(({ entry_id }) => entry_id === comment);
      return made ?? fail("VERSION_CONFLICT", "The comment was added, and the work has changed since.");
    },
  });
}
