import { fail, suggest } from "@openmates/sdk";
import type { Repository } from "./repository.ts";

const FETCH_MS = 30_000;
const FETCH = ["fetch", "--no-tags", "--no-auto-gc", "--no-write-fetch-head"];

/** The branch that work starts from and merges into. */
export interface Base {
  branch: string;
  /** Null if no remote has the branch, so that all stays on this computer. */
  remote: string | null;
  tip: string;
  /** Why the remote's tip may be newer than `tip`. */
  stale?: string;
}

const remotesOf = async (repository: Repository): Promise<string[]> => (await repository.git(["remote"])).split("\n");

/** The remotes that may have a branch: the one that it tracks, then `origin`. Work goes to no other. */
async function remotesFor(repository: Repository, branch: string): Promise<string[]> {
  const remotes = await remotesOf(repository);
  const tracked = await repository.ask(["config", `branch.${branch}.remote`]);
  return [...new Set([tracked, "origin"])].flatMap((remote) => (remote && remotes.includes(remote) ? remote : []));
}

async function defaultBranch(repository: Repository): Promise<string> {
  for (const remote of new Set(["origin", ...(await remotesOf(repository))])) {
    const prefix = `refs/remotes/${remote}/`;
    const head = (await repository.ask(["symbolic-ref", "--quiet", `${prefix}HEAD`]))?.slice(prefix.length);
    if (head && (await remotesFor(repository, head)).includes(remote)) return head;
  }
  for (const usual of ["main", "master"]) if (await repository.tipOf(`refs/heads/${usual}`)) return usual;
  const current = await repository.ask(["symbolic-ref", "--quiet", "--short", "HEAD"]);
  if (current) return current;
  return fail("NOT_CONFIGURED", "The base branch is unknown.", suggest("Set it", "runner.configure", { base: null }));
}

/** Uses the remote's tip where there is one, so that merging never publishes commits which the user has not pushed. */
export async function findBase(repository: Repository, name: string | undefined, { fetch = true } = {}): Promise<Base> {
  const branch = name ?? (await defaultBranch(repository));
  for (const remote of await remotesFor(repository, branch)) {
    const tracking = `refs/remotes/${remote}/${branch}`;
    const args = [...FETCH, "--quiet", "--", remote, `+refs/heads/${branch}:${tracking}`];
    const fetched = fetch ? await repository.attempt(args, { timeoutMs: FETCH_MS, env: { LC_ALL: "C" } }) : undefined;
    // A tracking ref outlives a branch that was deleted on the remote.
    if (fetched?.tail.includes("couldn't find remote ref")) continue;
    const tip = await repository.tipOf(tracking);
    if (tip) return { branch, remote, tip, stale: fetched?.ok === false ? fetched.tail : undefined };
  }
  const tip = await repository.tipOf(`refs/heads/${branch}`);
  if (!tip) fail("NOT_CONFIGURED", `${repository.root} has no commit on a branch "${branch}".`);
  return { branch, remote: null, tip };
}

/** The work tree that has `branch` checked out, if one has. */
async function checkoutOf(repository: Repository, branch: string): Promise<string | undefined> {
  const listed = await repository.git(["worktree", "list", "--porcelain", "-z"]);
  const entries = listed.split("\0\0").map((entry) => entry.split("\0"));
  return entries.find((fields) => fields.includes(`branch refs/heads/${branch}`))?.[0]?.slice("worktree ".length);
}

/** Moves a local branch on to `commit`, and its checkout with it. Refuses if any work of the user's is in the way. */
export async function fastForward(repository: Repository, branch: string, commit: string): Promise<void> {
  const cwd = await checkoutOf(repository, branch);
  // Unlike update-ref, a fetch refuses a branch in the middle of a rebase, whose end would undo the merge.
  if (!cwd) return void (await repository.git([...FETCH, ".", `${commit}:refs/heads/${branch}`]));
  const paths = (...args: string[]): Promise<string[]> => repository.paths(args, { cwd });
  // Git guards every other uncommitted change, but would bring a deleted file back.
  const deleted = new Set(await paths("ls-files", "--deleted", "-z"));
  const written = await paths("diff-tree", "-r", "--name-only", "--diff-filter=d", "-z", "HEAD", commit);
  const revived = written.filter((path) => deleted.has(path));
  if (revived.length > 0)
    fail("INVALID_STATE", `It changes files that you have deleted in ${cwd}: ${revived.join(", ")}.`);
  const careful = ["--ff-only", "--no-squash", "--no-autostash", "--no-overwrite-ignore"];
  await repository.git(["merge", "--quiet", ...careful, commit], { cwd });
}
