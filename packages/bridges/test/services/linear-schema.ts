/** The part of Linear's GraphQL schema that bridges use. A test holds it against the types that Linear's SDK ships. */
export const LINEAR_SCHEMA = `
scalar DateTime
scalar TimelessDate
scalar DateTimeOrDuration
type PageInfo { hasNextPage: Boolean! endCursor: String }
type User { id: ID! name: String! email: String! }
type ExternalUser { name: String! }
type ActorBot { name: String }
type WorkflowState { id: ID! name: String! type: String! position: Float! }
type Team { id: ID! key: String! name: String! states(first: Int): WorkflowStateConnection! }
type IssueLabel { id: ID! name: String! archivedAt: DateTime team: Team }
type IssueHistory {
  createdAt: DateTime! actorId: String toTitle: String toStateId: String updatedDescription: Boolean
  addedLabelIds: [String!] descriptionUpdatedBy: [User!] botActor: ActorBot
}
type Issue {
  id: ID! identifier: String! url: String! title: String! description: String priority: Float! dueDate: TimelessDate
  createdAt: DateTime! updatedAt: DateTime! archivedAt: DateTime labelIds: [String!]! state: WorkflowState!
  creator: User botActor: ActorBot externalUserCreator: ExternalUser asksExternalUserRequester: ExternalUser
  history(first: Int): IssueHistoryConnection! attachments(first: Int): AttachmentConnection!
}
type Attachment { url: String! }
type Comment {
  id: ID! body: String! createdAt: DateTime! issueId: String user: User externalUser: ExternalUser botActor: ActorBot
}
${["User", "WorkflowState", "Team", "IssueLabel", "IssueHistory", "Issue", "Comment", "Attachment"]
  .map((node) => `type ${node}Connection { nodes: [${node}!]! pageInfo: PageInfo! }`)
  .join("\n")}
input IdComparator { eq: ID in: [ID!] }
input DateComparator { gte: DateTimeOrDuration }
input TeamFilter { id: IdComparator }
input NullableIssueFilter { id: IdComparator }
input CommentFilter { issue: NullableIssueFilter createdAt: DateComparator }
input CommentCollectionFilter { some: CommentFilter }
input IssueFilter {
  and: [IssueFilter!] or: [IssueFilter!] id: IdComparator team: TeamFilter updatedAt: DateComparator
  archivedAt: DateComparator comments: CommentCollectionFilter
}
input IssueCreateInput { id: String teamId: String! title: String }
input IssueUpdateInput {
  title: String description: String priority: Int dueDate: TimelessDate stateId: String
  addedLabelIds: [String!] removedLabelIds: [String!]
}
input IssueLabelCreateInput { name: String! teamId: String }
input CommentCreateInput { id: String issueId: String body: String }
input AttachmentCreateInput { issueId: String! title: String! url: String! }
type IssuePayload { issue: Issue success: Boolean! }
type IssueLabelPayload { issueLabel: IssueLabel! success: Boolean! }
type CommentPayload { success: Boolean! }
type AttachmentPayload { success: Boolean! }
type Query {
  team(id: String!): Team!
  issue(id: String!): Issue!
  teams(first: Int, after: String): TeamConnection!
  users(first: Int, after: String): UserConnection!
  issueLabels(first: Int, after: String, includeArchived: Boolean): IssueLabelConnection!
  issues(first: Int, after: String, filter: IssueFilter, includeArchived: Boolean): IssueConnection!
  comments(first: Int, after: String, filter: CommentFilter): CommentConnection!
}
type Mutation {
  issueCreate(input: IssueCreateInput!): IssuePayload!
  issueUpdate(id: String!, input: IssueUpdateInput!): IssuePayload!
  issueLabelCreate(input: IssueLabelCreateInput!): IssueLabelPayload!
  commentCreate(input: CommentCreateInput!): CommentPayload!
  attachmentCreate(input: AttachmentCreateInput!): AttachmentPayload!
}`;
