import { truncateSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { scratchFolder } from "../../../test/support/scratch.ts";
import { readSource } from "../src/import/read.ts";
import { beads, link, saved, seconds } from "./support.ts";

const read = (name, content, options = {}) => readSource(saved(name, content), { timeZone: "UTC", ...options });
const json = (value, options) => read("export.json", JSON.stringify(value, null, 1), options);

test("Beads: links by type, long texts, criteria and a second parent", async () => {
  const dependencies = [
    link("parent_child", "a"),
    link("parent-child", "b"),
    link("blocks", "b"),
    link("discovered-from", "a"),
    link("related", "b"),
  ];
  const { format, tasks } = await readSource(
    beads(
      {
        id: "c",
        title: "C",
        description: "What",
        notes: "How",
        acceptance_criteria: "- [x] One\n- Two",
        priority: 0,
        status: "hooked",
        dependencies,
        created_at: "2026-01-05T10:00:00.123456789-08:00",
      },
      { id: "a", title: "A" },
      { id: "b", title: "B" },
    ),
  );
  expect(format).toBe("beads");
  expect(tasks[0]).toMatchObject({
    description: "What\n\n## Notes\n\nHow",
    criteria: [
      { text: "One", done: true },
      { text: "Two", done: false },
    ],
    priority: 4,
    status: "in_progress",
    parent: "a",
    dependsOn: ["b"],
    discoveredFrom: "a",
    createdAt: seconds("2026-01-05T18:00Z"),
    extras: { status: "hooked", links: ["related b"], "other parents": ["b"] },
  });
});

test("an unzipped export's folder is not mistaken for an empty Backlog.md", async () => {
  const root = scratchFolder();
  saved("Tasks_all.csv", "Name\nOne\n", root);
  await expect(readSource(root)).rejects.toThrow("name the exported file");
});

test("Backlog.md: a repository's folder, old prefixes, bare @names and comments", async () => {
  const root = scratchFolder();
  saved("backlog/completed/a.md", "---\nid: BACK-04\ntitle: >-\n  Folded\n  title\nstatus: Done\n---\n", root);
  saved("backlog/tasks/readme.md", "# About", root);
  const comment =
    "<!-- COMMENTS:BEGIN -->\nauthor: @kim\ncreated: 2026-02-01 08:00\n---\nLooks right\n---\n<!-- COMMENTS:END -->";
  const front = "id: BACK-5.10\ntitle: 007\nassignee: @kim\ncreated_date: 2026-01-31\ndependencies: [task-4]";
  const body = `## Description\n\nText\n\n## Acceptance Criteria\n<!-- AC:BEGIN -->\n- [x] #1 Works\n<!-- AC:END -->\n\n## Comments\n\n${comment}\n`;
  saved("backlog/tasks/b.md", `\ufeff---\n${front}\n---\n\n${body}`.replaceAll("\n", "\r\n"), root);
  const { tasks, warnings } = await readSource(root);
  expect(tasks).toMatchObject([
    {
      id: "BACK-5.10",
      title: "007",
      assignee: "@kim",
      description: "Text",
      dependsOn: ["BACK-04"],
      createdAt: seconds("2026-01-31"),
      criteria: [{ text: "Works", done: true }],
      comments: [{ author: "@kim", createdAt: seconds("2026-02-01T08:00Z"), text: "Looks right" }],
    },
    { title: "Folded title", status: "done" },
  ]);
  expect(warnings.list()).toEqual([expect.stringContaining("readme.md")]);
});

test("Task Master: tags, sibling numbers and repeated subtask ids", async () => {
  const subtasks = [
    { id: 1, title: "S" },
    { id: "2", title: "T", dependencies: [1, "2.1"] },
    { id: 2, title: "U" },
  ];
  const master = {
    tasks: [
      { id: 1, title: "A", subtasks },
      { id: 2, title: "B", status: "review", subtasks: [{ id: 1, title: "V" }] },
    ],
  };
  const { tasks } = await json({ master, beta: { tasks: [{ id: 1, title: "C" }] } });
  expect(tasks.map(({ id }) => id)).toEqual(["1", "1.1", "1.2", "1.2", "2", "2.1", "beta/1"]);
  expect(tasks[2]).toMatchObject({ parent: "1", dependsOn: ["1.1", "2.1"] });
  expect(tasks[4].status).toBe("awaiting_approval");
});

test("Taskwarrior: a local midnight is a day, and waiting is a start time", async () => {
  const task = {
    uuid: "a",
    description: "A",
    status: "waiting",
    wait: "20270301T080000Z",
    due: "20270429T220000Z",
    estimate: 3,
  };
  const { tasks } = await json([task, { uuid: "b", description: "B", status: "deleted", depends: ["a"] }], {
    timeZone: "Europe/Berlin",
  });
  expect(tasks).toMatchObject([
    { status: "todo", due: "2027-04-30", startAt: seconds("2027-03-01T08:00Z"), estimate: 3 },
    { status: "cancelled", dependsOn: ["a"] },
  ]);
});

test("GitHub: state, people and comments", async () => {
  const comments = [{ author: { login: "lee" }, body: "No", createdAt: "2026-05-01T00:00:01Z" }];
  const issue = {
    number: 7,
    title: "A",
    state: "CLOSED",
    stateReason: "NOT_PLANNED",
    labels: [{ name: "bug" }],
    assignees: [{ login: "kim" }],
    comments,
  };
  expect((await json([issue])).tasks).toMatchObject([
    { id: "#7", status: "cancelled", labels: ["bug"], assignee: "kim", comments: [{ author: "lee", text: "No" }] },
  ]);
});

test("Linear: a later parent, a guarded dash, and a team's own status", async () => {
  const day = "Tue May 14 2024 00:00:00 GMT+0000 (GMT+00:00)";
  const { format, tasks } = await read(
    "export.csv",
    `ID,Team,Title,Description,Status,Due Date,Completed,Parent issue,Blocked by\nE-2,E,B,'- item,Live,${day},${day},E-1,E-3\nE-1,E,A\nE-3,E,C`,
  );
  expect(format).toBe("linear");
  expect(tasks[0]).toMatchObject({
    description: "- item",
    status: "done",
    due: "2024-05-14",
    parent: "E-1",
    dependsOn: ["E-3"],
  });
});

test("Jira: repeated columns, numeric parents, links on either end and comment authors", async () => {
  const { tasks } = await read(
    "Jira.csv",
    [
      "Summary,Issue key,Issue id,Status,Status Category,Labels,Labels,Parent,Outward issue link (Blocks),Reporter,Reporter Id,Comment",
      "A,X-1,100,Deploy,In Progress,a,b,,,Kim,k1,03/Sep/25 1:05 PM;k1;Yes; do it",
      "B,X-2,101,To Do,To Do,,,100,X-3,,,",
      "C,X-3,102,To Do,To Do,,,,,,,",
    ].join("\n"),
    { timeZone: "Europe/Berlin" },
  );
  expect(tasks).toMatchObject([
    {
      status: "in_progress",
      labels: ["a", "b"],
      comments: [{ author: "Kim", createdAt: seconds("2025-09-03T11:05Z"), text: "Yes; do it" }],
    },
    { parent: "X-1" },
    { dependsOn: ["X-2"] },
  ]);
});

test("Todoist: indents, labels, notes and dates that name no single day", async () => {
  const rows = [
    "TYPE,CONTENT,PRIORITY,INDENT,DATE,DATE_LANG,TIMEZONE",
    "task,Mail a@b.org @home,1,1,2 Oktober 2026 09:35,de,Europe/Berlin",
    "task,Stamp,4,2,every day,en,",
    "note,Blue ones",
  ];
  const { tasks } = await read("Home.csv", rows.join("\r\n"));
  expect(tasks).toMatchObject([
    { title: "Mail a@b.org", labels: ["home"], priority: 4, due: seconds("2026-10-02T07:35Z") },
    { parent: tasks[0].key, due: undefined, extras: { DATE: "every day" }, comments: [{ text: "Blue ones" }] },
  ]);
});

test("Notion: any first column, relations and ranges", async () => {
  const page = `(Tasks/A%20${"0a".repeat(16)}.md)`;
  const { format, tasks } = await read(
    "t.csv",
    `Aufgabe,Due,Blocked By\n"A, (x)","March 1, 2027 → March 4, 2027",\nB,,\nC,,"A, (x) ${page}, B ${page}"`,
  );
  expect(format).toBe("notion");
  expect(tasks).toMatchObject([{ due: "2027-03-04" }, {}, { dependsOn: ["A, (x)", "B"] }]);
});

describe("a table as people save it", () => {
  const clean =
    'ID,Title,Status,Due,Depends on\n1,"Café, tea",In progress,2027-03-14,\n2,"Two\nlines",Done,2027-04-02,1\n';
  const dated = (first, second) => clean.replace("2027-03-14", first).replace("2027-04-02", second);
  const utf16 = Buffer.from(`\ufeff${clean}`, "utf16le");
  test.for(
    Object.entries({
      clean,
      "a byte-order mark": `\ufeff${clean}`,
      "UTF-16": utf16,
      "UTF-16, big-endian": Buffer.from(utf16).swap16(),
      CRLF: clean.replaceAll("\n", "\r\n"),
      "decomposed accents": clean.normalize("NFD"),
      semicolons: `sep=;\n${clean.replace(/,(?! )/g, ";")}`,
      tabs: clean.replace(/,(?! )/g, "\t"),
      "another letter case": clean.replace(/.*/, (header) => header.toUpperCase()),
      "a title and empty rows": `Tasks\n\n${clean.replace("\n2", "\n,,,,\n\n2")},,,,\n`,
      "month first": dated("3/14/27", "4/2/27"),
      "day first": dated("14/03/2027", "02/04/2027"),
      dots: dated("14.03.2027", "2.4.2027"),
      words: dated('"Sunday, March 14th, 2027"', "2-Apr-27"),
      "a spreadsheet's midnight": dated("2027-03-14 00:00:00", "2027/04/02 12:00 AM"),
    }),
  )("%s", async ([, content]) => {
    expect((await read("tasks.csv", content)).tasks).toMatchObject([
      { id: "1", title: "Café, tea", status: "in_progress", due: "2027-03-14" },
      { id: "2", title: "Two\nlines", status: "done", due: "2027-04-02", dependsOn: ["1"] },
    ]);
  });
});

test("an ambiguous date is refused until its order is given", async () => {
  const table = "Title,Due\nA,03/04/2027";
  await expect(read("t.csv", table)).rejects.toMatchObject({
    message: expect.stringMatching(/row 2.*03\/04\/2027/),
    next: { input: { dateOrder: null } },
  });
  expect((await read("t.csv", table, { dateOrder: "dmy" })).tasks[0].due).toBe("2027-04-03");
});

const chain = (length) => `ID,Title,Parent\n0,T,\n${Array.from({ length }, (_, at) => `${at + 1},T,${at}`).join("\n")}`;

test.for([
  ["t.csv", Buffer.from("Title\nCafé", "latin1"), "INVALID_INPUT", /not UTF-8/],
  ["t.csv", "", "INVALID_INPUT", /empty/],
  ["t.csv", "Colour,Size\nred,3", "INVALID_INPUT", /column named "title"/],
  ["t.csv", "Title,Due\nA,\n,2027-01-01", "INVALID_INPUT", /row 3: "Title" is missing/],
  ["t.csv", "Title,Due\nA,2027-02-30", "INVALID_INPUT", /row 2.*not a date/],
  ["t.csv", "Title,Status\nA, b,Done", "INVALID_INPUT", /row 2.*3 cells/],
  ["t.csv", 'Title\nA\n"B', "INVALID_INPUT", /row 3.*never closed/],
  ["t.csv", "ID,Title\n1,A\n1,B", "INVALID_INPUT", /row 3.*also used at row 2/],
  ["t.xlsx", "PK", "INVALID_INPUT", /Excel workbook.*CSV UTF-8/],
  ["t.csv", chain(33), "LIMIT_EXCEEDED", /row 35.*32 subtasks deep/],
  ["t.csv", `Title\n${"x".repeat(1001)}`, "LIMIT_EXCEEDED", /row 2.*1,000/],
  ["t.json", '[\n{"id":"a","title":"A"},\n]', "INVALID_INPUT", /line 3, column 1.*not valid JSON/],
  ["t.json", '[\r{"id":"a",\r"title":oops}]', "INVALID_INPUT", /line 3, column 9.*not valid JSON/],
  ["t.json", '[\r\n{"id":"a","title":', "INVALID_INPUT", /line 2, column 19.*not valid JSON/],
  ["t.jsonl", '{"id":"a","title":"A"}\n{"id":', "INVALID_INPUT", /line 2.*not valid JSON/],
  ["t.jsonl", '{"id":"a","title":{}}', "INVALID_INPUT", /line 1.*should be text/],
  ["t.json", '[{"colour":1}]', "INVALID_INPUT", /format/],
  ["t.json", '{"format":"openmates","version":99,"tasks":[]}', "UPGRADE_REQUIRED", /newer/],
  ["t.md", "---\nid: [\n---\n", "INVALID_INPUT", /t\.md.*YAML/],
])("bad input %#", async ([name, content, code, message]) => {
  await expect(read(name, content)).rejects.toMatchObject({ code, message: expect.stringMatching(message) });
});

test("the depth limit itself is allowed, and a file past the size limit is refused", async () => {
  expect((await read("t.csv", chain(32))).tasks).toHaveLength(33);
  const path = saved("big.csv", "");
  truncateSync(path, 256 * 2 ** 20 + 1);
  await expect(readSource(path)).rejects.toMatchObject({ code: "LIMIT_EXCEEDED" });
});

test("a subtask's dependency on its own parent is kept as text", async () => {
  const { tasks } = await read("t.csv", "ID,Title,Parent,Depends on\na,A,,\nb,B,a,a");
  expect(tasks[1]).toMatchObject({ parent: "a", dependsOn: [], extras: { "depends on its parent": ["a"] } });
});

test("a zone is a name or an offset, and never an abbreviation that two places share", async () => {
  const createdIn = async (timeZone) =>
    (await read("zoned.csv", "Title,Created\nA,2027-07-01 12:00\n", { timeZone })).tasks[0].createdAt;
  for (const zone of ["Europe/London", "UTC+1"]) expect(await createdIn(zone)).toBe(Date.UTC(2027, 6, 1, 11) / 1000);
  for (const zone of ["BST", "Europe/Bern"]) await expect(createdIn(zone)).rejects.toThrow(/not a time zone/);
});
