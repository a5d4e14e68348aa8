import type { CommitText } from "@openmates/automation/types";
import * as z from "zod/mini";
import {
  allPages,
  type Check,
  expectedCheck,
  type Forge,
  HOLDS,
  type Hold,
  isSamePath,
  type MergeMethod,
  type MergeRules,
  type PullRequest,
  type PullRequestName,
  type ReviewComment,
  type Source,
} from "./forge.ts";
import type { GiteaApi } from "./gitea-api.ts";

const JOB_PAGE = /\/actions\/runs\/\d+\/jobs\/\d+$/;
const CHECK_STATES: Record<string, Check["state"]> = { success: "passed", skipped: "passed", pending: "pending" };

/** Gitea says why it will not merge only when it is asked to. */
const REFUSALS: [RegExp, Hold][] = [
  [/try again later/i, HOLDS.busy],
  [/status checks/i, HOLDS.checks],
  [/behind the base/i, HOLDS.behind],
  [/approvals|requested changes|review requests/i, HOLDS.review],
  [/work in progress/i, HOLDS.draft],
  [/user not allowed/i, HOLDS.maintainer],
];

const user = z.object({ login: z.string() });
const repository = z.object({
  parent: z.nullish(z.object({ full_name: z.string() })),
  allow_merge_commits: z.boolean(),
  allow_squash_merge: z.boolean(),
  allow_rebase: z.boolean(),
  allow_rebase_explicit: z.boolean(),
  allow_fast_forward_only_merge: z.optional(z.boolean()),
  default_merge_style: z.string(),
});
const branch = z.object({
  user_can_merge: z.boolean(),
  enable_status_check: z.boolean(),
  status_check_contexts: z.nullable(z.array(z.string())),
});
const pullRequest = z.object({
  html_url: z.url(),
  state: z.string(),
  merged: z.boolean(),
  head: z.object({ sha: z.string(), ref: z.string(), repo: z.nullable(z.object({ full_name: z.string() })) }),
  base: z.object({ ref: z.string() }),
});
const status = z.object({
  context: z.string(),
  status: z.string(),
  description: z.string(),
  target_url: z.string(),
  creator: z.nullish(z.object({ id: z.number(), login: z.string() })),
});
const job = z.object({ id: z.number(), html_url: z.string(), head_sha: z.string() });
const review = z.object({
  id: z.number(),
  user: z.nullable(user),
  state: z.string(),
  body: z.string(),
  dismissed: z.boolean(),
  comments_count: z.number(),
});
const lineComment = z.object({
  id: z.number(),
  user: z.nullable(user),
  resolver: z.nullable(user),
  body: z.string(),
  path: z.string(),
  position: z.number(),
  created_at: z.string(),
  updated_at: z.string(),
});

/** Under a sub-path, an address has more before the owner. */
export const ownerAndName = (path: string): string => path.split("/").slice(-2).join("/");
const repositoryAt = (path: string): string => `repos/${ownerAndName(path)}`;
const pullAt = ({ path, number }: PullRequestName): string => `${repositoryAt(path)}/pulls/${number}`;

/** A required check is named by a glob. One with a list or a class is taken to match more than it does. */
function matches(glob: string, name: string): boolean {
  const literals = glob.split(/\*+|\?|\{.*?\}|\[.*?\]/).map((part) => part.replace(/\W/g, "\\$&"));
  return new RegExp(`^${literals.join(".*")}$`).test(name);
}

/** Gitea, or Forgejo, which has the same API. */
export class Gitea implements Forge {
  readonly host: string;
  readonly path: string;
  readonly #api: GiteaApi;

  constructor(api: GiteaApi, path: string) {
    this.#api = api;
    this.host = new URL(api.root).host;
    this.path = ownerAndName(path);
  }

