import { publish } from "../git/pull-request.ts";
import type { Worktree } from "../git/worktree.ts";
import { summaryOf } from "../loop/moves.ts";
import { uploadText } from "../runs/blobs.ts";
import { RUN } from "../runs/store.ts";
import type { CheckResult } from "../types.ts";
import { runConfined } from "./confined.ts";
import type { Job } from "./job.ts";
import type { Workplace } from "./workplace.ts";

const SUBJECT_CHARACTERS = 100;

export function checkWork(job: Job, command: string, worktree: Worktree): Promise<CheckResult> {
  job.beginStep(`Checking: ${command}`);
  return runConfined(command, worktree, job.site, { signal: job.signal, onText: job.print });
}

export function commitWork(job: Job, { worktree, handedIn }: Workplace, body: string): Promise<string> {
  const subject = `${job.taskName}: ${job.title.replace(/\s+/g, " ").slice(0, SUBJECT_CHARACTERS)}`;
  return worktree.commitAll(`${subject}\n\n${body}`.trim(), handedIn);
}

/** Pushes the commit, opens its pull request, and ends the run with the task awaiting approval. */
export async function submit(
  job: Job,
  { worktree, work }: Workplace,
  commit: string,
  check: CheckResult | null,
): Promise<void> {
  const account = job.run.handedIn || "It gave no account of its work.";
  const changed = commit !== work.start;
  job.beginStep("Handing in");
  const { url, note } = changed
    ? await publish(worktree, { branch: work.base }, commit, { title: `${job.taskName}: ${job.title}`, body: account })
    : { url: null, note: "No file was changed." };
  const found = changed ? await worktree.repository.diff(work.start, commit) : undefined;
  const diff = found && {
    ...found,
    text: await job.untilReached(() => uploadText(job.site.project, `${RUN}:${job.run.id}`, found.text)),
  };
  const checked = check ? `The check passed: ${check.command}\n` : "";
  const fallback = job.run.fallbackModel ? ` It used the fallback model ${job.run.fallbackModel}.` : "";
  job.print(`${note}\n`);
  await job.end((task) => ({
    run: {
      state: "succeeded",
      summary: `${summaryOf(account)}${fallback}`,
      submittedAs: task.version + 1,
      commit: changed ? commit : null,
      pullRequest: url,
      diff: diff ?? null,
      check,
      work,
    },
    task: {
      status: "awaiting_approval",
      set: { merge: changed ? "unmerged" : null, pullRequestUrl: url ?? undefined },
      message: `${account}\n\n${checked}${note}`,
    },
  }));
}
