// Tables in the layouts that the common task tools export. Their content is made up.
import { parse } from "csv-parse/sync";
import { stringify } from "csv-stringify/sync";
import { expect, test } from "vitest";
import { readSource } from "../src/import/read.ts";
import { saved, seconds } from "./support.ts";

async function read(text, name = "export.csv") {
  const { tasks, warnings } = await readSource(saved(name, text), { timeZone: "UTC" });
  return { tasks, statuses: tasks.map(({ status }) => status), warnings: warnings.list() };
}
const table = (header, ...rows) => stringify(rows, { header: true, columns: header.split(",") });
const saying = (...patterns) => patterns.map((pattern) => expect.stringMatching(pattern));

test("Asana: completion, sections, dependencies, and parents that share a name", async () => {
  const { tasks, statuses, warnings } = await read(
    `Task ID,Created At,Completed At,Last Modified,Name,Section/Column,Assignee,Assignee Email,Start Date,Due Date,Tags,Notes,Projects,Parent task,Blocked By (Dependencies),Blocking (Dependencies)
1200000000000001,2027-01-04,2027-01-06,2027-01-06,"Plan, then draft",Doing,,,,,"web,q1",Text,Site,,,1200000000000002
1200000000000002,2027-01-04,,2027-01-05,Review,Doing,,,2027-02-01,2027-02-03,,,Site,,1200000000000001,
1200000000000003,2027-01-04,,2027-01-05,Review,Marketing,,,,,,,Site,,"Plan, then draft, 1200000000000002",
1200000000000004,2027-01-04,,2027-01-05,    Read it,,,,,,,,,Review,,
1200000000000005,2027-01-04,,2027-01-05,,Done,,,,,,,Site,,Review,`,
  );
  const [plan, first, second] = tasks.map(({ key }) => key);
  expect(statuses).toEqual(["done", "in_progress", "todo", "todo", "done"]);
  expect(tasks).toMatchObject([
    { closedAt: seconds("2027-01-06"), labels: ["web", "q1"], description: "Text" },
    { dependsOn: [plan], startAt: seconds("2027-02-01"), due: "2027-02-03" },
    { dependsOn: [plan, first], extras: { "Section/Column": "Marketing" } },
    { title: "Read it", parent: second },
    { title: "Untitled", dependsOn: [], extras: { "ambiguous links": ["Review"] } },
  ]);
  expect(warnings).toEqual(saying(/name no status.*Marketing/, /Untitled/, /disagree.*0005/, /several tasks share/));
});

test("Trello: lists, ticks, the archive and coloured labels", async () => {
  const card = (id, list, more) => ({ "Card ID": id, "Card Name": id, "List Name": list, Archived: "false", ...more });
  const { tasks, statuses, warnings } = await read(
    table(
      "Card ID,Card Name,Card URL,Card Description,Labels,Members,Due Date,Checklist Item Total Count,Checklist Item Completed Count,Last Activity Date,List ID,List Name,Board Name,Archived,Start Date,Due Complete",
      card("a", "Doing", {
        "Card Description": "Text",
        Labels: "Bug (red), (green), API (v2) (sky_dark)",
        Members: "kim",
        "Due Date": "2027-03-01T17:00:00.000Z",
        "Checklist Item Completed Count": 2,
        "Due Complete": "false",
      }),
      card("b", "Done 🎉", { Archived: "true" }),
      card("c", "To Do", { "Due Complete": "true" }),
      card("d", "To Do", { Archived: "true" }),
      card("e", "2. In review (max 3)"),
    ),
  );
  expect(statuses).toEqual(["in_progress", "done", "done", "cancelled", "awaiting_approval"]);
  expect(tasks[0]).toMatchObject({
    id: "a",
    description: "Text",
    labels: ["Bug", "green", "API (v2)"],
    assignee: "kim",
    due: seconds("2027-03-01T17:00Z"),
  });
  expect(warnings).toEqual([]);
});

