import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { lacksChromium } from "../../../test/support/chromium.ts";
import { scriptedComputer } from "../../runner/test/scripted-computer.ts";
import { audit, eventually, openBoard, person, share } from "./support.ts";

/** Pastes as a browser does: the text goes in unless the page refuses the event. */
function paste(field, text) {
  return field.evaluate((element, text) => {
    const clipboardData = new DataTransfer();
    clipboardData.setData("text/plain", text);
    clipboardData.items.add(new File(["picture"], "image.png", { type: "image/png" }));
    element.focus();
    if (element.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true })))
      document.execCommand("insertText", false, text);
  }, text);
}

/** Asks the board's server which drafts it holds, as a new page would. */
function storedDrafts({ page, secret }) {
  return page.evaluate(async (secret) => {
    const socket = new WebSocket(`ws://${location.host}/api/socket`, ["openmates-board", secret]);
    socket.onopen = () => socket.send(JSON.stringify({ id: 1, name: "drafts.read", input: {} }));
    const drafts = await new Promise((resolve) => {
      socket.onmessage = ({ data }) => JSON.parse(data).id && resolve(JSON.parse(data).output);
    });
    socket.close();
    return Object.values(drafts)
      .map((value) => value.typed ?? value)
      .sort();
  }, secret);
}

