// The operation that CI calls.

import { computerOf } from "@openmates/agents/system";
import { NAME_PATTERN } from "@openmates/automation/records/run-schema";
import { projectSettings } from "@openmates/automation/trust/shared-records";
import { type Context, fail, hasCode, retryWith } from "@openmates/sdk";
import { type Base, findBase } from "../git/base.ts";
import { Repository } from "../git/repository.ts";
import { isCutShort, notableCommits, type Range, rangeSince, revisionsOf } from "./history.ts";
import { type CommitLink, linkCommits } from "./link.ts";

/** What linking commits did. */
export interface CommitLinks {
  /** The base branch. */
  base: string;
  /** How many of its commits were looked at. */
  commits: number;
  /** The new links, oldest first. */
  links: CommitLink[];
  /** What was passed over, and why. */
  warnings: string[];
}

const USUAL_DAYS = 14;
const COMMIT_ID = /^[\da-f]{40,64}$/;

async function baseOf(repository: Repository, name: string | undefined): Promise<Base> {
  if (name !== undefined && !NAME_PATTERN.test(name)) fail("USAGE", "base is not a branch's name.", { field: "base" });
  await repository.commonFolder();
  return findBase(repository, name, { guess: false }).catch((error) => {
    if (!hasCode(error, "NOT_CONFIGURED")) throw error;
    return fail(error.code, error.message, retryWith("To name the base branch", { base: null }));
  });
}

async function parseRange(repository: Repository, typed: string, base: Base): Promise<Range & { lacks?: string }> {
  const [, from, to] = /^(?:(.*?)\.{2,3})?(.*)$/s.exec(typed.trim()) as string[];
  const find = (name: string) => (name.startsWith("-") ? undefined : repository.tipOf(name));
  const unknown = (name: string): never => fail("NOT_FOUND", `This clone has no commit "${name}".`, { field: "range" });
  const end = to ? ((await find(to)) ?? unknown(to)) : base.tip;
  const start = from && (await find(from));
  if (start) return { start, end };
  // CI gives zeros for a new branch. After a forced push, or in a shallow clone, it names a commit that is not here.
  if (from && !COMMIT_ID.test(from)) unknown(from);
  const time = Number(await repository.git(["log", "-1", "--no-show-signature", "--format=%ct", end, "--"]));
  const recent = await rangeSince(repository, end, time - USUAL_DAYS * 86_400);
  return { ...recent, lacks: from && !/^0+$/.test(from) ? from : undefined };
}

export async function linkRange(input: { range?: string; base?: string }, context: Context): Promise<CommitLinks> {
  const { session, caller, signal } = context;
  const project = await context.project();
  const { cwd, env } = computerOf(session);
  const repository = new Repository(cwd, env);
  const base = await baseOf(repository, input.base ?? (await projectSettings(project)).base ?? env.CI_DEFAULT_BRANCH);
  const range = await parseRange(repository, input.range ?? "", base);
  const list = async (...more: string[]): Promise<string[]> =>
    (await repository.git(["rev-list", ...revisionsOf(range), ...more, "--"])).split("\n").filter(Boolean);
  const elsewhere = new Set(await list(`^${base.tip}`));
  const commits = Number(await repository.git(["rev-list", "--count", ...revisionsOf(range), "--"])) - elsewhere.size;
  const warnings = new Set<string>();
  const where = base.remote ? `${base.remote}/${base.branch}` : base.branch;
  if (elsewhere.size > 0) warnings.add(`Commits that are not on ${where} were passed over: ${elsewhere.size}.`);
  if (base.stale !== undefined) warnings.add(`${where} could not be fetched, so it is taken as this clone has it.`);
  if (await isCutShort(repository, range, range.lacks))
    warnings.add("This clone is shallow, so earlier commits were not seen. Fetch more of its history.");
  else if (range.lacks)
    warnings.add(`This clone lacks ${range.lacks.slice(0, 7)}, so the last ${USUAL_DAYS} days were looked at.`);
  const onBase = (await notableCommits(repository, range)).filter(({ id }) => !elsewhere.has(id));
  const warn = (message: string): void => void warnings.add(message);
  const links = await linkCommits({ project, repository, base, caller, signal, warn }, onBase, range.start);
  return { base: base.branch, commits, links, warnings: [...warnings] };
}
