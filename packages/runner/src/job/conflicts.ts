import { quoted } from "@openmates/agents/tools";
import type { StoredRun } from "@openmates/automation/records/run";
import { fail, hashFields } from "@openmates/sdk";
import type { Base } from "../git/base.ts";
import { addedMarkers, type MarkedFile } from "../git/conflict-markers.ts";
import type { Saved, Worktree } from "../git/worktree.ts";
import { stackedStart } from "../runs/stack.ts";
import { asking, type Transition, type Work } from "../runs/transitions.ts";
import type { Job } from "./job.ts";
import type { Workspace } from "./workspace.ts";

const MOST_FILES_NAMED = 50;
const FEEDBACK_CHARACTERS = 12_000;
const MEANT = "If they are meant, as in a test's fixture, leave them and say so: a person will be asked.";
const DECLINED = "The user declined to keep them.";

async function unwantedMarkers({ repository }: Worktree, work: Work, { start, commit }: Saved): Promise<MarkedFile[]> {
  return (await addedMarkers(repository, start, commit)).filter(({ blob }) => !work.fixtures.includes(blob));
}

function feedbackNotes({ feedback }: StoredRun): string[] {
  if (!feedback) return [];
  const output =
    feedback.output && `\nThis is what was reported:\n${quoted(feedback.output.slice(-FEEDBACK_CHARACTERS))}`;
  return [`Your work could not be merged. Mend it, and hand it in again.\n${quoted(feedback.reason)}${output}`];
}

/**
 * Moves what earlier runs left onto the newest base, and returns what the agent is told of that.
 * @param handedIn - The run that last handed the work in, if one has.
 * @param stackedOn - The commits of the dependencies that still await review.
 */
export async function catchUp(
  { run }: Job,
  worktree: Worktree,
  work: Work,
  { branch, tip }: Base,
  { handedIn, stackedOn }: { handedIn?: StoredRun; stackedOn: Work["stackedOn"] },
): Promise<string[]> {
  const { repository } = worktree;
  const saved = await worktree.save(work, tip);
  const isBehind = !(await repository.contains(saved.commit, tip));
  const notes = handedIn ? feedbackNotes(handedIn) : [];
  // Nothing of this computer's is pushed to a cloud agent, which can run git itself.
  if (run.agent === "cursor_cloud")
    return isBehind ? [...notes, `Merge the newest ${branch} into your branch, and resolve any conflicts.`] : notes;
  const marked = await unwantedMarkers(worktree, work, saved);
  const isRestacked = JSON.stringify(stackedOn) !== JSON.stringify(work.stackedOn);
  // Other agents cannot merge inside their sandboxes, so it is done for them, but not on top of unresolved markers.
  const moves = (isBehind || isRestacked) && !run.work && marked.length === 0;
  // A dependency that conflicts with the base is for its own agent to mend.
  const start = moves && (await stackedStart(repository, tip, stackedOn).catch(() => undefined));
  if (start) {
    await repository.inTurn(() => worktree.bringIn(saved, start));
    const gone = isRestacked && work.stackedOn.length > 0 ? " Files of a dependency that was not merged are gone." : "";
    notes.push(`Your work was moved onto the newest ${branch}.${gone}`);
    [work.start, work.stackedOn] = [start, stackedOn];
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
