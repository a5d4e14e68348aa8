import { readRun, type StoredRun } from "@openmates/automation/records/run";
import { obeyedMerge, openApprovals } from "@openmates/automation/review/approvals";
import { fail, type ProjectView, stillWaits } from "@openmates/sdk";
import { type RunnerConfig, repositoryOf } from "../config/config.ts";
import { forgeOf } from "../forge/detect.ts";
import { viewPullRequest } from "../forge/forge.ts";
import { errorIn, type Runtime } from "../runs/runtime.ts";

const RETRY_SECONDS = 30;

/** Approved work that waits on its forge. It is kept on this device, since it must outlast its run's deletion. */
export interface Wait extends Pick<StoredRun, "folder"> {
  /** The entry of the approval. */
  order: number;
  url: string;
  remote: string;
  /** What the task was last told that it waits for. */
  told?: string;
  /** The base's tip and the head whose merge passed the check. */
  checked?: string;
  /** The head that was put in the merge queue. */
  queued?: string;
  /** Set before the forge is asked, since the answer may be lost. */
  mayBeQueued?: boolean;
  retryAt?: number;
}

const nameFor = ({ project }: RunnerConfig): string => `runner/forge-waits/${project.id}`;

/** By their runs' ids. */
export async function readWaits(config: RunnerConfig): Promise<Record<string, Wait>> {
  return (await config.project.session.readDevice((data) => data.get<Record<string, Wait>>(nameFor(config)))) ?? {};
}

function updateWaits(config: RunnerConfig, change: (waits: Record<string, Wait>) => void): Promise<void> {
  return config.project.session.updateDevice(async (data) => {
    const waits = (await data.get<Record<string, Wait>>(nameFor(config))) ?? {};
    change(waits);
    await data.set(nameFor(config), waits);
  });
}

export const saveWait = (config: RunnerConfig, run: string, wait: Wait): Promise<void> =>
  updateWaits(config, (waits) => void Object.assign(waits, { [run]: wait }));

/** The entry of the approval that this computer acts on now, if there is one. `order` is preferred while it stands. */
export async function standingApproval(
  view: ProjectView,
  config: RunnerConfig,
  id: string,
  order?: number,
): Promise<number | undefined> {
  const run = await readRun(view, id);
  const task = run && (await view.task(run.task));
  const obeyed = task && (await obeyedMerge(view, run, task, config.settings.trust));
  return obeyed && ((await openApprovals(view, run, task)).some(({ seq }) => seq === order) ? order : obeyed.seq);
}

async function withdraw(runtime: Runtime, wait: Wait): Promise<void> {
  const forge = await forgeOf(repositoryOf(runtime, wait), wait.remote);
  if (!forge) fail("NOT_CONFIGURED", "This computer is no longer logged in there.");
  const pull = await viewPullRequest(forge, wait.url);
  if (pull.state === "open") await forge.withdraw(pull);
}

/** Takes work whose approval no longer stands out of its forge's merge queue. */
export async function withdrawLapsed(runtime: Runtime): Promise<void> {
  const now = runtime.project.session.now();
  for (const [run, wait] of Object.entries(await readWaits(runtime))) {
    if (
      stillWaits(wait.retryAt ?? 0, now, RETRY_SECONDS) ||
      (await runtime.project.readLocal((view) => standingApproval(view, runtime, run)))
    )
      continue;
    let left: Wait | undefined;
    try {
      if (wait.mayBeQueued) await withdraw(runtime, wait);
    } catch (error) {
      const message = `${wait.url} is no longer approved, but may still be in the merge queue. ${(error as Error).message}`;
      if (!wait.retryAt) runtime.announce(errorIn(runtime.project, { message }));
      left = { ...wait, retryAt: now + RETRY_SECONDS };
    }
    await updateWaits(runtime, (waits) => {
      // A landing that is still under way may have queued it meanwhile.
      if (JSON.stringify(waits[run]) !== JSON.stringify(wait)) return;
      if (left) waits[run] = left;
      else delete waits[run];
    });
  }
}
