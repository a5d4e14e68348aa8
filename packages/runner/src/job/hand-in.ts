import { uploadDiff } from "@openmates/automation/runs/blobs";
import type { CheckResult } from "@openmates/automation/types";
import { shorten } from "@openmates/sdk";
import { named } from "../git/left-out.ts";
import { messageOf } from "../git/repository.ts";
import type { Saved, Worktree } from "../git/worktree.ts";
import { publish, readHandIn } from "../merge/publish.ts";
import { summaryOf } from "../runs/transitions.ts";
import { runConfined } from "./confined.ts";
import type { Job } from "./job.ts";
import type { Workplace } from "./workspace.ts";

const TITLE_CHARACTERS = 200;

export function checkWork(job: Job, command: string, worktree: Worktree): Promise<CheckResult> {
  job.beginStep(`Checking: ${command}`);
  return runConfined(command, worktree, job.site, { signal: job.signal, onText: job.print });
}

export const saveWork = ({ worktree, work, baseTip }: Workplace): Promise<Saved> => worktree.save(work, baseTip);

/** Makes the work one commit, and ends the run with the task awaiting approval. */
export async function submit(job: Job, workplace: Workplace, saved: Saved, check: CheckResult | null): Promise<void> {
  const { project, own } = job.site;
  const { worktree, remote } = workplace;
  const { repository } = worktree;
  const work = { ...workplace.work, start: saved.start };
  const account = job.run.handedIn || "It gave no account of its work.";
  const title = shorten(`${job.taskName}: ${job.title}`.replace(/[\s\0]+/g, " "), TITLE_CHARACTERS);
  const text = { title, body: account.replaceAll("\0", "") };
  job.beginStep("Handing in");
  const commit = await worktree.squash(saved, messageOf(text));
  const found = commit ? await repository.diff(work.start, commit) : undefined;
  const diff = found ? await job.untilReached(() => uploadDiff(project, job.run.id, found)) : null;
  const handedIn = { commit, diff, check, work, text, remote, leftOut: named(saved.leftOut) };

  // The write fails if the run has been stopped, and what was stopped must not be published.
  if (own.publish && remote) await job.write(() => ({ run: {} }));
  const handIn = own.publish && (await project.readLocal((view) => readHandIn(view, { ...job.run, ...handedIn })));
  const kept = `The work is on the branch ${worktree.branch}. ${
    remote ? `It goes to ${remote} once it is approved.` : `No remote has ${work.base}, so it stays on this computer.`
  }`;
  const {
    note,
    published,
    pullRequest,
    remote: newRemote = remote,
  } = handIn && remote
    ? await publish(repository, handIn)
    : { note: commit ? kept : "No file was changed.", published: null, pullRequest: null, remote };
  const checked = check ? `The check passed: ${check.command}\n` : "";
  const changed = handedIn.leftOut.flatMap((file) => (file.changed ? file.path : []));
  const edited =
    changed.length > 0 ? ` The run changed some that set-up left: ${shorten(changed.join(", "), 2000)}.` : "";
  const left = saved.leftOut.length > 0 ? `\nSome files were left out, which the review names.${edited}` : "";
  const fallback = job.run.fallbackModel ? ` It used the fallback model ${job.run.fallbackModel}.` : "";
  job.print(`${note}${left}\n`);
  await job.end((task) => ({
    run: {
      ...handedIn,
      remote: newRemote,
      state: "succeeded",
      summary: `${summaryOf(account)}${fallback}`,
      submittedAs: task.version + 1,
      published: published ?? null,
      pullRequest: pullRequest ?? null,
    },
    task: {
      status: "awaiting_approval",
      set: { merge: commit ? "unmerged" : null, pullRequestUrl: pullRequest ?? undefined },
      message: `${account}\n\n${checked}${note}${left}`,
    },
  }));
}
