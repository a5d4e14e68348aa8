import type { Environment } from "@openmates/agents/system";
import type { CommitText } from "@openmates/automation/types";
import * as z from "zod/mini";
import type { Repository } from "../git/repository.ts";
import {
  allPages,
  type Check,
  type Forge,
  HOLDS,
  type Hold,
  type MergeMethod,
  type MergeRules,
  type PullRequest,
  type PullRequestName,
  type ReviewComment,
  type Source,
} from "./forge.ts";
import { callApi, printed } from "./programs.ts";

const NO_TOKENS = { GITLAB_TOKEN: "", GITLAB_ACCESS_TOKEN: "", OAUTH_TOKEN: "" };

/** By `detailed_merge_status`. Any other but `mergeable` is a rule that a person must meet. */
const STATUS_HOLDS: Record<string, Hold> = {
  checking: HOLDS.busy,
  unchecked: HOLDS.busy,
  preparing: HOLDS.busy,
  approvals_syncing: HOLDS.busy,
  ci_must_pass: HOLDS.checks,
  ci_still_running: HOLDS.checks,
  need_rebase: HOLDS.behind,
  conflict: HOLDS.behind,
  draft_status: HOLDS.draft,
  not_approved: HOLDS.review,
  requested_changes: HOLDS.review,
  discussions_not_resolved: HOLDS.review,
};

const PIPELINE_STATES: Record<string, Check["state"]> = {
  success: "passed",
  skipped: "passed",
  failed: "failed",
  canceled: "stopped",
  manual: "stopped",
};

/** By `squash_option`. Whether the result is a merge commit or a fast-forward is the project's choice alone. */
const METHODS: Record<string, MergeMethod[]> = {
  always: ["squash"],
  never: ["merge", "rebase"],
  default_on: ["squash", "merge", "rebase"],
};

const user = z.object({ username: z.string() });
const pipeline = z.object({
  id: z.number(),
  project_id: z.number(),
  sha: z.string(),
  ref: z.string(),
  status: z.string(),
  web_url: z.string(),
});
const project = z.object({
  id: z.number(),
  forked_from_project: z.nullish(z.object({ path_with_namespace: z.string() })),
  squash_option: z.optional(z.string()),
  merge_trains_enabled: z.nullish(z.boolean()),
});
const listed = z.object({ web_url: z.url(), source_project_id: z.nullable(z.number()) });
const mergeRequest = z.object({
  web_url: z.string(),
  state: z.string(),
  sha: z.nullable(z.string()),
  target_branch: z.string(),
  detailed_merge_status: z.string(),
  merge_when_pipeline_succeeds: z.boolean(),
  head_pipeline: z.nullish(pipeline),
  user: z.object({ can_merge: z.boolean() }),
});
const jobs = z.array(z.object({ id: z.number(), name: z.string(), allow_failure: z.boolean() }));
const note = z.object({
  id: z.number(),
  body: z.string(),
  author: user,
  created_at: z.string(),
  updated_at: z.string(),
  resolvable: z.boolean(),
  resolved: z.nullish(z.boolean()),
  position: z.nullish(z.object({ new_path: z.nullish(z.string()), new_line: z.nullish(z.number()) })),
});

/** glab would send a token from the environment to any host, in place of that host's own login. */
function tokensFor({ env }: Repository, host: string): Environment {
  const chosen = env.GITLAB_HOST?.toLowerCase().replace(/^https?:\/\/|\/$/g, "") ?? "gitlab.com";
  return host === chosen ? {} : NO_TOKENS;
}

/** Like `isGhLoggedIn`, it asks no server. */
export async function isGlabLoggedIn(repository: Repository, host: string): Promise<boolean> {
  // glab answers with the variable of a setting's name, if there is one, whatever the host.
  const env = { USER: "", ...tokensFor(repository, host) };
  const setting = (key: string): Promise<string> =>
    printed(repository, ["glab", "config", "get", key, `--host=${host}`], env);
  return !!((await setting("user")) || (await setting("token")));
}

const projectAt = (path: string | number): string => `projects/${encodeURIComponent(path)}`;
const requestAt = ({ path, number }: PullRequestName): string => `${projectAt(path)}/merge_requests/${number}`;

/** GitLab carries out a line of a description such as `/merge`. */
const asText = ({ title, body }: CommitText): object => ({ title, description: body.replace(/^\/(?=\w)/gm, "\\/") });

/** GitLab, through `glab api`. */
export class GitLab implements Forge {
  readonly host: string;
  readonly path: string;
  readonly #repository: Repository;

  constructor(repository: Repository, host: string, path: string) {
    this.#repository = repository;
    this.host = host;
    this.path = path;
  }

