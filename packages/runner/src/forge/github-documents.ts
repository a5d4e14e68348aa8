import * as z from "zod/mini";

const text = z.string();
const maybeText = z.nullable(text);
const maybe = <Shape extends z.core.$ZodShape>(shape: Shape) => z.nullable(z.object(shape));
const nodes = <Item extends z.ZodMiniType>(item: Item) => z.object({ nodes: z.array(item) });
const actor = maybe({ login: text });

const inRepository = <Shape extends z.core.$ZodShape>(
  name: string,
  variables: string,
  fields: string,
  shape: Shape,
) => ({
  query: `query ${name}($owner: String!, $name: String! ${variables}) {
    repository(owner: $owner, name: $name) { ${fields} }
  }`,
  answer: z.object({ repository: z.object(shape) }),
});

const inPullRequest = <Shape extends z.core.$ZodShape>(name: string, fields: string, shape: Shape) =>
  inRepository(name, "$number: Int!", `pullRequest(number: $number) { ${fields} }`, { pullRequest: z.object(shape) });

/** A mutation's input type is named after it. */
const mutation = (field: string, fields = "clientMutationId") => {
  const name = field.replace(/^./, (first) => first.toUpperCase());
  return {
    query: `mutation ${name}($input: ${name}Input!) { ${field}(input: $input) { ${fields} } }`,
    answer: z.any(),
  };
};

const check = z.union([
  z.object({
    context: text,
    state: text,
    description: maybeText,
    targetUrl: maybeText,
    creator: actor,
    isRequired: z.boolean(),
  }),
  z.object({
    name: text,
    databaseId: z.number(),
    conclusion: maybeText,
    summary: maybeText,
    text: maybeText,
    checkSuite: z.object({
      app: maybe({ slug: text }),
      workflowRun: maybe({ event: text, workflow: z.object({ name: text }) }),
    }),
    isRequired: z.boolean(),
  }),
]);

/** GitHub charges for each list that a query could return, so a comment's edits are asked for apart. */
const COMMENT = "id body author { login } lastEditedAt";
const comment = { id: text, body: text, author: actor, lastEditedAt: maybeText };
const edits = z.object({
  id: text,
  userContentEdits: maybe({
    nodes: z.array(z.object({ editor: actor })),
    pageInfo: z.object({ hasNextPage: z.boolean() }),
  }),
});

/** All that is asked of GitHub's GraphQL API, each with the shape of its answer. */
export const DOCUMENTS = {
  Viewer: { query: "query Viewer { viewer { login } }", answer: z.object({ viewer: z.object({ login: text }) }) },
  Repository: inRepository("Repository", "", "id parent { nameWithOwner }", {
    id: text,
    parent: maybe({ nameWithOwner: text }),
  }),
  Find: inRepository(
    "Find",
    "$branch: String!, $base: String!",
    `pullRequests(headRefName: $branch, baseRefName: $base, states: OPEN, first: 100) {
      nodes { url isCrossRepository headRepository { nameWithOwner } }
    }`,
    {
      pullRequests: nodes(
        z.object({ url: text, isCrossRepository: z.boolean(), headRepository: maybe({ nameWithOwner: text }) }),
      ),
    },
  ),
  View: inPullRequest("View", "id url state headRefOid baseRefName isInMergeQueue autoMergeRequest { enabledAt }", {
    id: text,
    url: text,
    state: text,
    headRefOid: text,
    baseRefName: text,
    isInMergeQueue: z.boolean(),
    autoMergeRequest: maybe({}),
  }),
  Rules: inRepository(
    "Rules",
    "$number: Int!",
    `viewerPermission mergeCommitAllowed squashMergeAllowed rebaseMergeAllowed
    pullRequest(number: $number) {
      isDraft reviewDecision mergeStateStatus isMergeQueueEnabled baseRef { refUpdateRule { requiresLinearHistory } }
    }`,
    {
      viewerPermission: maybeText,
      mergeCommitAllowed: z.boolean(),
      squashMergeAllowed: z.boolean(),
      rebaseMergeAllowed: z.boolean(),
      pullRequest: z.object({
        isDraft: z.boolean(),
        reviewDecision: maybeText,
        mergeStateStatus: text,
        isMergeQueueEnabled: z.boolean(),
        baseRef: maybe({ refUpdateRule: maybe({ requiresLinearHistory: z.boolean() }) }),
      }),
    },
  ),
  Checks: inRepository(
    "Checks",
    "$number: Int!, $commit: GitObjectID!, $after: String",
    `pullRequest(number: $number) { baseRef { refUpdateRule { requiredStatusCheckContexts } } }
    object(oid: $commit) { ... on Commit { statusCheckRollup { contexts(first: 100, after: $after) {
      pageInfo { hasNextPage endCursor }
      nodes {
        ... on StatusContext {
          context state description targetUrl creator { login } isRequired(pullRequestNumber: $number)
        }
        ... on CheckRun {
          name databaseId conclusion summary text isRequired(pullRequestNumber: $number)
          checkSuite { app { slug } workflowRun { event workflow { name } } }
        }
      }
    } } } }`,
    {
      pullRequest: z.object({
        baseRef: maybe({ refUpdateRule: maybe({ requiredStatusCheckContexts: z.nullable(z.array(text)) }) }),
      }),
      object: maybe({
        statusCheckRollup: maybe({
          contexts: z.object({
            pageInfo: z.object({ hasNextPage: z.boolean(), endCursor: maybeText }),
            nodes: z.array(check),
          }),
        }),
      }),
    },
  ),
  Comments: inPullRequest(
    "Comments",
    `latestOpinionatedReviews(last: 100) { nodes { ${COMMENT} state } }
    reviewThreads(last: 100) {
      nodes { isResolved comments(last: 20) { nodes { ${COMMENT} path line pullRequestReview { state } } } }
    }`,
    {
      latestOpinionatedReviews: nodes(z.object({ ...comment, state: text })),
      reviewThreads: nodes(
        z.object({
          isResolved: z.boolean(),
          comments: nodes(
            z.object({
              ...comment,
              path: text,
              line: z.nullable(z.number()),
              pullRequestReview: maybe({ state: text }),
            }),
          ),
        }),
      ),
    },
  ),
  Edits: {
    query: `query Edits($ids: [ID!]!) { nodes(ids: $ids) { ... on Comment {
      id userContentEdits(first: 10) { nodes { editor { login } } pageInfo { hasNextPage } }
    } } }`,
    answer: nodes(z.nullable(edits)),
  },
  Open: {
    ...mutation("createPullRequest", "pullRequest { url }"),
    answer: z.object({ createPullRequest: z.object({ pullRequest: z.object({ url: z.url() }) }) }),
  },
  SetText: mutation("updatePullRequest"),
  Merge: mutation("mergePullRequest"),
  Enqueue: mutation("enqueuePullRequest"),
  Dequeue: mutation("dequeuePullRequest"),
  DisableAutoMerge: mutation("disablePullRequestAutoMerge"),
};

export type GitHubAnswer<Name extends keyof typeof DOCUMENTS> = z.output<(typeof DOCUMENTS)[Name]["answer"]>;
export type GitHubCheck = z.output<typeof check>;
