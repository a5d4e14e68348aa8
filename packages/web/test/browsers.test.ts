import { describe, expect, onTestFinished, test } from "vitest";
import { heldReply, startModelServer } from "../../../test/support/agents/index.ts";
import { lacksChromium, launchChromium } from "../../../test/support/chromium.ts";
import { lacksFirefox, launchFirefox } from "../../../test/support/firefox.ts";
import { eventually, openBoard, person } from "./support.ts";

const PHONE = { width: 375, height: 740 };

/** One task's life, from being typed to being approved, and a chat. No screen may be wider than the window. */
async function mainFlows(options) {
  const alice = await person();
  const { tasks, assistant } = alice.client;
  const model = await startModelServer();
  onTestFinished(() => model.close());
  await assistant.configure({ url: model.url, model: "scripted" });
  const { page, click, sees, card, choose, lane } = await openBoard(alice, "tasks", options);
  const fits = async () =>
    expect(await page.evaluate(() => document.documentElement.scrollWidth - innerWidth)).toBeLessThanOrEqual(0);
  async function visit(name, text) {
    await fits();
    if (options.viewport === PHONE) await click("Menu");
    await page.getByRole("link", { name }).first().click();
    await sees(text);
  }

  await sees("No open tasks");
  await click("Create a task");
  await page.keyboard.type("Fix the gate");
  await page.keyboard.press("Enter");
  await page.getByRole("dialog").waitFor({ state: "hidden" });
  await sees("Fix the gate", lane("todo"));
  await fits();

  await card("Fix the gate").getByText("Fix the gate").click();
  await sees("Acceptance criteria");
  await page.keyboard.press("p");
  await choose("Urgent");
  await eventually(() => tasks.show("1")).toMatchObject({ priority_level: "urgent" });
  await page.getByRole("textbox", { name: "Comment" }).fill("The **hinge** is bent");
  await click("Comment");
  await sees("The hinge is bent", page.locator(".timeline"));
  await tasks.activity.add("1", { message: "From the terminal" });
  await sees("From the terminal");

  await visit("Chat", "What needs doing?");
  const held = heldReply();
  model.script(held.step);
  await page.getByLabel("Request").fill("Draft the notes");
  await click("Send");
  await held.reached;
  await page.reload();
  await sees("Working");
  held.release({ tool: "submit_task", input: { message: "Drafted." } });
  await sees("Submitted TASK-2 for review");

  await visit("Home", "Waiting for you");
  await fits();
  await page.getByRole("link", { name: "Draft the notes" }).first().click();
  await sees("Drafted.");
  await fits();
  await click("Approve");
  await eventually(() => tasks.show("2")).toMatchObject({ status: "done" });
}

describe("the board's main flows", { timeout: 180_000 }, () => {
  test.skipIf(lacksFirefox())("work in Firefox", async () => mainFlows({ browser: await launchFirefox() }));

  test.skipIf(lacksChromium())("work at a phone's width", async () =>
    mainFlows({ browser: await launchChromium(), viewport: PHONE }),
  );
});