describe.skipIf(lacksChromium())("a slip on the board", () => {
  test("is undone, a step at a time, whatever the account has done elsewhere since", async () => {
    const alice = await person();
    const { tasks } = alice.client;
    await tasks.create({ title: "First", labels: ["bugfix"] });
    for (const title of ["Second", "Third"]) await tasks.create({ title, labels: ["build"] });
    const { page, click, choose, sees, card, titles, go } = await openBoard(alice, "tasks");
    const becomes = (id, fields) => eventually(() => tasks.show(id)).toMatchObject(fields);
    const undo = () => page.keyboard.press("Control+z");

    await card("First").press("l");
    await page.getByRole("option", { name: "build" }).waitFor();
    await page.keyboard.type("bug\n");
    await becomes("1", { labels: ["bugfix", "bug"] });
    for (const title of ["First", "Second"]) await card(title).press("x");
    await page.keyboard.press("p");
    await choose("Urgent");
    await sees("Changed TASK-1 and TASK-2.");
    await tasks.edit("2", { priority: "low" });
    await tasks.edit("3", { title: "Renamed" });
    await undo();
    await sees("Later edits stay on TASK-2 (priority).");
    await becomes("1", { priority: 0, labels: ["bugfix", "bug"] });
    await undo();
    await becomes("1", { labels: ["bugfix"] });
    await undo();
    await sees("There is nothing to undo.");
    expect(await tasks.show("2")).toMatchObject({ priority: 1 });
    expect(await tasks.show("3")).toMatchObject({ title: "Renamed" });

    await go("tasks");
    await card("First").press("s");
    await choose("Backlog");
    await sees("TASK-1.");
    await click("Undo");
    await sees("Undid the change to TASK-1.");
    await becomes("1", { status: "todo" });

    await card("First").press("x");
    await page.getByLabel("Search tasks").fill("Second");
    await eventually(titles).toEqual(["Second"]);
    await card("Second").press("x");
    await click("Change…");
    await choose("Delete");
    await sees("Moved TASK-2 to the trash.");
    await undo();
    await eventually(titles).toEqual(["Second"]);

    await card("Second").click();
    await page.getByLabel("Auto-claim").click();
    await page.getByRole("textbox", { name: "Comment" }).fill("Noted");
    await click("Comment");
    await sees("Noted", page.locator(".comment:not(.sending)"));
    await undo();
    await sees("What you last did to TASK-2 cannot be undone.");
    expect(await tasks.show("2")).toMatchObject({ auto_claim: true });

    await alice.client.projects.create("Other");
    await go("task/TASK-3");
    await click("More");
    await choose("Move to another project");
    await choose("Other");
    await click("Move");
    await sees("Moved TASK-3 to Other.");
    await undo();
    await sees("Moved back, as TASK-4.");
    expect(await tasks.show("4")).toMatchObject({ title: "Renamed" });
  });

  test("is undone while it is still queued, and after it has landed", async () => {
    const alice = await person();
    const { tasks } = alice.client;
    await tasks.create({ title: "First" });
    const relay = await share(alice);
    const { page, card, choose, sees } = await openBoard(alice, "tasks");
    relay.child.kill("SIGSTOP");
    for (const [key, option] of [
      ["p", "Urgent"],
      ["l", "ops"],
    ]) {
      await card("First").press(key);
      await choose(option);
    }
    await sees("ops", card("First"));
    await page.keyboard.press("Control+z");
    await sees("Undid the change to TASK-1.");
    relay.child.kill("SIGCONT");
    await eventually(() => tasks.show("1")).toMatchObject({ priority: 4, labels: [], pending: false });
    await page.keyboard.press("Control+z");
    await eventually(() => tasks.show("1")).toMatchObject({ priority: 0, labels: [] });
  });

  test("stops no waiting run unasked, and clears only the runs that are shown", async () => {
    const computer = await scriptedComputer();
    const { tasks, runs } = computer.client;
    const scripts = { Asks: "echo 'BLOCKED: Which one?'; exit", Apple: "exit 3", Pear: "exit 3" };
    for (const [index, [title, script]] of Object.entries(scripts).entries()) {
      computer.does(String(index + 1), script);
      await tasks.run((await tasks.create({ title })).task_id).catch(() => {});
    }
    const states = async () => (await runs.list()).runs.map(({ title, state }) => `${title} ${state}`);
    expect(await states()).toEqual(["Pear failed", "Apple failed", "Asks waiting"]);
    const { page, click, sees, go } = await openBoard({ ...computer, cwd: computer.folder }, "task/TASK-1");
    await click("Unblock");
    await sees("A run is waiting for an answer on TASK-1");
    await click("Cancel");

    await go("runs?q=Apple");
    await click("Clear");
    await sees("This erases TASK-2.1 for good", page.getByRole("dialog", { name: "Clear the 1 run shown?" }));
    await click("Clear");
    await eventually(states).toEqual(["Pear failed", "Asks waiting"]);

    await go("task/TASK-1");
    await click("Unblock");
    await click("Stop the run");
    await eventually(() => tasks.show("1")).toMatchObject({ status: "todo" });
  });

  test("costs no text: drafts outlast Cancel and a crash, sealed, until their task is erased", async () => {
    const alice = await person();
    const { tasks } = alice.client;
    await tasks.create({ title: "Plan", description: "one" });
    const first = await openBoard(alice, "task/TASK-1");
    await first.page.keyboard.press("c");
    await first.page.getByPlaceholder("What is to be done?").fill("Quokka task");
    await first.click("Cancel");
    await first.click("Add a subtask");
    expect(await first.page.getByPlaceholder("What is to be done?").inputValue()).toBe("");
    await first.click("Cancel");
    await first.page.getByRole("textbox", { name: "Comment" }).fill("Quokka comment");
    await first.click(/^Status/);
    await first.choose("Blocked");
    await first.page.getByLabel("What is it waiting for?").fill("Quokka reason");
    await first.click("Cancel");
    await first.click("Edit the description");
    await first.page.getByLabel("The description, in Markdown").fill("Quokka plan");
    // A browser writes the text of any other field to its profile, to restore the tab or to suggest it again.
    expect(await first.page.locator(":is(input, textarea):not([autocomplete=off])").count()).toBe(0);
    await first.click("Cancel");
    await first.click("Discard");
    await first.click("Undo");
    await eventually(() => storedDrafts(first)).toEqual([
      "Quokka comment",
      "Quokka plan",
      "Quokka reason",
      "Quokka task",
    ]);
    expect(JSON.stringify(await first.page.context().storageState({ indexedDB: true }))).not.toContain("Quokka");
    first.server.child.kill("SIGKILL");
    const files = readdirSync(alice.home, { recursive: true, withFileTypes: true }).filter((file) => file.isFile());
    expect(files.map(({ name }) => name)).toContain("replica.db");
    for (const file of files) expect(readFileSync(join(file.parentPath, file.name)).includes("Quokka")).toBe(false);

    const board = await openBoard(alice, "task/TASK-1");
    const { page, click, sees } = board;
    const [editor, comment] = [page.getByLabel("The description, in"), page.getByRole("textbox", { name: "Comment" })];
    await click("Go on editing");
    expect([await editor.inputValue(), await comment.inputValue()]).toEqual(["Quokka plan", "Quokka comment"]);

    await tasks.edit("1", { description: "theirs" });
    await click("Save");
    await sees("theirs", page.locator(".callout pre"));
    await editor.fill("theirs and mine");
    await paste(editor, ", pictured");
    await click("Save");
    await eventually(() => tasks.show("1")).toMatchObject({ description: "theirs and mine, pictured" });
    await page.locator(".comment").getByRole("button", { name: "image.png" }).waitFor();
    await comment.fill("See");
    await paste(comment, " this");
    await board.button("Remove image.png").waitFor();
    await eventually(() => storedDrafts(board)).toEqual(["Quokka reason", "Quokka task", "See this"]);

    await tasks.delete("1", { confirm: true });
    expect(await storedDrafts(board)).toEqual(["Quokka task"]);
  });

  test("changes no more than was meant, in restoring a version or editing a schedule", async () => {
    const alice = await person();
    const { tasks, schedules } = alice.client;
    await tasks.create({ title: "Old title", description: "Old text" });
    await tasks.edit("1", { title: "Middle", description: "New text", status: "backlog" });
    await tasks.edit("1", { title: "New title", priority: "high" });
    const board = await openBoard(alice, "task/TASK-1?tab=history");
    const { page, click, go } = board;
    await click("Restore version 1");
    const dialog = page.getByRole("dialog");
    await dialog.waitFor();
    expect(await dialog.locator(".change").allTextContents()).toEqual([
      "TitleNew titleOld title",
      "Priorityhigh",
      "StatusBacklogTo do",
      "DescriptionNew textOld text",
    ]);
    await audit(board, "restore");
    for (const field of ["Title", "Priority", "Status"]) await dialog.getByLabel(field).uncheck();
    await click("Restore");
    const kept = { title: "New title", priority: 3, status: "backlog" };
    await eventually(() => tasks.show("1")).toMatchObject({ ...kept, description: "Old text" });
    await expect(tasks.restore("1", { toVersion: 1, only: "colour" })).rejects.toMatchObject({ code: "USAGE" });

    const { schedule } = await schedules.create({
      title: "Report",
      on: ["tue", "thu"],
      at: "16:30",
      zone: "America/New_York",
    });
    const when = async () => (await schedules.show(schedule.schedule_id)).schedule.when;
    await go("automation");
    await click(/^Report/);
    await board.sees("(America/New_York)", dialog);
    await click("Edit");
    await page.getByLabel("Time", { exact: true }).fill("17:45");
    await click("Save");
    await eventually(when).toBe("Tuesdays, Thursdays at 17:45");
    await board.sees("at 17:45", dialog);
    await click("Edit");
    await page.locator("select[name=on]").selectOption("Friday");
    await click("Save");
    await eventually(when).toBe("Fridays at 17:45");
  });
});
