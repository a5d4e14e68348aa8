import type { Environment } from "@openmates/agents/system";
import type { CommitText } from "@openmates/automation/types";
import * as z from "zod/mini";
import type { Repository } from "../git/repository.ts";
import {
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
import { DOCUMENTS, type GitHubAnswer, type GitHubCheck } from "./github-documents.ts";
import { isOutage } from "./outage.ts";
import { callApi, printed } from "./programs.ts";

const NO_TOKENS = { GH_TOKEN: "", GITHUB_TOKEN: "", GH_ENTERPRISE_TOKEN: "", GITHUB_ENTERPRISE_TOKEN: "" };

const MOST_NODES = 100;

const CHECK_STATES: Record<string, Check["state"]> = {
  SUCCESS: "passed",
  NEUTRAL: "passed",
  SKIPPED: "passed",
  FAILURE: "failed",
  ERROR: "failed",
  TIMED_OUT: "failed",
  STARTUP_FAILURE: "failed",
  CANCELLED: "stopped",
  ACTION_REQUIRED: "stopped",
  STALE: "stopped",
};

const branchRules = z.array(
  z.object({
    type: z.string(),
    parameters: z.optional(
      z.object({
        allowed_merge_methods: z.optional(z.array(z.string())),
        required_status_checks: z.optional(z.array(z.object({ context: z.string() }))),
      }),
    ),
  }),
);

/** gh would offer a token from the environment to any host, in place of that host's own login. */
const tokensFor = ({ env }: Repository, host: string): Environment =>
  host === "github.com" || host === env.GH_HOST?.toLowerCase() ? {} : NO_TOKENS;

/** It asks no server, so that an outage, an expired token or a locked keyring never passes for having no forge. */
export async function isGhLoggedIn(repository: Repository, host: string): Promise<boolean> {
  return !!(
    (await printed(repository, ["gh", "config", "get", "user", `--host=${host}`])) ||
    (await printed(repository, ["gh", "auth", "token", `--hostname=${host}`], tokensFor(repository, host)))
  );
}

const named = (path: string): { owner?: string; name?: string } => {
  const [owner, name] = path.split("/");
  return { owner, name };
};

/** A workflow that ran twice on one commit has both of its tries listed. */
function newestTries(nodes: GitHubCheck[]): GitHubCheck[] {
  const jobs = nodes.filter((node) => "name" in node).sort((a, b) => a.databaseId - b.databaseId);
  const keyOf = ({ name, checkSuite: { app, workflowRun } }: (typeof jobs)[number]): string =>
    JSON.stringify([app?.slug, workflowRun?.workflow.name, workflowRun?.event, name]);
  return [...nodes.filter((node) => "context" in node), ...new Map(jobs.map((job) => [keyOf(job), job])).values()];
}

/** GitHub, through `gh api`. */
export class GitHub implements Forge {
  readonly host: string;
  readonly path: string;
  readonly #repository: Repository;

  constructor(repository: Repository, host: string, path: string) {
    this.#repository = repository;
    this.host = host;
    this.path = path;
  }

  async user(): Promise<string> {
    return (await this.#ask("Viewer", {})).viewer.login;
  }

  async parent(): Promise<string | undefined> {
    return (await this.#ask("Repository", named(this.path))).repository.parent?.nameWithOwner;
  }

  async find(source: Source, base: string): Promise<string | undefined> {
    const { repository } = await this.#ask("Find", { ...named(this.path), branch: source.branch, base });
    // Anyone's fork may have a branch of the same name.
    return repository.pullRequests.nodes.find(({ isCrossRepository, headRepository }) =>
      source.path === this.path ? !isCrossRepository : isSamePath(source.path, headRepository?.nameWithOwner),
    )?.url;
  }

  async open(source: Source, base: string, text: CommitText): Promise<string> {
    const idOf = async (path: string): Promise<string> => (await this.#ask("Repository", named(path))).repository.id;
    const head =
      source.path === this.path
        ? { headRefName: source.branch }
        : { headRefName: `${named(source.path).owner}:${source.branch}`, headRepositoryId: await idOf(source.path) };
    const input = { repositoryId: await idOf(this.path), baseRefName: base, ...head, ...text };
    return (await this.#ask("Open", { input })).createPullRequest.pullRequest.url;
  }

  async view({ path, number }: PullRequestName): Promise<PullRequest> {
    const pull = (await this.#ask("View", { ...named(path), number })).repository.pullRequest;
    const state = pull.state === "OPEN" ? "open" : pull.state === "MERGED" ? "merged" : "closed";
    const isQueued = pull.isInMergeQueue || !!pull.autoMergeRequest;
    return { path, number, id: pull.id, url: pull.url, state, head: pull.headRefOid, base: pull.baseRefName, isQueued };
  }

  async setText({ id }: PullRequest, text: CommitText): Promise<void> {
    await this.#ask("SetText", { input: { pullRequestId: id, ...text } });
  }

  async rules(pull: PullRequest): Promise<MergeRules> {
    const { repository } = await this.#ask("Rules", { ...named(pull.path), number: pull.number });
    const { mergeStateStatus: status, isMergeQueueEnabled: hasQueue, ...more } = repository.pullRequest;
    const rules = await this.#branchRules(pull);
    const isLinear =
      more.baseRef?.refUpdateRule?.requiresLinearHistory ||
      rules.some(({ type }) => type === "required_linear_history");
    const allowed = {
      merge: repository.mergeCommitAllowed && !isLinear,
      squash: repository.squashMergeAllowed,
      rebase: repository.rebaseMergeAllowed,
    };
    const methods = (["merge", "squash", "rebase"] as const).filter(
      (method) =>
        allowed[method] && rules.every(({ parameters }) => parameters?.allowed_merge_methods?.includes(method) ?? true),
    );
    const holdOf = (): Hold | undefined => {
      if (more.isDraft) return HOLDS.draft;
      if (!["ADMIN", "MAINTAIN", "WRITE", null].includes(repository.viewerPermission)) return HOLDS.maintainer;
      if (["REVIEW_REQUIRED", "CHANGES_REQUESTED"].includes(more.reviewDecision ?? "")) return HOLDS.review;
      if (status === "UNKNOWN") return HOLDS.busy;
      // A merge queue brings the branch up to date itself, and refuses what breaks a rule.
      if (status === "DIRTY" || (status === "BEHIND" && !hasQueue)) return HOLDS.behind;
      // An administrator's merge could go through in spite of the rule.
      return status === "BLOCKED" && !hasQueue ? HOLDS.rule : undefined;
    };
    return { hold: holdOf(), methods, hasQueue };
  }

  async checks(pull: PullRequest, commit: string): Promise<Check[]> {
    const nodes: GitHubCheck[] = [];
    const required = (await this.#branchRules(pull)).flatMap(
      ({ parameters }) => parameters?.required_status_checks?.map(({ context }) => context) ?? [],
    );
    let after: string | null = null;
    do {
      const variables: object = { ...named(pull.path), number: pull.number, commit, after };
      const { object, pullRequest } = (await this.#ask("Checks", variables)).repository;
      const contexts = object?.statusCheckRollup?.contexts;
      required.push(...(pullRequest.baseRef?.refUpdateRule?.requiredStatusCheckContexts ?? []));
      nodes.push(...(contexts?.nodes ?? []));
      after = contexts?.pageInfo.hasNextPage ? contexts.pageInfo.endCursor : null;
    } while (after);
    const checks = newestTries(nodes).map((node) => this.#checkOf(pull, node));
    return [...checks, ...required.filter((name) => !checks.some((check) => check.name === name)).map(expectedCheck)];
  }

  async comments({ path, number }: PullRequest): Promise<ReviewComment[]> {
    const { pullRequest } = (await this.#ask("Comments", { ...named(path), number })).repository;
    const reviews = pullRequest.latestOpinionatedReviews.nodes.filter(({ state }) => state === "CHANGES_REQUESTED");
    const onLines = pullRequest.reviewThreads.nodes
      .flatMap(({ isResolved, comments }) => (isResolved ? [] : comments.nodes))
      .filter(
        ({ pullRequestReview }) => !["PENDING", "APPROVED", "DISMISSED"].includes(pullRequestReview?.state ?? ""),
      );
    const comments = [...reviews, ...onLines];
    const editors = await this.#editors(comments.flatMap(({ id, lastEditedAt }) => (lastEditedAt ? id : [])));
    return comments.map(({ id, body, author, lastEditedAt, ...place }) => ({
      id,
      body,
      authors: [author?.login, ...(lastEditedAt ? (editors.get(id) ?? [undefined]) : [])],
      ...("path" in place && { path: place.path, line: place.line ?? undefined }),
    }));
  }

  async merge({ id, head }: PullRequest, method: MergeMethod, { hasQueue }: MergeRules): Promise<Hold | undefined> {
    const input = { pullRequestId: id, expectedHeadOid: head };
    try {
      if (hasQueue) await this.#ask("Enqueue", { input });
      else await this.#ask("Merge", { input: { ...input, mergeMethod: method.toUpperCase() } });
    } catch (error) {
      if ((error as Error).message.includes("Base branch was modified")) return HOLDS.busy;
      throw error;
    }
  }

  async withdraw({ path, number, isQueued }: PullRequest): Promise<void> {
    if (!isQueued) return;
    const pull = (await this.#ask("View", { ...named(path), number })).repository.pullRequest;
    if (pull.autoMergeRequest) await this.#ask("DisableAutoMerge", { input: { pullRequestId: pull.id } });
    if (pull.isInMergeQueue) await this.#ask("Dequeue", { input: { id: pull.id } });
  }

  /** Who edited each of these comments, as far as GitHub names them all. */
  async #editors(ids: string[]): Promise<Map<string, ReviewComment["authors"]>> {
    const editors = new Map<string, ReviewComment["authors"]>();
    for (let at = 0; at < ids.length; at += MOST_NODES) {
      for (const node of (await this.#ask("Edits", { ids: ids.slice(at, at + MOST_NODES) })).nodes) {
        if (!node?.userContentEdits || node.userContentEdits.pageInfo.hasNextPage) continue;
        const logins = node.userContentEdits.nodes.map(({ editor }) => editor?.login);
        editors.set(node.id, logins);
      }
    }
    return editors;
  }

  #checkOf({ path }: PullRequest, node: GitHubCheck): Check {
    const { isRequired } = node;
    if ("context" in node) {
      const log = async (): Promise<string> => [node.description, node.targetUrl].filter(Boolean).join("\n");
      const state = CHECK_STATES[node.state] ?? "pending";
      return { name: node.context, state, isRequired, isOwn: false, reporter: node.creator?.login, log };
    }
    const app = node.checkSuite.app?.slug;
    const isOwn = app === "github-actions";
    const log = async (): Promise<string> =>
      isOwn
        ? this.#rest(`repos/${path}/actions/jobs/${node.databaseId}/logs`)
        : [node.summary, node.text].filter(Boolean).join("\n");
    const state = CHECK_STATES[node.conclusion ?? ""] ?? "pending";
    return { name: node.name, state, isRequired, isOwn, reporter: app && `${app}[bot]`, log };
  }

  /** The rulesets that apply to its base. A plan or a server that has none refuses the call. */
  async #branchRules({ path, base }: PullRequest): Promise<z.output<typeof branchRules>> {
    const endpoint = `repos/${path}/rules/branches/${encodeURIComponent(base)}?per_page=100`;
    const rules = await this.#rest(endpoint).catch((error) => (isOutage(error) ? Promise.reject(error) : "[]"));
    return branchRules.parse(JSON.parse(rules));
  }

  #rest(endpoint: string, body?: object): Promise<string> {
    const tokens = tokensFor(this.#repository, this.host);
    return callApi(this.#repository, { program: "gh", host: this.host, tokens }, body ? "POST" : "GET", endpoint, body);
  }

  async #ask<Name extends keyof typeof DOCUMENTS>(name: Name, variables: object): Promise<GitHubAnswer<Name>> {
    const { query, answer } = DOCUMENTS[name];
    const { data } = JSON.parse(await this.#rest("graphql", { query, variables }));
    return answer.parse(data) as GitHubAnswer<Name>;
  }
}
