import { type Context, fail, nameOf, type ProjectView } from "@openmates/sdk";
import { localRunner } from "../computer/local-runner.ts";
import { orderIntent } from "../records/run.ts";
import { mayDecide } from "../trust/roles.ts";
import { lastPublished, localWork, runsOn } from "./moved-branch.ts";
import { presentRequest, runUnderReview } from "./record.ts";

async function readWork(view: ProjectView, id: string) {
  const task = await view.task(id);
  const run = task && (await runUnderReview(view, task));
  if (!task || !run?.work || run.merge?.state === "merged" || !(await mayDecide(view, view.account))) return undefined;
  const isPublished = !!lastPublished(await runsOn(view, id, run.computer));
  return { run, isPublished, name: nameOf(view, task), request: await presentRequest(view, run, task) };
}

/**
 * Has a run's computer hand in the commits that people added to its branch. If that is this one, it waits for that.
 * @param asksReviewer - Someone who only names a reviewer sends no order to a computer that may have nothing to do.
 */
export async function handInAgain(context: Context, id: string, asksReviewer: boolean): Promise<void> {
  const { session } = context;
  const project = await context.project();
  const before = await project.readLocal((view) => readWork(view, id));
  if (!before) return;
  const { run, name, isPublished } = before;
  const here = await localWork(project, run);
  const mayHaveMoved = !asksReviewer && (!here || isPublished || run.branchMoved);
  if (!here?.branchMoved && !mayHaveMoved) return;
  await project.land(async (view) => {
    const now = await readWork(view, id);
    const isAsked = now?.request?.type === "submit" && now.request.state === "pending";
    return now && !isAsked ? [orderIntent(now.run, { type: "submit", commit: now.run.commit })] : [];
  });
  if (!here) return session.notify("info", `The computer that ran ${name} will hand in any new commits on its branch.`);
  await (await localRunner(session))?.attend(context, id, ["merge", "report"]);
  const after = await project.read((view) => readWork(view, id));
  if (after?.request?.error) fail("INVALID_STATE", `The commits were not handed in. ${after.request.error}`);
  if (after?.run.commit && after.run.commit !== run.commit)
    session.notify("info", `The commit to review is now ${after.run.commit.slice(0, 12)}.`);
}
