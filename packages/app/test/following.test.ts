import { describe, expect, test } from "vitest";
import { lacksChromium } from "../../../test/support/chromium.ts";
import { DESKTOP, eventually, openApp, team } from "./support.ts";

/** A headless browser shows every tab. */
const setHidden = ({ page }, hidden) =>
  page.evaluate((value) => {
    Object.defineProperty(document, "hidden", { value, configurable: true });
    document.dispatchEvent(new Event("visibilitychange"));
  }, hidden);

/** Counts a tab's requests for news: all that it has made, and the waits that are open. */
function countRequests(page) {
  const [made, open] = [[], new Set()];
  page.on("request", (request) => {
    if (/\/(wait|pull)$/.test(request.url())) made.push(request);
    if (request.url().endsWith("/wait")) open.add(request);
  });
  for (const event of ["requestfinished", "requestfailed"]) page.on(event, (request) => open.delete(request));
  return { made: () => made.length, waits: () => open.size };
}

/** Keeps the page's writes from its worker, until `release()` is called there. */
function holdWrites() {
  const { postMessage } = Worker.prototype;
  const held = [];
  Worker.prototype.postMessage = function (message) {
    if (["tasks.edit", "tasks.activity.add"].includes(message.name)) held.push(() => postMessage.call(this, message));
    else postMessage.call(this, message);
  };
  window.release = () => {
    for (const send of held.splice(0)) send();
  };
}

describe.skipIf(lacksChromium())("keeping up with the relay", () => {
  test("a hidden tab pauses and catches up, and the last one goes on while hidden", async () => {
    const world = await team();
    const { tasks } = world.owner.client;
    await tasks.create({ title: "Fix the gate" });
    const first = await openApp(world, { viewport: DESKTOP });
    await first.go("tasks");
    const second = await first.newTab();
    const requests = countRequests(second.page);
    await second.page.goto(world.site.url);
    await eventually(requests.waits).toBe(1);

    await setHidden(second, true);
    // Its worker takes messages in order, so by this answer it has heard.
    await second.go("tasks");
    await second.card("Fix the gate").waitFor();
    await eventually(requests.waits).toBe(0);
    const before = requests.made();
    await tasks.create({ title: "While hidden" });
    await first.card("While hidden").waitFor();
    expect(requests.made()).toBe(before);

    await setHidden(second, false);
    await second.card("While hidden").waitFor();
    await eventually(requests.waits).toBe(1);

    await setHidden(second, true);
    await eventually(requests.waits).toBe(0);
    await first.page.close();
    await tasks.create({ title: "For the last tab" });
    await second.card("For the last tab").waitFor();
  });

  test("a write shows at once, is not called synced until it lands, and goes again if it is refused", async () => {
    const world = await team();
    const { tasks, projects } = world.owner.client;
    await tasks.create({ title: "Fix the gate" });
    const { page, go, sees, click, choose } = await openApp(world, { viewport: DESKTOP });
    const [properties, state] = [page.locator(".properties"), page.locator("a.sync")];
    await go("task/TASK-1");
    await sees("Encrypted, synced", state);
    await page.evaluate(holdWrites);

    await click(/^Priority/);
    await choose("Urgent");
    await sees("Urgent", properties);
    await page.getByRole("textbox", { name: "Comment" }).fill("The hinge is bent");
    await click("Comment");
    await sees("The hinge is bent", page.locator(".comment.sending"));
    await sees("Saving…", state);
    await page.evaluate("release()");
    await sees("Encrypted, synced", state);
    await eventually(() => page.locator(".comment").allInnerTexts()).toEqual([expect.stringMatching(/Bob.*bent/s)]);
    expect(await tasks.show("1")).toMatchObject({ priority_level: "urgent" });

    await click(/^Priority/);
    await choose("Low");
    await sees("Low", properties);
    await projects.role("Bob", "viewer");
    await sees("You are a viewer");
    await page.evaluate("release()");
    await sees("Urgent", properties);
  });
});