  async user(): Promise<string> {
    return (await this.#get(user, "user")).username;
  }

  async parent(): Promise<string | undefined> {
    return (await this.#get(project, projectAt(this.path))).forked_from_project?.path_with_namespace;
  }

  async find(source: Source, base: string): Promise<string | undefined> {
    const query = new URLSearchParams({ state: "opened", source_branch: source.branch, target_branch: base });
    const open = await this.#get(z.array(listed), `${projectAt(this.path)}/merge_requests?${query}&per_page=100`);
    const { id } = await this.#get(project, projectAt(source.path));
    return open.find(({ source_project_id }) => source_project_id === id)?.web_url;
  }

  async open(source: Source, base: string, text: CommitText): Promise<string> {
    const { id } = await this.#get(project, projectAt(this.path));
    const body = { source_branch: source.branch, target_branch: base, target_project_id: id, ...asText(text) };
    return listed.parse(JSON.parse(await this.#call("POST", `${projectAt(source.path)}/merge_requests`, body))).web_url;
  }

  async view({ path, number }: PullRequestName): Promise<PullRequest> {
    const request = await this.#get(mergeRequest, requestAt({ path, number }));
    const { state, web_url: url, target_branch: base } = request;
    // It is locked while it is being merged.
    const isQueued = request.merge_when_pipeline_succeeds || state === "locked";
    const known = { path, number, id: String(number), url, base, head: request.sha ?? "", isQueued };
    return { ...known, state: state === "merged" || state === "closed" ? state : "open" };
  }

  async setText(pull: PullRequest, text: CommitText): Promise<void> {
    await this.#call("PUT", requestAt(pull), asText(text));
  }

  async rules(pull: PullRequest): Promise<MergeRules> {
    const { squash_option = "", merge_trains_enabled } = await this.#get(project, projectAt(pull.path));
    const { detailed_merge_status: status, user } = await this.#get(mergeRequest, requestAt(pull));
    const hold = status === "mergeable" ? undefined : (STATUS_HOLDS[status] ?? HOLDS.rule);
    return {
      hold: hold ?? (user.can_merge ? undefined : HOLDS.maintainer),
      methods: METHODS[squash_option] ?? ["merge", "squash", "rebase"],
      hasQueue: !!merge_trains_enabled,
    };
  }

  async checks(pull: PullRequest, commit: string): Promise<Check[]> {
    const query = new URLSearchParams({ sha: commit, ref: pull.base, per_page: "1" });
    const [found] =
      commit === pull.head
        ? [await this.#headPipeline(pull)]
        : await this.#get(z.array(pipeline), `${projectAt(pull.path)}/pipelines?${query}`);
    if (!found) return [];
    const state = PIPELINE_STATES[found.status] ?? "pending";
    const at = projectAt(found.project_id);
    const all =
      state === "failed" ? await this.#get(jobs, `${at}/pipelines/${found.id}/jobs?scope=failed&per_page=100`) : [];
    const failed = all.filter(({ allow_failure }) => !allow_failure);
    const common = { state, isRequired: true, isOwn: true };
    if (failed.length === 0) return [{ ...common, name: "pipeline", isSummary: true, log: async () => found.web_url }];
    return failed.map(({ id, name }) => ({ ...common, name, log: () => this.#call("GET", `${at}/jobs/${id}/trace`) }));
  }

  async comments(pull: PullRequest): Promise<ReviewComment[]> {
    const discussions = await allPages((page) =>
      this.#get(
        z.array(z.object({ notes: z.array(note) })),
        `${requestAt(pull)}/discussions?per_page=100&page=${page}`,
      ),
    );
    return discussions
      .flatMap(({ notes }) => notes.filter(({ resolvable, resolved }) => resolvable && !resolved))
      .map(({ id, body, author, created_at, updated_at, position }) => ({
        id: String(id),
        body,
        // A maintainer can edit anyone's note, and this API does not say who did.
        authors: created_at === updated_at ? [author.username] : [author.username, undefined],
        path: position?.new_path ?? undefined,
        line: position?.new_line ?? undefined,
      }));
  }

  async merge(pull: PullRequest, method: MergeMethod, { hasQueue }: MergeRules): Promise<undefined> {
    const body = { sha: pull.head, squash: method === "squash" };
    if (hasQueue) await this.#call("POST", `${projectAt(pull.path)}/merge_trains/merge_requests/${pull.number}`, body);
    else await this.#call("PUT", `${requestAt(pull)}/merge`, body);
  }

  async withdraw(pull: PullRequest): Promise<void> {
    if (pull.isQueued) await this.#call("POST", `${requestAt(pull)}/cancel_merge_when_pipeline_succeeds`, {});
  }

  /** For a while after a push, the request still shows the pipeline of the commit before. */
  async #headPipeline(pull: PullRequest): Promise<z.output<typeof pipeline> | undefined> {
    const found = (await this.#get(mergeRequest, requestAt(pull))).head_pipeline ?? undefined;
    if (!found || found.sha === pull.head) return found;
    if (!/^refs\/merge-requests\/\d+\/merge$/.test(found.ref)) return undefined;
    const merged = `${projectAt(found.project_id)}/repository/commits/${found.sha}`;
    const { parent_ids } = await this.#get(z.object({ parent_ids: z.array(z.string()) }), merged);
    return parent_ids.includes(pull.head) ? found : undefined;
  }

  #call(method: string, endpoint: string, body?: object): Promise<string> {
    const tokens = tokensFor(this.#repository, this.host);
    return callApi(this.#repository, { program: "glab", host: this.host, tokens }, method, endpoint, body);
  }

  async #get<Schema extends z.ZodMiniType>(schema: Schema, endpoint: string): Promise<z.output<Schema>> {
    return schema.parse(JSON.parse(await this.#call("GET", endpoint)));
  }
}
