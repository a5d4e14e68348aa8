import { type Check, type Forge, HOLDS, type Hold, type PullRequest } from "../forge/forge.ts";
import type { Repository } from "../git/repository.ts";

/** For a branch that is further behind its base, it is cheaper to run the checks again than to ask about each commit. */
const MOST_COMMITS_ASKED = 10;

/**
 * The failed checks that are the work's own fault or, if none is known to be, what to wait for. A forge may have run
 * them on the branch as merged with any commit of the base since the two parted, so each of those must be clear.
 */
export async function ownFailures(
  repository: Repository,
  { forge, pull, baseTip }: { forge: Forge; pull: PullRequest; baseTip: string },
  failed: Check[],
): Promise<Check[] | Hold> {
  const without = (own: Check[], onBase: Check[]): Check[] =>
    own.filter(({ name }) => !onBase.some((check) => check.state === "failed" && check.name === name));
  const onTip = await forge.checks(pull, baseTip);
  let own = without(failed, onTip);
  if (own.length === 0) return { on: "person", reason: `a check that fails on ${pull.base} too` };

  const parting = await repository.git(["merge-base", pull.head, baseTip]);
  const range = ["rev-list", "--first-parent", `--max-count=${MOST_COMMITS_ASKED}`, `${parting}..${baseTip}`];
  const since = (await repository.git(range)).split("\n").filter(Boolean);
  if (since.length === MOST_COMMITS_ASKED) return HOLDS.behind;
  const onParting = parting === baseTip ? onTip : await forge.checks(pull, parting);
  own = without(own, onParting);
  for (const commit of since.slice(1)) if (own.length > 0) own = without(own, await forge.checks(pull, commit));
  // The base has been mended since, and only a new run can tell.
  if (own.length === 0) return HOLDS.behind;

  // A required check that nobody has reported there may never run on the base.
  const running = onParting.filter(({ state, isOwn, reporter }) => state === "pending" && (isOwn || reporter));
  own = own.filter(({ name }) => !running.some((check) => check.isSummary || check.name === name));
  return own.length > 0 ? own : { on: "forge", reason: `the checks of ${pull.base}` };
}
