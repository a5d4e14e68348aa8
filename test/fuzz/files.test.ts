import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { readSource } from "../../packages/bridges/src/import/read.ts";
import { newBoard, saved } from "../../packages/bridges/test/support.ts";
import { scratchFolder } from "../support/scratch.ts";
import { fuzz } from "./mutate.ts";

const TIME = "2026-05-01T08:00:00Z";
const JSON_FILES = {
  beads: [
    { id: "a", title: "A", status: "open", priority: 1, labels: ["x"], acceptance_criteria: "- [x] One", due_at: TIME },
    {
      ...{ id: "b", title: "B", description: "D", notes: "N", assignee: "kim", created_at: TIME },
      dependencies: [{ type: "blocks", depends_on_id: "a" }],
      comments: [{ author: "kim", text: "T", created_at: TIME }],
    },
  ],
  taskmaster: {
    master: {
      tasks: [
        { id: 1, title: "A", details: "D", priority: "high", subtasks: [{ id: 1, title: "S", dependencies: ["2"] }] },
        { id: 2, title: "B", status: "review", dependencies: [] },
      ],
    },
  },
  taskwarrior: [
    { uuid: "a", description: "A", status: "waiting", wait: "20270301T080000Z", due: "20270429T220000Z", tags: ["x"] },
    { uuid: "b", description: "B", depends: ["a"], annotations: [{ entry: "20270301T080000Z", description: "N" }] },
  ],
  github: [
    {
      ...{ number: 7, title: "A", body: "D", state: "CLOSED", stateReason: "NOT_PLANNED", closedAt: TIME },
      ...{ labels: [{ name: "bug" }], assignees: [{ login: "kim" }] },
      comments: [{ author: { login: "lee" }, body: "No", createdAt: TIME }],
    },
  ],
};
const TEXT_FILES = {
  csv: 'ID,Title,Status,Due,Depends on,Labels,Priority\n1,"Café, tea",Done,2027-03-14,,"a, b",high\n2,Two,,4/23/2027,1,,\n',
  linear: `ID,Team,Title,Status,Due Date,Parent issue,Blocked by\nE-2,E,B,Live,${TIME},E-1,E-3\nE-1,E,A\nE-3,E,C`,
  jira:
    "Summary,Issue key,Issue id,Status,Labels,Parent,Outward issue link (Blocks),Comment\n" +
    "A,X-1,100,Deploy,a,,,03/Sep/25 1:05 PM;k1;Yes\nB,X-2,101,To Do,,100,X-3,\nC,X-3,102,To Do,,,,",
  todoist:
    "TYPE,CONTENT,PRIORITY,INDENT,DATE,DATE_LANG,TIMEZONE\n" +
    "task,Mail @home,1,1,2 Oktober 2026 09:35,de,Europe/Berlin\ntask,Stamp,4,2,every day,en,\nnote,Blue",
  notion: `Name,Due,Blocked By\nA,"March 1, 2027 → March 4, 2027",\nB,,A (Tasks/A%20${"0a".repeat(16)}.md)`,
  "backlog-md":
    "---\nid: BACK-5\ntitle: A\nassignee: @kim\ncreated_date: 2026-01-31\nlabels: [a]\ndependencies: [task-4]\n---\n" +
    "## Description\n\nText\n\n## Acceptance Criteria\n<!-- AC:BEGIN -->\n- [x] #1 Works\n<!-- AC:END -->\n\n" +
    "## Comments\n\n<!-- COMMENTS:BEGIN -->\nauthor: @kim\ncreated: 2026-02-01 08:00\n---\nYes\n---\n<!-- COMMENTS:END -->",
};

async function ownExport() {
  const board = await newBoard();
  await board.create({ title: "A", description: "D", labels: ["a"], due: "2027-03-14", criteria: ["One"] });
  await board.create({ title: "B", dependsOn: ["1"], priority: "high" });
  await board.create({ title: "C", parent: "2" });
  await board.activity.add("1", { message: "Words" });
  await board.block("2", { reasonCode: "other", reasonText: "Why" });
  const output = saved("board.json", "");
  await board.export({ output });
  return JSON.parse(readFileSync(output, "utf8"));
}

test.for(["openmates", ...Object.keys(JSON_FILES), ...Object.keys(TEXT_FILES)])(
  "a damaged %s file is imported or refused",
  async (format) => {
    const value = format === "openmates" ? await ownExport() : JSON_FILES[format];
    const good = TEXT_FILES[format] ?? JSON.stringify(value);
    const [board, folder] = [await newBoard(), scratchFolder()];
    const name = value ? "tasks.json" : format === "backlog-md" ? "task.md" : "tasks.csv";
    expect((await readSource(saved(name, good, folder))).format).toBe(format);
    let read = 0;
    const make = (mutate) => ({
      content: value && mutate.below(4) ? JSON.stringify(mutate.json(value)) : mutate.text(good),
      from: mutate.pick([format, undefined]),
    });
    const { taken, refused } = await fuzz(120, make, async ({ content, from }) => {
      const path = saved(name, content, folder);
      await readSource(path, { from });
      if (read++ % 8 === 0) await board.import(path, { from, source: `copy-${read}` });
    });
    expect(Math.min(taken, refused)).toBeGreaterThan(0);
    expect((await board.list({ all: true, full: true })).tasks).not.toEqual([]);
  },
);
