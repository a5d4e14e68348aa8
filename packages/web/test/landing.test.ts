import { describe, expect, test } from "vitest";
import { lacksChromium } from "../../../test/support/chromium.ts";
import { scriptedComputer } from "../../runner/test/scripted-computer.ts";
import { audit, eventually, openBoard } from "./support.ts";

describe.skipIf(lacksChromium())("the landing queue on the board", { timeout: 120_000 }, () => {
  test("warns of a conflict, says that the merge failed, shows what has changed since, and pauses", async () => {
    const computer = await scriptedComputer();
    const { client, pushed } = computer;
    await computer.submitted("1", "echo agent > shared");
    pushed("shared", "person\n");
    const board = await openBoard({ ...computer, cwd: computer.folder }, "review/TASK-1");
    await board.sees("It no longer merges cleanly into main");
    await board.press("Approve and merge");
    await board.sees(/TASK-1 was not merged.*went back to its agent/);
    await board.sees(/^This work is no longer under review/);

    computer.does("1", "echo both > shared");
    await client.tasks.run("1");
    await board.sees(/^Since \w+ was approved/);
    await board.sees("-agent");
    await board.press("Review the new work");
    await client.runner.configure({ check: "echo The base is red; false" });
    await board.press("Approve and merge");
    await board.sees("What it printed");
    await audit(board, "paused-queue");
    await client.runner.configure({ check: "true" });
    await board.press("Check again");
    await eventually(() => client.tasks.show("1")).toMatchObject({ status: "done" });
    expect(computer.inRemote("show", "main:shared")).toBe("both");
  });
});
