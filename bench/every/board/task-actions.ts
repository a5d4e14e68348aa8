import type { Page } from "playwright-core";
import { SEARCH_WORD } from "../../corpus.ts";
import { CASES } from "../cases/all.ts";
import { type Scene, TEXT } from "../scene.ts";
import { type Action, type Actions, choose, click, fill, on, press, type Step, tick, visit, write } from "./action.ts";

const SELECTED = 5;
const itsPage = ({ id }: Record<string, string>): string => `task/${id}`;
const newTask = async (scene: Scene): Promise<object> => ({ id: await scene.newTask() });
const cards = (page: Page) => page.locator('[data-lane="todo"] [data-task]');
const onCard =
  (index: number, act: "focus" | "click" = "focus"): Step =>
  (page) =>
    cards(page).nth(index)[act]();

/** They are due before any other, so they stand at the top of the column. */
async function topTasks(scene: Scene): Promise<object> {
  for (let made = 0; made < SELECTED; made++) await scene.newTask({ priority: "urgent", due: "2029-01-01" });
  return {};
}

function opening(path: string, calls: Action["calls"], job: Action["job"] = "fixed"): Action {
  const prepared = path.includes("ID") ? {} : { input: undefined, after: undefined };
  return { calls, job, ...prepared, at: "project/settings", steps: ({ id = "" }) => [visit(path.replace("ID", id))] };
}

const onBoard = (calls: Action["calls"], ...steps: Step[]): Action => ({ calls, input: topTasks, at: "tasks", steps });
const onPage = (calls: Action["calls"], ...steps: Step[]): Action => ({ calls, at: itsPage, steps });
const editing = (...steps: Step[]): Action => ({ ...onPage("tasks.edit", ...steps), input: newTask });
const narrowing = (at: string, ...steps: Step[]): Action => ({
  calls: at === "tasks" ? "tasks.board" : "tasks.list",
  job: "project",
  input: undefined,
  at,
  steps,
});
const selectSeveral = Array.from({ length: SELECTED }, (_, index) => [onCard(index), press("x")]).flat();

export const screenActions: Actions = {
  "open Home": opening("/", "tasks.stats", "project"),
  "open Overview": opening("overview", "tasks.ready", "project"),
  "open the board": opening("tasks", "tasks.board"),
  "open the list": opening("tasks?view=list", "tasks.list"),
  "open the waves": opening("tasks?view=waves", "tasks.waves", "rows"),
  "open a task": { calls: "tasks.show", at: "tasks", steps: [onCard(1, "click")] },
  "open its history": onPage(
    "tasks.history",
    on((page) => page.getByRole("link", { name: "History" })),
  ),
  "open a review": opening("review/ID", "tasks.review", "task"),
  "open the feed": opening("feed", "feed"),
  "open Runs": opening("runs", "runs.list"),
  "open Chat": opening("chat", "assistant.show"),
  "open Schedules": opening("automation", "schedules.list"),
  "open Skills": opening("automation/skills", "skills.list"),
  "open Splits": opening("automation/splits", "splits.list"),
  "open Agents": opening("automation/agents", "agents.list"),
  "open Insight": opening("automation/insight", "runs.insight"),
  "open Members": opening("project/members", "projects.members"),
  "open Devices": opening("project/devices", "devices.list"),
  "open Memory": opening("project/memory", "memory.show"),
  "open Health": opening("project/health", "runner.status"),
  "open Bridges": opening("project/bridges", "bridges.list"),
  "open Settings": { ...opening("project/settings", "projects.settings"), at: "chat" },
};

