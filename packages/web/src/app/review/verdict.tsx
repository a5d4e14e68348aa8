import { clearOnceSent, draft } from "../data/drafts.ts";
import { pathTo } from "../data/projects.ts";
import { act } from "../data/query.ts";
import { showDone, showError } from "../data/toasts.ts";
import { resumeAssistant } from "../runs/progress.tsx";
import { askForm, confirm } from "../ui/dialog.tsx";
import { DraftArea } from "../ui/form.tsx";
import { counted } from "../ui/format.ts";
import { type Item, nameOf } from "../ui/vocabulary.ts";
import { CommitText } from "./publication.tsx";

const SEE_COMMENTS = "See the comments on lines of the diff.";

export const shortCommit = (commit: string): string => commit.slice(0, 10);

/** Merges `commit` and no other, so work that changed since it was looked at is refused. */
export async function approveCommit(task: Item, commit: string | null): Promise<void> {
  const [approved] = [(await act("tasks.approve", { id: task.task_id, commit: commit ?? undefined })) ?? []].flat();
  const left = approved?.not_merged;
  if (left?.failed)
    showError({ message: `${nameOf(task)} was not merged. ${left.message}`, next: left.next ?? undefined });
  else if (left) showDone(`Approved ${nameOf(task)} for merging. ${left.message}`);
  else if (approved) showDone(`Approved ${commit ? "and merged " : ""}${nameOf(task)}.`);
}

/** Approves from outside the review screen. It asks first, since the user has not seen what would be merged. */
export async function approve(task: Item): Promise<void> {
  const review = await act("tasks.review", { id: task.task_id });
  if (!review) return;
  const { commit, run, check, publication, left_out } = review;
  const text = commit && (
    <>
      This merges commit <code>{shortCommit(commit)}</code> of <code>{run?.branch}</code>.{" "}
      {check && !check.passed && <strong>Its check failed. </strong>}
      {review.conflicts.length > 0 && <strong>It no longer merges cleanly. </strong>}
      {left_out.length > 0 && <strong>Some files were left out. </strong>}
      <a href={pathTo(`review/${task.short_id ?? task.task_id}`)}>Look at the changes first.</a>
    </>
  );
  const fields = publication && <CommitText publication={publication} />;
  const question = { title: `Approve and merge ${nameOf(task)}?`, text, fields, action: "Approve and merge" };
  if (!text || (await confirm(question))) await approveCommit(task, commit);
}

/** @param comments - How many there are on lines of the diff. They may say all that there is to say. */
export async function reject(task: Item, comments = 0): Promise<void> {
  const text = comments > 0 && `The agent also gets ${counted(comments, "comment")} on lines of the diff.`;
  const kept = draft(`send back ${task.task_id}`);
  const fields = <DraftArea kept={kept} label="What must change?" name="message" required={!text} />;
  const sent = await askForm(
    { title: `Send ${nameOf(task)} back`, text, fields, action: "Send back" },
    ({ message = "" }) =>
      clearOnceSent(
        kept,
        act("tasks.reject", { id: task.task_id, message: message.trim() || !text ? message : SEE_COMMENTS }),
      ),
  );
  if (sent) resumeAssistant(task);
}