test("ClickUp: nulls, lists in brackets, milliseconds, checklists and comments", async () => {
  const blank = {
    "Parent ID": "null",
    Assignees: "[]",
    Tags: "[]",
    Priority: "null",
    Checklists: "{}",
    Comments: "[]",
  };
  const { tasks, warnings } = await read(
    table(
      "Task ID,Task Name,Task Content,Status,Date Created,Date Created Text,Due Date,Due Date Text,Parent ID,Assignees,Tags,Priority,List Name,Space Name,Time Estimated,Checklists,Comments",
      {
        ...blank,
        "Task ID": "86a",
        "Task Name": "Launch",
        "Task Content": "One\\nTwo",
        Status: "in progress",
        "Date Created": "1799056800000",
        "Due Date": "1799143200000",
        Assignees: "[Kim,Lee]",
        Tags: "[web,q1]",
        Priority: "1",
        "List Name": "Backlog",
        "Time Estimated": "5400000",
        Checklists: '{"Steps":["Write","Send"]}',
        Comments: '[{"text":"Sent.","by":"kim","date":"3/4/2027, 2:16:57 PM EST"}]',
      },
      { ...blank, "Task ID": "86b", "Task Name": "Part", "Task Content": "null", Status: "Closed", "Parent ID": "86a" },
    ),
  );
  expect(tasks).toMatchObject([
    {
      description: "One\nTwo",
      status: "in_progress",
      createdAt: 1_799_056_800,
      due: 1_799_143_200,
      parent: undefined,
      assignee: "Kim,Lee",
      labels: ["web", "q1"],
      priority: 4,
      estimate: 1.5,
      criteria: [{ text: "Write" }, { text: "Send" }],
      comments: [{ text: "Sent.", author: "kim" }],
    },
    { description: "", status: "done", parent: "86a", labels: [], priority: 0, comments: [] },
  ]);
  expect(warnings).toEqual([]);
});

test.for([
  ["as exported", (cells) => cells],
  ["with its columns reordered", (cells) => cells.toReversed()],
  ["with a column added", (cells, at) => [["", "", "Colour"][at] ?? (cells.join("") && "red"), ...cells]],
])("monday: groups, subitems with columns of their own, and rows of sums, %s", async ([, change]) => {
  const header = "Name,Subitems,Person,Status,Date,Dependent On,Item ID (auto generated)";
  const text = `Launch,,,,,,
This week,,,,,,
${header}
Design,"Sketch, Pick",Kim,Working on it,2027-03-01,,11
Subitems,Name,Owner,Status,Date,Priority,Item ID (auto generated)
,Sketch,Lee,Done,2027-02-20,High,12
,Pick,,Stuck,,,13
,,,,2027-03-01,,
,,,,,,
Done,,,,,,
${header.toUpperCase()}
Build,,,,,Design,14`;
  const { tasks, warnings } = await read(stringify(parse(text).map(change)));
  expect(tasks).toMatchObject([
    { id: "11", status: "in_progress", assignee: "Kim", due: "2027-03-01", extras: { Group: "This week" } },
    { id: "12", title: "Sketch", status: "done", assignee: "Lee", due: "2027-02-20", priority: 3, parent: "11" },
    { id: "13", status: "blocked", parent: "11" },
    { id: "14", status: "done", dependsOn: ["11"], parent: undefined },
  ]);
  expect(warnings).toEqual(saying(/above the header.*"Launch"\.$/, /sum up a group.*row 8/));
});

test("Planner: progress, its priorities and checklists", async () => {
  const { tasks, warnings } = await read(
    `Task ID,Task Name,Bucket Name,Progress,Priority,Assigned To,Created By,Created Date,Start Date,Due Date,Is Recurring,Late,Completed Date,Completed By,Description,Completed Checklist Items,Checklist Items,Labels
aZ1,Book,To do,Completed,Important,Kim;Lee,Kim,01/04/2027,,01/20/2027,false,false,01/05/2027,Kim,Text,2/2,Ask;Pay,Blue;Travel
aZ2,Pack,To do,In progress,Medium,,Kim,01/04/2027,,,false,false,,,,1/2,Shirts;Shoes,`,
  );
  expect(tasks).toMatchObject([
    { status: "done", priority: 3, closedAt: seconds("2027-01-05"), labels: ["Blue", "Travel"] },
    { status: "in_progress", extras: { "Completed Checklist Items": "1/2" } },
  ]);
  expect(tasks.map(({ criteria }) => criteria.map(({ done }) => done))).toEqual([
    [true, true],
    [false, false],
  ]);
  expect(warnings).toEqual([]);
});

test("GitHub Projects: tabs, empty cells, and a parent by its address", async () => {
  const url = "https://github.com/acme/site/issues/";
  const { tasks, warnings } = await read(
    `Title\tURL\tAssignees\tStatus\tLabels\tParent issue\tSub-issues progress\tIteration\tTarget date
"Save" fails\t${url}1\t\tIn Progress\tbug, ui\t\t50%\tIteration 2\tMar 1, 2027
Part\t${url}2\tkim\tDone\t\t${url}1\t\t\t
A draft\t\t\t\t\t\t\t\t`,
    "view.tsv",
  );
  expect(tasks).toMatchObject([
    { title: '"Save" fails', status: "in_progress", labels: ["bug", "ui"], due: "2027-03-01" },
    { status: "done", assignee: "kim", parent: tasks[0].key },
    { status: "todo" },
  ]);
  expect(warnings).toEqual([]);
});

