import { expect, test } from "vitest";
import { newUser } from "./support/cli.ts";

test("a release is planned, worked, reviewed and looked back on from the command line", async () => {
  const user = newUser({ USER: "robin" });
  const tasks = (...args) => user.text(["tasks", ...args]);
  await tasks("create", "Release", "--criterion", "Tagged");
  await tasks("create", "Design \x1b[2J", "--parent", "1", "--description", "Warm colours for the café \x1b[2J");
  await tasks("create", "Build", "--parent", "1", "--depends-on", "2");

  expect(await tasks("tree")).toBe(
    "TASK-1  todo  Release  (0 of 2 closed)\n├─ TASK-2  todo  Design ␛[2J\n└─ TASK-3  todo  Build  (waits on TASK-2)\n",
  );
  expect(await tasks("waves")).toMatch(/^1 +TASK-2.*\n2 +TASK-3.*TASK-2 +Build\n3 +TASK-1.*0\/2/m);
  expect(await tasks("search", "CAFE", "warm")).toContain("description: Warm colours for the café ␛[2J");
  expect(await tasks("claim")).toContain("robin claimed TASK-2");
  expect(await user.error(["tasks", "claim"])).toMatchObject({ status: 1, code: "NOTHING_READY" });
  await tasks("submit", "2");
  expect(await user.text(["inbox"])).toMatch(/review +default +TASK-2/);
  await tasks("reject", "2", "--message", "More contrast.");
  expect(await tasks("show", "2")).toMatch(/^TASK-2.*\n\nSent back by robin.*\n {2}More contrast\.\n/);
  expect(await tasks("done", "2")).toContain("Unblocked\n  TASK-3  todo  Build");
  expect(await tasks("undo")).toContain("status: done → in_progress");
  expect(await tasks("criteria", "check", "1", "1")).toContain("1. [x] Tagged");
  const history = await tasks("history", "2");
  expect(history).toMatch(/v4 .* robin {2}sent it back\n {4}status: awaiting_approval → in_progress/);
  expect(history).not.toContain("\x1b");

  expect(await tasks("delete", "2")).toMatch(/^Deleted TASK-2.*trash for 30 days.*openmates tasks undo\n$/s);
  expect(await tasks("list", "--deleted")).toMatch(/DELETED +BY +TITLE\nTASK-2 .* robin +Design ␛\[2J\n$/);
  expect(await tasks("undelete", "2")).toMatch(/^Brought back TASK-2/);
});

test("a due day entered in Auckland is the same day in Los Angeles, and a time is the same instant", async () => {
  const user = newUser();
  const inZone = (TZ, ...args) => user.text(["tasks", ...args], { env: { TZ } });
  await inZone("Pacific/Auckland", "create", "Day", "--due", "2027-03-14");
  await inZone("Pacific/Auckland", "create", "Words", "--due", "14 March 2027");
  await inZone("Pacific/Auckland", "create", "Time", "--due", "2027-03-14 09:00", "--start-at", "2027-03-14");

  expect(await inZone("America/Los_Angeles", "list", "--sort", "id")).toMatch(
    /2027-03-14 +Day\n.*2027-03-14 +Words\n.*2027-03-13 12:00 +Time/,
  );
  expect((await user.json(["tasks", "show", "3"])).task.start_at).toBe(Date.parse("2027-03-13T11:00Z") / 1000);
});

test("stats counts the board, and brief writes a task out", async () => {
  const user = newUser();
  const tasks = (...args) => user.text(["tasks", ...args]);
  await tasks("create", "Open \x1b[2J", "--label", "bug", "--criterion", "It works");
  await tasks("create", "Finished", "--label", "bug");
  await tasks("done", "2");

  expect(await tasks("stats")).toMatch(/^todo +1\n.*^done +1\n.*^bug +1\n.*^\d{4}-\d\d-\d\d +1 +0\n$/ms);
  expect(await tasks("stats", "--days", "0")).not.toContain("FINISHED");
  expect(await tasks("brief", "1")).toMatch(/^# TASK-1\n.*> Open ␛\[2J\n.*> 1\. \[ \] It works\n$/s);
});