  async user(): Promise<string> {
    return (await this.#get(user, "user")).login;
  }

  async parent(): Promise<string | undefined> {
    return (await this.#get(repository, repositoryAt(this.path))).parent?.full_name;
  }

  async find(source: Source, base: string): Promise<string | undefined> {
    const open = await allPages((page) =>
      this.#get(z.array(pullRequest), `${repositoryAt(this.path)}/pulls?state=open&limit=50&page=${page}`),
    );
    const isFromSource = ({ head }: (typeof open)[number]): boolean =>
      head.ref === source.branch && isSamePath(source.path, head.repo?.full_name);
    return open.find((pull) => pull.base.ref === base && isFromSource(pull))?.html_url;
  }

  async open(source: Source, base: string, text: CommitText): Promise<string> {
    const head = source.path === this.path ? source.branch : `${source.path.split("/")[0]}:${source.branch}`;
    const opened = await this.#api.call("POST", `${repositoryAt(this.path)}/pulls`, { head, base, ...text });
    return pullRequest.parse(JSON.parse(opened)).html_url;
  }

  async view({ path, number }: PullRequestName): Promise<PullRequest> {
    const { html_url: url, merged, head, base, ...pull } = await this.#get(pullRequest, pullAt({ path, number }));
    const state = merged ? "merged" : pull.state === "open" ? "open" : "closed";
    return { path, number, id: String(number), url, state, head: head.sha, base: base.ref, isQueued: false };
  }

  async setText(pull: PullRequest, text: CommitText): Promise<void> {
    await this.#api.call("PATCH", pullAt(pull), text);
  }

  async rules(pull: PullRequest): Promise<MergeRules> {
    const methods = [...new Set((await this.#styles(pull)).map(({ method }) => method))];
    return { hold: (await this.#baseOf(pull)).user_can_merge ? undefined : HOLDS.maintainer, methods, hasQueue: false };
  }

  async checks(pull: PullRequest, commit: string): Promise<Check[]> {
    const base = await this.#baseOf(pull);
    const required = (base.enable_status_check && base.status_check_contexts) || [];
    const page = z.object({ statuses: z.nullable(z.array(status)) });
    const at = `${repositoryAt(pull.path)}/commits/${commit}/status?limit=50`;
    const statuses = await allPages(async (number) => (await this.#get(page, `${at}&page=${number}`)).statuses ?? []);
    const checks = statuses.map(({ context, status, description, target_url, creator }): Check => {
      // Actions report as a user who has no account.
      const isOwn = (creator?.id ?? -2) === -2 && JOB_PAGE.test(target_url);
      const wasCancelled = isOwn && description === "Has been cancelled";
      return {
        // Without its event, a job has the same name on the base.
        name: isOwn ? context.replace(/ \(\w+\)$/, "") : context,
        state: CHECK_STATES[status] ?? (wasCancelled ? "stopped" : "failed"),
        isRequired: required.some((glob) => matches(glob, context)),
        isOwn,
        reporter: creator?.login,
        log: async () => (isOwn && (await this.#jobLog(pull, commit, target_url))) || `${description}\n${target_url}`,
      };
    });
    const missing = required.filter((glob) => !statuses.some(({ context }) => matches(glob, context)));
    return [...checks, ...missing.map(expectedCheck)];
  }

  async comments(pull: PullRequest): Promise<ReviewComment[]> {
    const at = `${pullAt(pull)}/reviews`;
    const reviews = await allPages((page) => this.#get(z.array(review), `${at}?limit=50&page=${page}`));
    const comments: ReviewComment[] = [];
    for (const { id, user, state, body, dismissed, comments_count } of reviews) {
      if (dismissed || (state !== "REQUEST_CHANGES" && state !== "COMMENT")) continue;
      if (state === "REQUEST_CHANGES") comments.push({ id: `review-${id}`, authors: [user?.login], body });
      for (const comment of comments_count > 0 ? await this.#get(z.array(lineComment), `${at}/${id}/comments`) : []) {
        const { body, path, position, resolver, user } = comment;
        // Anyone who can write can edit a comment, and the API does not say who did.
        const authors = comment.created_at === comment.updated_at ? [user?.login] : [user?.login, undefined];
        if (!resolver) comments.push({ id: String(comment.id), authors, body, path, line: position || undefined });
      }
    }
    return comments;
  }

  async merge(pull: PullRequest, method: MergeMethod): Promise<Hold | undefined> {
    const style = (await this.#styles(pull)).find((allowed) => allowed.method === method)?.style;
    const reply = await this.#api.attempt("POST", `${pullAt(pull)}/merge`, { Do: style, head_commit_id: pull.head });
    if (reply.status < 300) return undefined;
    if (style === "fast-forward-only" && /diverg/i.test(reply.text)) return HOLDS.behind;
    const refusal = reply.status === 405 ? REFUSALS.find(([words]) => words.test(reply.text)) : undefined;
    return refusal?.[1] ?? this.#api.refuse(reply);
  }

  /** The API does not show whether auto-merge is on. Turning it off fails if it is not. */
  async withdraw(pull: PullRequest): Promise<void> {
    const reply = await this.#api.attempt("DELETE", `${pullAt(pull)}/merge`);
    if (reply.status >= 300 && reply.status !== 404) this.#api.refuse(reply);
  }

  /** The repository's ways to merge, its default first. */
  async #styles({ path }: PullRequest): Promise<{ style: string; method: MergeMethod }[]> {
    const settings = await this.#get(repository, repositoryAt(path));
    const styles = [
      { style: "merge", method: "merge", isAllowed: settings.allow_merge_commits },
      { style: "squash", method: "squash", isAllowed: settings.allow_squash_merge },
      { style: "rebase", method: "rebase", isAllowed: settings.allow_rebase },
      { style: "rebase-merge", method: "rebase", isAllowed: settings.allow_rebase_explicit },
      { style: "fast-forward-only", method: "rebase", isAllowed: settings.allow_fast_forward_only_merge },
    ] as const;
    const rank = ({ style }: { style: string }): number => (style === settings.default_merge_style ? 0 : 1);
    return styles.filter(({ isAllowed }) => isAllowed).sort((a, b) => rank(a) - rank(b));
  }

  /** The API lists runs only to a repository's owner. Others get the log from its page, if that is public. */
  async #jobLog({ path }: PullRequest, commit: string, address: string): Promise<string | undefined> {
    const at = `${repositoryAt(path)}/actions`;
    const run = z.object({ workflow_runs: z.array(z.object({ id: z.number() })) });
    const runs = await this.#get(run, `${at}/runs?head_sha=${commit}&limit=50`).catch(() => undefined);
    for (const { id } of runs?.workflow_runs ?? []) {
      const { jobs } = await this.#get(z.object({ jobs: z.array(job) }), `${at}/runs/${id}/jobs?limit=50`);
      const found = jobs.find(({ html_url, head_sha }) => head_sha === commit && html_url.endsWith(address));
      if (found) return this.#api.call("GET", `${at}/jobs/${found.id}/logs`);
    }
    return this.#api.download(`${ownerAndName(path)}${JOB_PAGE.exec(address)}/logs`);
  }

  #baseOf({ path, base }: PullRequest): Promise<z.output<typeof branch>> {
    return this.#get(branch, `${repositoryAt(path)}/branches/${encodeURIComponent(base)}`);
  }

  async #get<Schema extends z.ZodMiniType>(schema: Schema, endpoint: string): Promise<z.output<Schema>> {
    return schema.parse(JSON.parse(await this.#api.call("GET", endpoint)));
  }
}
