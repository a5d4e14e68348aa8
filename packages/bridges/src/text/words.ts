import type { Status } from "@openmates/sdk";

const spellings = new Map<string, string>();
const REMEMBERED = 10_000;

/** A name or keyword without its letter case, spaces, punctuation and emoji. */
export function keyword(text: string): string {
  let word = spellings.get(text);
  if (word === undefined) {
    word = text
      .normalize("NFKC")
      .toLowerCase()
      .replace(/[^\p{L}\p{N}]/gu, "");
    if (spellings.size < REMEMBERED && text.length < 100) spellings.set(text, word);
  }
  return word;
}

function table<Value>(rows: [Value, string][]): Map<string, Value> {
  return new Map(rows.flatMap(([value, words]) => words.split(" ").map((word) => [word, value])));
}

export const STATUS_WORDS: Map<string, Status> = table<Status>([
  ["backlog", "backlog triage deferred draft icebox someday later onhold paused recurring"],
  ["todo", "todo open new pending notstarted unstarted ready planned reopened selectedfordevelopment no false"],
  ["in_progress", "inprogress doing started active wip hooked indevelopment ongoing"],
  ["blocked", "blocked waiting stuck"],
  ["awaiting_approval", "awaitingapproval review inreview codereview needsreview underreview readyforreview"],
  ["done", "done closed complete completed resolved finished fixed shipped merged yes true x"],
  [
    "cancelled",
    "cancelled canceled deleted tombstone archived duplicate wontdo wontfix notplanned declined rejected abandoned",
  ],
  ["failed", "failed"],
]);

export const PRIORITY_WORDS: Map<string, number> = table([
  [0, "none nopriority"],
  [1, "low lowest l minor trivial p3 p4"],
  [2, "medium normal med m p2"],
  [3, "high h major p1"],
  [4, "urgent highest critical blocker p0"],
]);

/** The names that people give to the columns of a table of tasks, as keywords, the likeliest first. */
export const COLUMNS = {
  id: ["id", "key", "issuekey", "shortid", "number", "taskid", "issueid"],
  title: ["title", "taskname", "summary", "name", "task", "subject", "content", "todo", "item"],
  description: ["description", "details", "body", "notes", "note"],
  status: ["status", "state", "done", "completed"],
  priority: ["priority", "prioritylevel"],
  labels: ["labels", "tags", "label", "tag"],
  assignee: ["assignee", "assignedto", "assignees", "assign", "owner", "responsible"],
  author: ["createdby", "author", "creator", "reporter"],
  due: ["due", "duedate", "dueat", "dueon", "deadline"],
  start: ["startat"],
  milestone: ["milestone", "milestones", "release", "fixversion", "fixversions", "targetversion"],
  cycle: ["sprint", "sprints", "cycle", "iteration"],
  estimate: ["estimate", "estimates", "storypoints", "points", "weight", "estimatedhours", "estimatehours"],
  created: ["created", "createdat", "createdon", "createdtime", "createddate"],
  updated: ["updated", "updatedat", "lasteditedtime", "modified", "lastmodified"],
  closed: ["completedon", "completedat", "closedat"],
  parent: ["parent", "parenttask", "parentitem", "parentid", "parentissue"],
  children: ["subtasks", "subitems", "subitem"],
  dependsOn: ["dependson", "blockedby", "dependencies"],
  blocks: ["blocks", "blocking", "isblocking"],
  criteria: ["criteria", "acceptancecriteria"],
  comments: ["comment", "comments"],
} as const;