export const taskActions: Actions = {
  unfollow: { ...onPage("tasks.unfollow", click("Unfollow")), input: newTask },
  search: narrowing(
    "tasks",
    on(
      (page) => page.getByRole("searchbox"),
      (box) => box.focus(),
    ),
    write(SEARCH_WORD),
  ),
  "find in the palette": { calls: "tasks.search", at: "tasks", steps: [press("Control+k"), write(SEARCH_WORD)] },
  "filter by label": narrowing("tasks", click("Label"), ...choose("bug", /^bug/)),
  "filter by priority": narrowing("tasks", click("Priority"), ...choose("High")),
  "filter by assignee": narrowing("tasks", click("Assignee"), ...choose("Unassigned")),
  "filter by status": narrowing("tasks?view=list", click("Status"), ...choose("To do")),
  "sort the list": narrowing("tasks?view=list", click("Sort by ID")),
  create: { calls: "tasks.create", at: "tasks", steps: [press("c"), write(TEXT), press("Enter")] },
  "drag to a column": onBoard("tasks.start", (page) =>
    cards(page).first().dragTo(page.locator('[data-lane="in_progress"]')),
  ),
  reorder: onBoard("tasks.reorder", onCard(0), press("Shift+ArrowDown")),
  "move a card on a phone": onBoard(
    "tasks.reorder",
    (page) => page.setViewportSize({ width: 375, height: 667 }),
    on((page) => page.locator('[data-lane="todo"] [aria-label^="Move "]').first()),
    ...choose("Move up or down"),
    ...choose("At the bottom", /^At the bottom/),
  ),
  [`label ${SELECTED} at once`]: onBoard("tasks.edit", ...selectSeveral, press("l"), ...choose("flaky")),
  [`finish ${SELECTED} at once`]: onBoard("tasks.done", ...selectSeveral, press("s"), ...choose("Done")),
  "edit the title": editing(fill("Title", TEXT), press("Enter")),
  "edit the description": editing(click("Edit the description"), write(TEXT), click("Save")),
  "set the priority": editing(press("p"), ...choose("Urgent")),
  assign: editing(press("a"), ...choose("OpenMates")),
  "add a label": editing(press("l"), ...choose("flaky")),
  "set the due date": editing(press("d"), ...choose("2031-03-14")),
  "set the parent": editing(click("Set the parent"), ...choose("TASK-3", /TASK-3$/)),
  "turn on auto-claim": editing(tick("Auto-claim")),
  block: onPage("tasks.block", press("s"), ...choose("Blocked"), fill("What is it waiting for?", TEXT), click("Block")),
  cancel: onPage("tasks.cancel", press("s"), ...choose("Cancelled")),
  "add a subtask": { ...onPage("tasks.create", click("Add a subtask"), write(TEXT), press("Enter")), input: newTask },
  "add a dependency": onPage("tasks.dependencies.add", click("Add a dependency"), ...choose("TASK-3", /TASK-3$/)),
  "remove a dependency": onPage("tasks.dependencies.remove", click(/ from Waits for$/)),
  "add a criterion": onPage("tasks.criteria.add", fill("Add a criterion", TEXT), press("Enter")),
  "tick a criterion": onPage("tasks.criteria.check", tick("The tests pass")),
  "untick a criterion": onPage("tasks.criteria.uncheck", tick("The tests pass")),
  "edit a criterion": onPage(
    "tasks.criteria.edit",
    click("Edit criterion 1"),
    (page) => page.getByRole("textbox", { name: "Criterion 1" }).fill(TEXT),
    click("Save"),
  ),
  "remove a criterion": onPage("tasks.criteria.remove", click("Remove criterion 1")),
  comment: onPage("tasks.activity.add", fill("Comment", TEXT), click("Comment")),
  "comment with a file": {
    ...onPage(undefined, (page) => page.locator("input[type=file]").setInputFiles("package.json"), click("Comment")),
    job: "task",
    input: newTask,
  },
  "download a file": { ...CASES["tasks.attachments.list"], ...onPage(undefined, click(/^trace\.log/)) },
  "edit a comment": onPage(
    "tasks.activity.edit",
    click("Edit the comment"),
    fill("The comment, in Markdown", "Edited."),
    click("Save"),
  ),
  "delete a comment": onPage("tasks.activity.delete", click("Delete the comment"), click("Delete")),
  "copy for another AI": onPage("tasks.brief", click("Copy for another AI")),
  "restore a version": {
    calls: "tasks.restore",
    at: ({ id }) => `task/${id}?tab=history`,
    steps: [click("Restore version 1"), click("Restore")],
  },
  undo: { ...editing(press("p"), ...choose("Urgent"), click("Undo")), calls: "tasks.undo" },
  "unlink a thread": onPage("tasks.disconnect", click("Unlink the thread")),
  approve: { calls: "tasks.approve", at: ({ id }) => `review/${id}`, steps: [click("Approve")] },
  "send back": {
    calls: "tasks.reject",
    at: ({ id }) => `review/${id}`,
    steps: [click("Reject"), fill("What must change?", TEXT), click("Send back")],
  },
  delete: onPage("tasks.delete", click("More"), ...choose("Delete")),
  "restore from the trash": { calls: "tasks.undelete", at: "trash", steps: ({ id }) => [click(`Restore ${id}`)] },
  "send to a computer": onPage("tasks.run", click("Run"), click("Send")),
};

/** It makes a second project, so it comes late. */
export const moveToProject = onPage(
  "tasks.move",
  click("More"),
  ...choose("Move to another"),
  ...choose("archive"),
  click("Move"),
);
