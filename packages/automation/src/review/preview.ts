import { type Context, fail, nameOf, resolveTask } from "@openmates/sdk";
import { COMPUTER } from "../computer/description.ts";
import { localRunner } from "../computer/local-runner.ts";
import type { Preview } from "../results/review.ts";
import { runUnderReview } from "./record.ts";

/** No order in the log starts a preview, so nobody can make another's computer serve anything. */
export async function preview(
  { id, follow, stop }: { id: string; follow?: boolean; stop?: boolean },
  context: Context,
): Promise<Preview> {
  if (follow && stop) fail("USAGE", "A preview cannot be both followed and stopped.");
  const project = await context.project();
  const runner = await localRunner(context.session);
  if (!runner) fail("NOT_CONFIGURED", "Only a computer can start a preview.");
  const task = await project.read((view) => resolveTask(view, id));
  if (follow || stop) return runner.awaitPreview(context, task.id, { stop });
  const run = await project.readLocal(async (view) => {
    const name = nameOf(view, task);
    const run = await runUnderReview(view, task);
    if (!run?.work || run.merge?.state === "merged")
      fail("INVALID_STATE", `${name} has no run whose work awaits review.`);
    if (task.card.merge === "pending") fail("INVALID_STATE", `${name} is approved, and its worktree is about to go.`);
    if (run.computer === view.device) return run;
    const computer = (await COMPUTER.read(view, run.computer))?.value.name ?? "another computer";
    return fail("INVALID_STATE", `The work on ${name} is on ${computer}, and only there can its preview start.`);
  });
  return runner.startPreview(context, run);
}
