import { fail, hashFields } from "@openmates/sdk";
import type { Base } from "../git/base.ts";
import { addedMarkers, type MarkedFile } from "../git/conflict-markers.ts";
import type { Saved, Worktree } from "../git/worktree.ts";
import { asking, type Transition, type Work } from "../runs/transitions.ts";
import type { Job } from "./job.ts";
import type { Workspace } from "./workspace.ts";

const MOST_FILES_NAMED = 50;
const MEANT = "If they are meant, as in a test's fixture, leave them and say so: a person will be asked.";
const DECLINED = "The user declined to keep them.";

async function unwantedMarkers({ repository }: Worktree, work: Work, { start, commit }: Saved): Promise<MarkedFile[]> {
  return (await addedMarkers(repository, start, commit)).filter(({ blob }) => !work.fixtures.includes(blob));
}

/** Moves work whose merge failed onto the newest base, and returns what the agent is told of that. */
export async function catchUp({ run }: Job, worktree: Worktree, work: Work, { branch, tip }: Base): Promise<string[]> {
  const { repository } = worktree;
  const saved = await worktree.save(work, tip);
  const isBehind = !(await repository.contains(saved.commit, tip));
  // Nothing of this computer's is pushed to a cloud agent, which can run git itself.
  if (run.agent === "cursor_cloud")
    return isBehind
      ? [`Your work could not be merged. Merge the newest ${branch} into your branch, and resolve the conflicts.`]
      : [];
  const marked = await unwantedMarkers(worktree, work, saved);
  const notes: string[] = [];
  // Other agents cannot merge inside their sandboxes, so it is done for them, but not on top of unresolved markers.
  // A merge is tried only once the dependencies are closed, so stacked work belongs on the base by now.
  if ((isBehind || work.stackedOn.length > 0) && !run.work && marked.length === 0) {
    await repository.inTurn(() => worktree.bringIn(saved, tip));
    if (work.stackedOn.length > 0)
      notes.push(`Your work was moved onto ${branch}. Files of a dependency that was not merged are gone.`);
    [work.start, work.stackedOn] = [tip, []];
  }
  const conflicts = [...new Set([...(await worktree.conflicts()), ...marked.map(({ path }) => path)])];
  if (conflicts.length > 0)
    notes.push(`${branch} was merged in. Resolve the conflict markers in: ${JSON.stringify(conflicts)}`);
  return notes;
}

/**
 * Undefined if the work may be handed in. Conflict markers go back to the agent once, and then to the computer's owner.
 * A run that was told to finish has no time for either, and fails.
 */
export async function judgeMarkers(
  job: Job,
  { worktree, work }: Workspace,
  saved: Saved,
  wasTold: boolean,
): Promise<{ tell: string } | { ask: Transition } | undefined> {
  const files = await unwantedMarkers(worktree, work, saved);
  if (files.length === 0) return undefined;
  const subject = hashFields("conflict markers", ...files.flatMap(({ path, blob }) => [path, blob]));
  const verdict = job.takeVerdict(subject);
  if (verdict === "approve") {
    work.fixtures = [...work.fixtures, ...files.map(({ blob }) => blob)];
    await job.write({ run: { state: "running", question: null, work } });
    return undefined;
  }
  const paths = JSON.stringify(files.slice(0, MOST_FILES_NAMED).map(({ path }) => path));
  const refusal = `The work was not handed in, because it adds conflict markers to: ${paths}`;
  // With no thread there is nobody to mend it.
  if (job.finishesEarly || (verdict && !job.run.thread)) fail("AGENT_FAILED", refusal);
  job.print(`${refusal}\n`);
  if (verdict || (job.run.thread && !wasTold))
    return { tell: `${refusal}\nResolve them, and submit again. ${verdict ? DECLINED : MEANT}` };
  const question = `Hand in work that adds conflict markers, as a test's fixture may? They are in: ${paths}`;
  return { ask: asking(job.runtime, "permission", question, "waiting_for_approval", subject) };
}
