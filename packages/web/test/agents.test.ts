import { describe, expect, onTestFinished, test } from "vitest";
import { describeAgent, heldReply, startModelServer } from "../../../test/support/agents/index.ts";
import { lacksChromium } from "../../../test/support/chromium.ts";
import { serveGitHub } from "../../../test/support/github.ts";
import { COMPLETE, runnerComputer } from "../../../test/support/runner.ts";
import { audit, eventually, invite, openBoard, person, share } from "./support.ts";

const MARKUP = "<img src=x onerror=window.ran=1>";
const REPORT = {
  summary: "Search now folds accents before it compares, so `cafe` finds “Café table”.",
  changes: ["`fold` strips combining marks"],
  criteria: [{ text: "cafe finds Café", met: true, evidence: "The check passes." }],
  how_to_verify: ["Search for `cafe`"],
};
const FOLD = (body) => `// ${MARKUP}\nexport function fold(text) {\n  return ${body};\n}\n`;
const FIXED = FOLD('text.normalize("NFD").replace(/\\p{M}/gu, "").toLowerCase()');

describe.skipIf(lacksChromium())("agents on the board, by keyboard", { timeout: 180_000 }, () => {
  test("chat records a request as a task, unless told not to, and offers the assistant's open work", async () => {
    const alice = await person();
    const { tasks, assistant } = alice.client;
    const model = await startModelServer();
    onTestFinished(() => model.close());
    await assistant.configure({ url: model.url, model: "scripted" });
    const board = await openBoard(alice, "chat");
    const { page, sees, choose } = board;
    const say = async (request) => {
      await board.type("Request", `${request}\n`);
    };

    await page.getByLabel("Request").press("@");
    await choose("OpenMates");
    model.script({ text: "Here is a **draft**.", tool: "submit_task", input: { message: "Drafted." } });
    await say("Draft the release notes");
    await sees("Here is a draft.");
    await eventually(() => tasks.show("1")).toMatchObject({
      title: "Draft the release notes",
      status: "awaiting_approval",
    });

    model.fallback = { text: "Translated." };
    await say("Translate them");
    await choose("Add to TASK-1");
    await eventually(async () => (await tasks.show("1")).subtasks).toMatchObject([
      { title: "Translate them", status: "awaiting_approval" },
    ]);

    await board.reach(page.getByLabel("Record as a task"), "Space");
    model.fallback = { text: "Two tasks wait for you." };
    await say("What is open?");
    await sees("Two tasks wait for you.");
    expect((await tasks.list()).tasks).toHaveLength(2);
    await audit(board, "conversation");

    await board.go("review/TASK-2");
    await board.press("Approve");
    await eventually(() => tasks.show("2")).toMatchObject({ status: "done" });
  });

  describeAgent("codex", "a run", () => {
    test("shows what would leave with its work, and takes in a left-out file and opens its pull request", async () => {
      const computer = await runnerComputer({ remote: true });
      const github = await serveGitHub(computer);
      await computer.client.runner.configure({ setup: "echo pinned > deps.lock" });
      await computer.client.tasks.create({ title: "Greet" });
      computer.script({ command: "echo Hello > greeting.txt" }, COMPLETE);
      await computer.client.tasks.run("1");
      const board = await openBoard({ ...computer, cwd: computer.folder }, "review/TASK-1");
      await board.sees("This text goes to origin unencrypted");
      await board.sees("The set-up command left it.");
      await audit(board, "left-out");
      await board.press("Include");
      await board.press("Include it");
      await board.sees("+pinned");
      await board.press("Review the new work");
      expect(github.pulls).toEqual([]);
      await board.press("Open pull request");
      await board.press("Publish");
      await board.sees("This text is on origin already");
      expect(github.pulls).toMatchObject([{ title: "TASK-1: Greet", state: "OPEN" }]);
    });

    test("is sent, allowed, steered, answered, reviewed, sent back and merged", async () => {
      const computer = await runnerComputer({ reports: true, name: "Alice" });
      const { client, script, folder } = computer;
      computer.commit("fold.js", FOLD("text.toLowerCase()"));
      computer.report = { text: JSON.stringify(REPORT) };
      await client.runner.configure({ agent: "codex", check: "grep -c normalize fold.js" });
      await share(computer);
      const bob = await invite(computer, "Bob");
      await bob.client.tasks.create({ title: "Search ignores accents", criteria: ["cafe finds Café"] });
      await computer.serve();
      const [hers, his] = await Promise.all([
        openBoard({ ...computer, cwd: folder }, "runs"),
        openBoard(bob, "task/TASK-1"),
      ]);
      const dock = hers.page.getByRole("complementary", { name: "Run" });

      await his.press("Run");
      const alices = await his.page.getByRole("option", { name: "Alice-pc" }).getAttribute("value");
      await his.page.getByLabel(/^Computer/).selectOption(alices);
      await audit(his, "send");
      await his.press("Send");
      await his.sees("Only Alice, whose computer this is, can decide");

      const thinking = heldReply();
      const question = "Which languages matter?\n- French only\n- All of them";
      script({ text: `Reading ${MARKUP}`, command: "cat fold.js" }, thinking.step, { text: `BLOCKED: ${question}` });
      await hers.press(/Search ignores accents/);
      await hers.sees(/by .*Bob/, dock);
      await hers.press("Allow");
      await thinking.reached;
      await hers.follow(/^Tasks$/);
      await hers.sees(`Reading ${MARKUP}`, dock);
      await hers.type("Message to the agent", "Mind the umlauts");
      await hers.press("Steer now");
      await hers.sees("The agent has a question", dock);
      expect(computer.told()).toContain("Mind the umlauts");
      await audit(hers, "run");
      const thread = his.page.getByRole("region", { name: "Linked thread" });
      await his.sees("Waiting", thread);

      script({ command: `cat > fold.js <<'END'\n${FIXED}END` }, COMPLETE);
      await hers.press("All of them");
      await hers.follow("Review the changes");
      await hers.press("Close the run");
      await hers.sees("folds accents before it compares");
      await hers.sees('+  return text.normalize("NFD")');
      await hers.sees(`// ${MARKUP}`);
      await hers.sees("Passed");
      await his.sees("Not readable here", thread);
      await audit(hers, "review");
      expect(await hers.page.locator("main img").count()).toBe(0);

      const stuck = heldReply();
      script(stuck.step);
      await hers.press("Reject");
      await hers.type("What must change?", "Add a note");
      await hers.press("Send back");
      await stuck.reached;
      await hers.follow(/^Runs$/);
      await hers.press(/TASK-1\.2/);
      await hers.type("Message to the agent", "Keep it short");
      await hers.press("After this step");
      await his.sees("Keep it short");
      await audit(his, "thread");
      await hers.type("Message to the agent", "One more thing");
      await hers.press("Stop the run");
      await hers.sees("This was not sent", dock);
      await hers.sees("One more thing", dock);
      await hers.press("Discard");
      script({ command: "echo noted > NOTE" }, COMPLETE);
      await hers.press("Retry");
      await hers.sees("Succeeded", dock);
      await audit(hers, "runs");
      await hers.press("Close the run");
      await hers.press("State");
      await hers.choose("Stopped");
      await eventually(() => hers.page.locator(".entry .task-id").allTextContents()).toEqual(["TASK-1.2"]);

      await hers.follow(/^Tasks$/);
      await hers.card("Search ignores accents").dragTo(hers.lane("done"));
      await hers.sees("Approve and merge TASK-1?");
      await hers.press("Approve and merge");
      await computer.becomes("1", "done");
      expect(computer.git("show", "main:fold.js")).toBe(FIXED);

      await hers.follow("Chat");
      await hers.page.getByLabel("Request").press("@");
      await hers.choose("Codex");
      await hers.type("Request", "Tidy the imports");
      await hers.press("Send");
      await hers.sees("TASK-2.1", dock);
      await computer.reaches("2", "succeeded");
    });
  });
});
