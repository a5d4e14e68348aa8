import { type Context, fail, nameOf, resolveTask, suggest } from "@openmates/sdk";
import { localRunner } from "../computer/local-runner.ts";
import { orderIntent, type StoredRun } from "../records/run.ts";
import type { OrderValue } from "../records/run-schema.ts";
import type { Review } from "../results/review.ts";
import { mayDecide } from "../trust/roles.ts";
import { isWithin } from "./left-out.ts";
import { submissionOf } from "./record.ts";
import { requireSeen } from "./seen.ts";
import { review } from "./show.ts";
import { requireCommit } from "./verdicts.ts";

interface Asking {
  id: string;
  commit?: string;
}

/** Sends the run's computer an order and, if that is this one, waits for its answer. */
async function send(
  { id, commit }: Asking,
  context: Context,
  orderFor: (run: StoredRun, name: string) => OrderValue,
): Promise<Review> {
  const project = await context.project();
  let sentTo: StoredRun | undefined;
  let isRead = false;
  await project.land(async (view) => {
    const task = await resolveTask(view, id);
    const name = nameOf(view, task);
    const submission = task.status === "awaiting_approval" ? await submissionOf(view, task) : undefined;
    const run = submission?.run;
    if (!submission || !run || run.merge?.state === "merged")
      fail("INVALID_STATE", `${name} has no run whose work awaits review.`);
    if (!(await mayDecide(view, view.account))) fail("FORBIDDEN", "Only an owner or a member can ask for that.");
    if (commit === undefined) await requireSeen(view, task, submission);
    requireCommit(run, name, commit);
    const order = orderFor(run, name);
    // Including a file answers with the whole review. Publishing shows only the commit's text.
    [sentTo, isRead] = [run, order.type === "include"];
    return [orderIntent(run, order)];
  });
  if (sentTo?.computer === project.session.device.id)
    await (await localRunner(context.session))?.attend(context, sentTo.task, ["merge"]);
  const shown = await review({ id }, context, { isRead });
  return shown.request?.error ? fail("INVALID_STATE", shown.request.error) : shown;
}

export function orderPublishing(input: Asking, context: Context): Promise<Review> {
  return send(input, context, ({ commit }, name) => ({
    type: "publish",
    commit: commit ?? fail("INVALID_STATE", `${name} changed no file, so there is nothing to publish.`),
  }));
}

export function orderIncluding(input: Asking & { file: string[] }, context: Context): Promise<Review> {
  if (input.file.length === 0) fail("USAGE", "Name a file that was left out.");
  return send(input, context, ({ commit, leftOut }, name) => {
    const listed = new Set(leftOut.map(({ path }) => path));
    const paths = input.file.map((typed) => {
      const plain = typed.replace(/^\.\//, "");
      const path = [`${plain}/`].find((folder) => listed.has(folder)) ?? plain;
      return isWithin(listed, path)
        ? path
        : fail("NOT_FOUND", `${typed} was not left out.`, suggest("See what was", "tasks.review", { id: name }));
    });
    return { type: "include", commit, paths };
  });
}
