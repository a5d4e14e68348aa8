import { describe, expect, onTestFinished, test } from "vitest";
import { lacksWebKit, launchWebKit } from "../../../test/support/webkit.ts";
import { eventually, team } from "./support.ts";

describe.skipIf(lacksWebKit())("the app in WebKit", () => {
  test("it joins by a link, writes a task, and opens again with its host gone", async () => {
    const { owner, site } = await team();
    const { projects, tasks } = owner.client;
    const { link, invite_id } = await projects.invite();
    const browser = await launchWebKit();
    onTestFinished(browser.close);

    await browser.goto(link);
    await browser.type("//label[span='Your name']/input", "Bob");
    await browser.click("//button[.='Join']");
    await browser.find("//h1[.='Waiting to be let in']");
    await projects.admit(invite_id);

    await browser.click("(//button[contains(., 'New task')])[last()]");
    await browser.type("//dialog//*[@aria-label='Title']", "Fix the gate");
    await browser.click("//dialog//button[@type='submit']");
    await eventually(async () => (await tasks.list()).tasks.map(({ title }) => title)).toEqual(["Fix the gate"]);

    await eventually(() => browser.evaluate("return navigator.serviceWorker.controller?.state")).toBe("activated");
    site.stop();
    await browser.reload();
    expect(await browser.find("//*[@data-task][contains(., 'Fix the gate')]")).toBeTruthy();
  }, 180_000);
});
