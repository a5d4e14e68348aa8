import type { StoredRun } from "@openmates/automation/records/run";
import { uploadDiff } from "@openmates/automation/runs/blobs";
import type { CheckResult, LeftOutFile } from "@openmates/automation/types";
import { shorten } from "@openmates/sdk";
import { forgeOf } from "../forge/detect.ts";
import { diffOf } from "../git/diff.ts";
import { MOST_NAMED, nameLeftOut } from "../git/left-out.ts";
import { messageOf } from "../git/repository.ts";
import { lateChanges } from "../git/staging.ts";
import { repairSubmodules } from "../git/submodules.ts";
import type { Saved } from "../git/worktree.ts";
import { readHandIn } from "../merge/hand-in.ts";
import { publish } from "../merge/publish.ts";
import { summaryOf } from "../runs/transitions.ts";
import type { Job } from "./job.ts";
import type { Workspace } from "./workspace.ts";

const TITLE_CHARACTERS = 200;

export const saveWork = ({ worktree, work, baseTip }: Workspace): Promise<Saved> => worktree.save(work, baseTip);

/** Publishes the work if this computer does that at every hand-in. Otherwise `note` says where the work is. */
async function publishEarly(
  job: Job,
  { worktree, remote, work }: Workspace,
  run: StoredRun,
): ReturnType<typeof publish> {
  const { project, settings } = job.runtime;
  if (settings.publish && remote) {
    // The write fails if the run has been stopped, and what was stopped must not be published.
    await job.write({ run: {} });
    const handIn = await project.readLocal((view) => readHandIn(view, run));
    if (handIn) return publish(worktree.repository, handIn);
  }
  const later = remote
    ? `It goes to ${remote} once it is approved.`
    : `No remote has ${work.base}, so it stays on this computer.`;
  return { note: run.commit ? `The work is on the branch ${worktree.branch}. ${later}` : "No file was changed." };
}

function leftOutNote(files: LeftOutFile[]): string {
  const changed = files.flatMap((file) => (file.changed ? file.path : [])).join(", ");
  const edited = changed && ` The run changed some that set-up left: ${shorten(changed, 2000)}.`;
  const named = files.length < MOST_NAMED ? "which the review names" : `of which the review names ${MOST_NAMED}`;
  return files.length > 0 ? `\nSome files were left out, ${named}.${edited}` : "";
}

/** Makes the work one commit, and ends the run with the task awaiting approval. */
export async function submit(job: Job, workspace: Workspace, saved: Saved, check: CheckResult | null): Promise<void> {
  const { project } = job.runtime;
  const { worktree, remote } = workspace;
  const { repository } = worktree;
  const work = { ...workspace.work, start: saved.start };
  const account = job.run.handedIn || "It gave no account of its work.";
  const title = shorten(`${job.taskName}: ${job.title}`.replace(/[\s\0]+/g, " "), TITLE_CHARACTERS);
  const text = { title, body: account.replaceAll("\0", "") };
  job.beginStep("Handing in");
  await repairSubmodules(worktree);
  const leftOut = [...saved.leftOut, ...(check ? await lateChanges(worktree, work, saved.leftOut) : [])];
  const commit = await worktree.squash(saved, messageOf(text));
  const found = commit ? await diffOf(repository, work.start, commit) : undefined;
  const diff = found ? await job.untilReached(() => uploadDiff(project, job.run.id, found)) : null;
  const forge = remote ? await forgeOf(repository, remote).then(Boolean, () => null) : null;
  const handedIn = { commit, diff, check, work, text, remote, forge, leftOut: nameLeftOut(leftOut) };

  const { note, cause, ...published } = await publishEarly(job, workspace, { ...job.run, ...handedIn });
  const checked = check ? `The check passed: ${check.command}\n` : "";
  const left = leftOutNote(handedIn.leftOut);
  const fallback = job.run.fallbackModel ? ` It used the fallback model ${job.run.fallbackModel}.` : "";
  const summary = `${summaryOf(account)}${fallback}`;
  job.print(`${note}${cause ? ` ${cause}` : ""}${left}\n`);
  await job.end((task) => ({
    run: { ...handedIn, ...published, state: "succeeded", summary, next: null, submittedAs: task.version + 1 },
    task: {
      status: "awaiting_approval",
      set: { merge: commit ? "unmerged" : null, pullRequestUrl: published.pullRequest ?? undefined },
      message: `${account}\n\n${checked}${note}${cause ? " The run's log says why." : ""}${left}`,
    },
  }));
}
