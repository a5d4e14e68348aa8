import type { CommitText, RunnerSettings } from "@openmates/automation/types";
import { fail } from "@openmates/sdk";

export type MergeMethod = NonNullable<RunnerSettings["merge_method"]>;

/** Why a forge will not merge yet: the branch must be brought up to date, the forge is at work, or a person must act. */
export type Hold = { on: "update" } | { on: "forge" | "person"; reason: string };

export const HOLDS = {
  behind: { on: "update" },
  busy: { on: "forge", reason: "the forge to find it ready" },
  checks: { on: "forge", reason: "its checks" },
  queue: { on: "forge", reason: "the forge's merge queue" },
  draft: { on: "person", reason: "someone to mark it as ready" },
  review: { on: "person", reason: "a review on the forge" },
  maintainer: { on: "person", reason: "a maintainer to merge it" },
  rule: { on: "person", reason: "a rule of its base to be met" },
} as const satisfies Record<string, Hold>;

/** Which pull request an address names. */
export interface PullRequestName {
  /** Its repository, such as `owner/name`. */
  path: string;
  number: number;
}

/** What merging needs to know of a pull request, in no one forge's words. */
export interface PullRequest extends PullRequestName {
  /** What the forge's own calls know it by. */
  id: string;
  url: string;
  state: "open" | "merged" | "closed";
  /** The commit at the tip of its branch. */
  head: string;
  base: string;
  /** The forge will merge it by itself, through a merge queue or auto-merge. */
  isQueued: boolean;
}

/** How an open pull request can be merged. */
export interface MergeRules {
  hold: Hold | undefined;
  /** Those that the repository allows, its default first. */
  methods: MergeMethod[];
  hasQueue: boolean;
}

export interface Check {
  name: string;
  /** A stopped check was cancelled, or waits for someone to start it. */
  state: "passed" | "failed" | "pending" | "stopped";
  isRequired: boolean;
  /** It is a job of the repository's own CI. Otherwise `reporter` posted it. */
  isOwn: boolean;
  reporter?: string;
  /** It stands for jobs that are not listed by name. */
  isSummary?: boolean;
  log(): Promise<string>;
}

/** A required check that has not been reported yet. */
export function expectedCheck(name: string): Check {
  return { name, state: "pending", isRequired: true, isOwn: false, log: async () => "" };
}

/** A review that asks for changes, or a comment on the diff that is not resolved. */
export interface ReviewComment {
  id: string;
  /** Logins of all who had a hand in it. Undefined stands for someone whom the forge does not name. */
  authors: (string | undefined)[];
  body: string;
  path?: string;
  line?: number;
}

/** A branch, in the repository that a pull request is for or in a fork of it. */
export interface Source {
  path: string;
  branch: string;
}

/** A repository on a host with pull requests. */
export interface Forge {
  host: string;
  /** Such as `owner/name`. */
  path: string;
  /** The login under which this computer acts. */
  user(): Promise<string>;
  /** The path of the repository that this one is a fork of. */
  parent(): Promise<string | undefined>;
  /** The address of the branch's open pull request. */
  find(source: Source, base: string): Promise<string | undefined>;
  /** Returns the address of the new pull request. */
  open(source: Source, base: string, text: CommitText): Promise<string>;
  view(name: PullRequestName): Promise<PullRequest>;
  setText(pull: PullRequest, text: CommitText): Promise<void>;
  rules(pull: PullRequest): Promise<MergeRules>;
  /** @param commit - Its head, or the tip of its base. */
  checks(pull: PullRequest, commit: string): Promise<Check[]>;
  comments(pull: PullRequest): Promise<ReviewComment[]>;
  /** Merges or queues exactly `pull.head`. It never turns auto-merge on, which would outlast that commit. */
  merge(pull: PullRequest, method: MergeMethod, rules: MergeRules): Promise<Hold | undefined>;
  /** Takes it out of the merge queue, and turns auto-merge off. */
  withdraw(pull: PullRequest): Promise<void>;
}

export const isSamePath = (one: string, other: string | undefined): boolean =>
  one.toLowerCase() === other?.toLowerCase();

export async function viewPullRequest(forge: Forge, url: string): Promise<PullRequest> {
  const { pathname, hostname } = new URL(url);
  const [, path, number] = /^\/(.+)\/(?:pulls?|-\/merge_requests)\/(\d+)$/.exec(pathname) ?? [];
  const pull = path ? await forge.view({ path, number: Number(number) }) : undefined;
  // After a move to another host, the same number is some other pull request.
  if (pull && new URL(pull.url).hostname === hostname) return pull;
  return fail("INVALID_STATE", `Its pull request, ${url}, is not on ${forge.host}.`);
}

/** Reads a list that comes in pages, whose size the server chooses. */
export async function allPages<Item>(read: (page: number) => Promise<Item[]>): Promise<Item[]> {
  const items: Item[] = [];
  for (let page = 1; ; page++) {
    const more = await read(page);
    if (more.length === 0) return items;
    items.push(...more);
  }
}
