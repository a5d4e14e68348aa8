import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { writeFile } from "./agents/index.ts";
import { hostRemote, mergeInRemote } from "./hosted-remote.ts";
import { need } from "./needs.ts";

/** What the real `gh` needs of GitHub's API, over a computer's bare remote. gh reaches nothing but its socket. */
export async function serveGitHub(computer) {
  need("gh");
  const { root, env, inRemote } = computer;
  const pulls = [];
  const github = {
    pulls,
    merge,
    /** Names a query that fails. */
    refuses: undefined,
    /** Called with the name and variables of each query, before it is answered. */
    onQuery: undefined,
    /** Called with each request's address. It may return the status and the body of an answer in its place. */
    intercept: undefined,
    /** The `Authorization` headers that it was sent. */
    logins: new Set(),
    /** Those that were asked about. */
    repositories: new Set(),
    methods: ["MERGE", "SQUASH", "REBASE"],
    hasQueue: false,
    /** Only a branch that is up to date merges. */
    isStrict: false,
    required: [],
    /** Each is `{ commit, name, conclusion, log, app }`. */
    checks: [],
    /** Each is `{ author, editor, body, path, line }`. */
    comments: [],
  };
  const headOf = (pull) => pull.mergedOid ?? inRemote("rev-parse", pull.headRefName);
  const isBehind = (pull) => inRemote("rev-list", pull.baseRefName, "--not", pull.headRefName) !== "";
  const unmet = (pull) =>
    github.required.find((name) => {
      const check = github.checks.findLast((check) => check.commit === headOf(pull) && check.name === name);
      return check?.conclusion !== "SUCCESS";
    });
  const pullWith = (id) => pulls.find((pull) => pull.id === id) ?? refuse("Could not resolve to a node.");
  const baseRef = () => ({
    refUpdateRule: { requiresLinearHistory: false, requiredStatusCheckContexts: github.required },
  });

  function refuse(message) {
    throw new Error(message);
  }

  function merge(pull, { squash = false } = {}) {
    mergeInRemote(computer, pull.baseRefName, pull.headRefName, { squash });
    Object.assign(pull, { state: "MERGED", mergedOid: headOf(pull), isInMergeQueue: false });
  }

  function mergeable({ pullRequestId, expectedHeadOid }) {
    const pull = pullWith(pullRequestId);
    if (pull.state !== "OPEN") refuse("Pull Request is not mergeable");
    if (expectedHeadOid !== headOf(pull)) refuse("Head branch was modified. Review and try the merge again.");
    if (unmet(pull)) refuse(`Required status check "${unmet(pull)}" is expected.`);
    return pull;
  }

  const openFor = (branch, base) =>
    pulls.filter((pull) => pull.state === "OPEN" && pull.headRefName === branch && pull.baseRefName === base);

  const answers = {
    Viewer: () => ({ viewer: { login: "me" } }),
    Repository: () => ({ repository: { id: "R_1", parent: null } }),
    Find: ({ branch, base }) => ({ repository: { pullRequests: { nodes: openFor(branch, base) } } }),
    View: ({ number }) => ({
      repository: { pullRequest: { ...pulls[number - 1], headRefOid: headOf(pulls[number - 1]) } },
    }),
    Rules({ number }) {
      const pull = pulls[number - 1];
      const mergeStateStatus = github.isStrict && isBehind(pull) ? "BEHIND" : unmet(pull) ? "BLOCKED" : "CLEAN";
      const state = { isDraft: false, reviewDecision: null, isMergeQueueEnabled: github.hasQueue };
      return {
        repository: {
          viewerPermission: "WRITE",
          mergeCommitAllowed: github.methods.includes("MERGE"),
          squashMergeAllowed: github.methods.includes("SQUASH"),
          rebaseMergeAllowed: github.methods.includes("REBASE"),
          pullRequest: { ...state, mergeStateStatus, baseRef: baseRef() },
        },
      };
    },
    Checks({ commit }) {
      const nodes = github.checks
        .map(({ app = "github-actions", log, ...check }, databaseId) => ({
          ...check,
          databaseId,
          summary: app === "github-actions" ? null : log,
          text: null,
          isRequired: github.required.includes(check.name),
          checkSuite: { app: { slug: app }, workflowRun: null },
        }))
        .filter((check) => check.commit === commit);
      const contexts = { nodes, pageInfo: { hasNextPage: false, endCursor: null } };
      const statusCheckRollup = nodes.length > 0 ? { contexts } : null;
      return { repository: { pullRequest: { baseRef: baseRef() }, object: { statusCheckRollup } } };
    },
    Comments() {
      const nodes = github.comments.map(({ author, editor, ...comment }, index) => ({
        ...comment,
        id: `C_${index}`,
        author: { login: author },
        lastEditedAt: editor ? "then" : null,
        pullRequestReview: { state: "COMMENTED" },
      }));
      const reviewThreads = { nodes: [{ isResolved: false, comments: { nodes } }] };
      return { repository: { pullRequest: { latestOpinionatedReviews: { nodes: [] }, reviewThreads } } };
    },
    Edits: ({ ids }) => ({
      nodes: ids.map((id) => {
        const editor = { login: github.comments[id.slice("C_".length)].editor };
        return { id, userContentEdits: { nodes: [{ editor }], pageInfo: { hasNextPage: false } } };
      }),
    }),
    CreatePullRequest({ input }) {
      if (openFor(input.headRefName, input.baseRefName).length > 0) refuse("A pull request already exists.");
      if (!inRemote("rev-list", input.headRefName, "--not", input.baseRefName)) refuse("No commits between them.");
      const number = pulls.length + 1;
      const url = `https://github.test/team/work/pull/${number}`;
      const where = { isCrossRepository: false, headRepository: { nameWithOwner: "team/work" } };
      const state = { state: "OPEN", isInMergeQueue: false, autoMergeRequest: null };
      pulls.push({ ...input, ...where, ...state, id: `PR_${number}`, number, url });
      return { createPullRequest: { pullRequest: { url } } };
    },
    UpdatePullRequest: ({ input: { pullRequestId, ...text } }) => void Object.assign(pullWith(pullRequestId), text),
    MergePullRequest({ input }) {
      const pull = mergeable(input);
      if (github.hasQueue) refuse("Changes must be made through the merge queue");
      if (github.isStrict && isBehind(pull)) refuse("Head branch is out of date.");
      if (!github.methods.includes(input.mergeMethod)) refuse("That merge method is not allowed on this repository.");
      merge(pull, { squash: input.mergeMethod === "SQUASH" });
    },
    EnqueuePullRequest({ input }) {
      const pull = mergeable(input);
      if (!github.hasQueue || pull.isInMergeQueue) refuse("The pull request cannot be added to a merge queue.");
      Object.assign(pull, { isInMergeQueue: true, timesQueued: (pull.timesQueued ?? 0) + 1 });
    },
    DequeuePullRequest({ input }) {
      if (!pullWith(input.id).isInMergeQueue) refuse("The pull request is not in the merge queue.");
      pullWith(input.id).isInMergeQueue = false;
    },
    DisablePullRequestAutoMerge({ input }) {
      const pull = pullWith(input.pullRequestId);
      if (!pull.autoMergeRequest) refuse("Can't disable auto-merge for this pull request.");
      Object.assign(pull, { autoMergeRequest: null, disabledAt: headOf(pull) });
    },
  };

  const server = createServer(async (request, response) => {
    const job = /\/actions\/jobs\/(\d+)\/logs$/.exec(request.url)?.[1];
    if (job) return response.end(github.checks[job].log);
    response.setHeader("content-type", "application/json");
    const [status, body] = github.intercept?.(request.url) ?? [];
    const sent = await text(request);
    if (status) return response.writeHead(status).end(JSON.stringify(body));
    if (request.url.includes("/rules/branches/")) return response.end("[]");
    const { query, variables } = JSON.parse(sent);
    const name = /(?:query|mutation) (\w+)/.exec(query)[1];
    if (variables.owner) github.repositories.add(`${variables.owner}/${variables.name}`);
    github.logins.add(request.headers.authorization);
    github.onQuery?.(name, variables);
    try {
      if (name === github.refuses) refuse("Refused.");
      response.end(JSON.stringify({ data: answers[name](variables) ?? {} }));
    } catch (error) {
      response.end(JSON.stringify({ errors: [{ message: `${name}: ${error.message}` }] }));
    }
  });
  const socket = join(root, "github.sock");
  await once(server.listen(socket), "listening");
  onTestFinished(() => void server.close());
  hostRemote(computer, "git@github.test:team/work.git");
  writeFile(join(root, "gh", "config.yml"), `version: "1"\nhttp_unix_socket: ${socket}\n`);
  Object.assign(env, {
    GH_CONFIG_DIR: join(root, "gh"),
    GH_HOST: "github.test",
    GH_ENTERPRISE_TOKEN: "scripted",
  });
  return github;
}
