// The SDK's own queries fetch every scalar, and each relation by a further request. These fetch a page in one, and
// stay under Linear's limit of 10,000 points of complexity a query.

import type { LinearDocument as Schema } from "@linear/sdk";

export const PAGE = 100;
/** Most issues have fewer entries of history. The others are asked for the rest. */
const HISTORY = 10;

const PAGE_INFO = "pageInfo { hasNextPage endCursor }";
const ISSUE = `id identifier url title description priority dueDate createdAt updatedAt archivedAt labelIds
  state { id name type }`;
const ENTRIES = `nodes { createdAt actorId toTitle toStateId updatedDescription addedLabelIds descriptionUpdatedBy { id }
  botActor { name } } ${PAGE_INFO}`;

export const QUERIES = {
  teams: `query Teams($after: String) {
    page: teams(first: ${PAGE}, after: $after) { nodes { id key name } ${PAGE_INFO} } }`,
  states: `query States($team: String!) {
    team(id: $team) { states(first: 250) { nodes { id name type position } } } }`,
  people: `query People($after: String) {
    page: users(first: 250, after: $after) { nodes { id name email } ${PAGE_INFO} } }`,
  labels: `query Labels($after: String) {
    page: issueLabels(first: 250, after: $after, includeArchived: true) {
      nodes { id name archivedAt team { id } } ${PAGE_INFO} } }`,
  // It names the team, so that lost access is an error and does not look like deleted issues.
  issues: `query Issues($team: String!, $filter: IssueFilter, $after: String) {
    team(id: $team) { id }
    page: issues(first: ${PAGE}, after: $after, filter: $filter, includeArchived: true) { nodes { ${ISSUE} } ${PAGE_INFO} } }`,
  authors: `query Authors($filter: IssueFilter, $after: String) {
    page: issues(first: ${PAGE}, after: $after, filter: $filter, includeArchived: true) {
      nodes { id createdAt updatedAt creator { id } botActor { name } externalUserCreator { name } asksExternalUserRequester { name }
        history(first: ${HISTORY}) { ${ENTRIES} } } ${PAGE_INFO} } }`,
  history: `query History($id: String!) { issue(id: $id) { history(first: 250) { ${ENTRIES} } } }`,
  comments: `query Comments($filter: CommentFilter, $after: String) {
    page: comments(first: 250, after: $after, filter: $filter) {
      nodes { id body createdAt issueId user { id name } externalUser { name } botActor { name } } ${PAGE_INFO} } }`,
  attachments: "query Attachments($id: String!) { issue(id: $id) { attachments(first: 250) { nodes { url } } } }",
  createIssue: `mutation CreateIssue($input: IssueCreateInput!) { result: issueCreate(input: $input) { issue { ${ISSUE} } } }`,
  updateIssue: `mutation UpdateIssue($id: String!, $input: IssueUpdateInput!) {
    result: issueUpdate(id: $id, input: $input) { issue { ${ISSUE} } } }`,
  createLabel: `mutation CreateLabel($input: IssueLabelCreateInput!) {
    result: issueLabelCreate(input: $input) { issueLabel { id name archivedAt team { id } } } }`,
  createComment: "mutation CreateComment($input: CommentCreateInput!) { commentCreate(input: $input) { success } }",
  attach: "mutation Attach($input: AttachmentCreateInput!) { attachmentCreate(input: $input) { success } }",
};

export interface Page<Node> {
  nodes: Node[];
  pageInfo: { hasNextPage: boolean; endCursor: string | null };
}

export type State = Pick<Schema.WorkflowState, "id" | "name" | "type">;

// The schema's types call times dates, but they arrive as text.

export interface Label extends Pick<Schema.IssueLabel, "id" | "name"> {
  archivedAt: string | null;
  team: { id: string } | null;
}

export interface Issue extends Pick<Schema.Issue, "id" | "identifier" | "url" | "title" | "description" | "priority"> {
  dueDate: string | null;
  createdAt: string;
  updatedAt: string;
  archivedAt: string | null;
  labelIds: string[];
  state: State;
}

export interface HistoryEntry
  extends Pick<Schema.IssueHistory, "actorId" | "toTitle" | "toStateId" | "updatedDescription"> {
  createdAt: string;
  addedLabelIds: string[] | null;
  descriptionUpdatedBy: { id: string }[] | null;
  botActor: object | null;
}

export interface Authorship {
  id: string;
  createdAt: string;
  updatedAt: string;
  creator: { id: string } | null;
  botActor: object | null;
  externalUserCreator: object | null;
  asksExternalUserRequester: object | null;
  history: Page<HistoryEntry>;
}

export interface Comment extends Pick<Schema.Comment, "id" | "body" | "issueId"> {
  createdAt: string;
  user: { id: string; name: string } | null;
  externalUser: { name: string } | null;
  botActor: { name: string | null } | null;
}