test("Airtable: a checkbox, and linked records in quotes", async () => {
  const { tasks, statuses } = await read(
    `Name,Done,Blocked by,Depends on,Due\n"Cut, fold",checked,,,\nGlue,,,,1/25/2027 3:00pm\nPaint,,"""Cut,\u00a0fold"",Glue",Dry,\nDry,,,,`,
  );
  expect(statuses).toEqual(["done", "todo", "todo", "todo"]);
  expect(tasks[1].due).toBe(seconds("2027-01-25T15:00Z"));
  expect(tasks[2].dependsOn).toEqual(["Dry", "Cut, fold", "Glue"]);
});

test.for([
  [
    "GitLab",
    "Title,Issue ID,State,Closed At (UTC),Author Username,Time Estimate\nA,1,Closed,2027-01-02 10:00:00,,5400\nB,2,Open,,,0",
    [
      { status: "done", closedAt: seconds("2027-01-02T10:00Z"), estimate: 1.5 },
      { status: "todo", estimate: undefined },
    ],
  ],
  [
    "Azure DevOps",
    "ID,Title 2,Title 1,Title 3,State,Description\n1,,A,,Active,Text\n2,B,,,Removed,\n3,,,C,New,\n4,D,,,Done,",
    [
      { title: "A", description: "Text", parent: undefined },
      { title: "B", status: "cancelled", parent: "1" },
      { title: "C", parent: "2" },
      { title: "D", parent: "1" },
    ],
  ],
  ["Redmine", "#,Tracker,Parent task,Subject\n1,Bug,,A\n2,Bug,1,B", [{ id: "1" }, { parent: "1" }]],
  [
    "TickTick",
    "List Name,Title,Content,Is Check list,Priority,Status,Completed Time\nW,A,Text,N,5,0,\nW,B,,N,0,2,2027-01-02T10:00:00+0000",
    [{ description: "Text", priority: 3, status: "todo" }, { status: "done" }],
  ],
  ["YouTrack", "Issue Id,Summary,State\nD-1,A,In Progress", [{ status: "in_progress" }]],
  ["Wrike", "Key,Title,Depends On\n1,A,\n2,B,1FS+2 days", [{}, { dependsOn: ["1"] }]],
])("%s's table is read whole", async ([, text, expected]) => {
  expect(await read(text)).toMatchObject({ tasks: expected, warnings: [] });
});

test.for([
  ["Current State,Task Status", "started,completed", "in_progress", /look like a status.*Task Status/],
  ["Completed", "2027-01-05", "done"],
  ["Completed At", "2027-01-05", "done"],
  ["Date closed", "2027-01-05", "done"],
  ["Done?", "✓", "done"],
  ["is_completed", "1", "done"],
  ["Done", "0", "todo"],
  ["Done", "doing", "in_progress"],
  ["% Complete", "100", "done"],
  ["% Complete", "40%", "in_progress"],
  ["Progress", "100%", "done"],
  ["Stage", "Blocked", "blocked"],
  ["Status,Done", "Not started,Yes", "done", /disagree/],
  ["Status,Completed on", "In progress,2027-01-05", "in_progress", /disagree/],
  ["Status,Completed on", "Live,2027-01-05", "done", /Unknown statuses became done.*Live/],
  ["Status,Completed on", "Cancelled,2027-01-05", "cancelled"],
  ["Done", "nearly", "todo", /not understood.*nearly/],
  ["Status,Stage", "Done,Beta", "done", /look like a status.*"Stage"/],
  ["QA sign-off status", "green", "todo", /look like a status.*QA/],
  ["Completion date", "2027-09-01", "todo", /look like a status.*Completion/],
  ["Spalte", "Done", "todo", /look like a status.*Spalte/],
  ["Related to", "X-1", "todo", /look like a link.*Related/],
  ["Nach", "Other", "todo", /look like a link.*Nach/],
  ["Billable,Start date", "yes,Q3", "todo"],
])("%s of %s is used or reported", async ([names, cells, status, ...reported]) => {
  const { statuses, warnings } = await read(`Name,${names}\nOne,${cells}\nOther`);
  expect([statuses, warnings]).toEqual([[status, "todo"], saying(...reported)]);
});

test.for([
  ["Summary,Issue key,Status,Outward issue link (Relates)\nA,X-1,Done,X-9", "done", /link.*Relates/],
  ["ID,Team,Title,Parent issue,Duplicate of\nX-1,X,A,,X-9", "todo", /link.*Duplicate of/],
  ["TYPE,CONTENT,INDENT\nsection,In progress,\ntask,A,1", "in_progress"],
  ["Name,Done\nA,Yes", "done"],
])("the other tools' tables are held to the same: %j", async ([text, status, ...reported]) => {
  const { statuses, warnings } = await read(text, `Tasks ${"0".repeat(32)}_all.csv`);
  expect([statuses, warnings]).toEqual([[status], saying(...reported)]);
});
