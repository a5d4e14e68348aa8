import { fail, hasCode, suggest } from "@openmates/sdk";
import { checkoutAt, isGitFolder } from "./layout.ts";
import type { Repository } from "./repository.ts";

const FETCH_MS = 30_000;
const FETCH = ["fetch", "--no-tags", "--no-auto-gc", "--no-write-fetch-head", "--refmap="];

/** The branch that work starts from and merges into. */
export interface Base {
  branch: string;
  /** Null if no remote has the branch, so that all stays on this computer. */
  remote: string | null;
  tip: string;
  /** Why the remote's tip may be newer than `tip`. */
  stale?: string;
  /** The remote that had the branch, and has since deleted or renamed it. */
  goneFrom?: string;
}

const remotesOf = async (repository: Repository): Promise<string[]> => (await repository.git(["remote"])).split("\n");

/** The remotes that may have a branch: the one that it tracks, then `origin`. Work goes to no other. */
async function remotesFor(repository: Repository, branch: string): Promise<string[]> {
  const remotes = await remotesOf(repository);
  const tracked = await repository.ask(["config", `branch.${branch}.remote`]);
  return [...new Set([tracked, "origin"])].flatMap((remote) => (remote && remotes.includes(remote) ? remote : []));
}

/** The remote itself is asked, since a clone's `origin/HEAD` may be missing and never follows a change. */
async function headOf(repository: Repository, remote: string, asks: boolean): Promise<string | undefined> {
  const key = `remote.${remote}.openmates-head`;
  const known = await repository.ask(["config", key]);
  const listed =
    asks && (await repository.ask(["ls-remote", "--symref", "--", remote, "HEAD"], { timeoutMs: FETCH_MS }));
  const head = /^ref: refs\/heads\/(\S+)\tHEAD$/m.exec(listed || "")?.[1];
  // Kept for when the remote is out of reach.
  if (head && head !== known) await repository.attempt(["config", "--local", key, head]);
  const prefix = `refs/remotes/${remote}/`;
  return head ?? known ?? (await repository.ask(["symbolic-ref", "--quiet", `${prefix}HEAD`]))?.slice(prefix.length);
}

async function defaultBranch(repository: Repository, fetch: boolean, guess: boolean): Promise<string> {
  const remotes = await remotesOf(repository);
  const tracked = (await repository.ask(["config", "--get-regexp", "^branch\\..*\\.remote$"]))?.split(/\s/) ?? [];
  for (const remote of new Set(["origin", ...remotes])) {
    if (!remote || !remotes.includes(remote)) continue;
    const head = await headOf(repository, remote, fetch && (remote === "origin" || tracked.includes(remote)));
    if (head && (await remotesFor(repository, head)).includes(remote)) return head;
  }
  for (const usual of ["main", "master"]) if (await repository.tipOf(`refs/heads/${usual}`)) return usual;
  const current = await repository.ask(["symbolic-ref", "--quiet", "--short", "HEAD"]);
  if (current && (guess || !remotes[0])) return current;
  return fail("NOT_CONFIGURED", "The base branch is unknown.", suggest("Set it", "runner.configure", { base: null }));
}

/**
 * Uses the remote's tip where there is one, so that merging never publishes commits which the user has not pushed.
 * @param options.guess - Whether the branch that is checked out will do, if a remote does not say which is its main one.
 */
export async function findBase(
  repository: Repository,
  name: string | undefined,
  { fetch = true, guess = true } = {},
): Promise<Base> {
  const branch = name ?? (await defaultBranch(repository, fetch, guess));
  let goneFrom: string | undefined;
  let unreached: string | undefined;
  for (const remote of await remotesFor(repository, branch)) {
    const tracking = `refs/remotes/${remote}/${branch}`;
    const args = [...FETCH, "--quiet", "--", remote, `+refs/heads/${branch}:${tracking}`];
    const fetched = fetch ? await repository.attempt(args, { timeoutMs: FETCH_MS, env: { LC_ALL: "C" } }) : undefined;
    const tip = await repository.tipOf(tracking);
    // A tracking ref outlives a branch that was deleted on the remote.
    if (fetched?.tail.includes("couldn't find remote ref")) {
      if (tip || (await repository.ask(["config", `branch.${branch}.remote`])) === remote) goneFrom ??= remote;
    } else if (tip) return { branch, remote, tip, stale: fetched?.ok === false ? fetched.tail : undefined };
    else if (fetched?.ok === false) unreached ??= fetched.tail;
  }
  const tip = await repository.tipOf(`refs/heads/${branch}`);
  if (tip) return { branch, remote: null, tip, goneFrom };
  if (unreached) fail("INVALID_STATE", `${branch} could not be fetched: ${unreached}`);
  const cause = goneFrom ? `${goneFrom} no longer has it.` : "Work needs a first commit to start from.";
  const advice = suggest("To choose another base", "runner.configure", { base: null });
  return fail("NOT_CONFIGURED", `${repository.root} has no commit on a branch "${branch}". ${cause}`, advice);
}

/** The base of work that began on `before`. If the remote has dropped that branch, as in a rename, the work moves on. */
export async function followBase(repository: Repository, before: string | undefined, chosen?: string): Promise<Base> {
  if (!before || before === chosen) return findBase(repository, chosen);
  const earlier = await findBase(repository, before).catch((error) =>
    hasCode(error, "NOT_CONFIGURED") ? undefined : Promise.reject(error),
  );
  return earlier && !earlier.goneFrom ? earlier : findBase(repository, chosen);
}

/** The work tree that has `branch` checked out, if one has. */
async function checkoutOf(repository: Repository, branch: string): Promise<string | undefined> {
  const listed = await repository.git(["worktree", "list", "--porcelain", "-z"]);
  const entries = listed.split("\0\0").map((entry) => entry.split("\0"));
  const path = entries.find((fields) => fields.includes(`branch refs/heads/${branch}`))?.[0]?.slice("worktree ".length);
  if (!path || !isGitFolder(path)) return path;
  // Git lists the git folder in the place of a checkout that keeps it elsewhere.
  const isHere = (await repository.ask(["symbolic-ref", "--quiet", "HEAD"])) === `refs/heads/${branch}`;
  const checkout = isHere ? repository.root : checkoutAt(path, repository.env);
  if (!isGitFolder(checkout)) return checkout;
  const advice = suggest("Name that folder", "runner.configure", { folder: null });
  return fail("NOT_CONFIGURED", `${branch} is checked out in a folder that ${path} does not name.`, advice);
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
