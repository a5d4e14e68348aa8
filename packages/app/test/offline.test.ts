import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { makeInstallable } from "../../../scripts/installable.mjs";
import { lacksChromium } from "../../../test/support/chromium.ts";
import { ROOT, serveRelay } from "../../../test/support/cli.ts";
import { scratchFolder } from "../../../test/support/scratch.ts";
import { DESKTOP, eventually, openApp, team } from "./support.ts";

const BUILT = join(ROOT, "dist", "app");

/** A later release, in which every script has another name. */
async function release(number) {
  const renamed = (text) => text.replace(/(-[\w-]{8})\.js\b/g, `$1.${number}.js`);
  const page = readFileSync(join(BUILT, "index.html"), "utf8").replace(/<meta name="version".*?>/, "");
  const files = new Map([["index.html", renamed(page)]]);
  for (const name of readdirSync(join(BUILT, "assets"))) {
    const content = readFileSync(join(BUILT, "assets", name));
    files.set(`assets/${renamed(name)}`, name.endsWith(".js") ? renamed(content.toString()) : content);
  }
  const folder = scratchFolder();
  mkdirSync(join(folder, "assets"));
  for (const [name, content] of await makeInstallable(files)) writeFileSync(join(folder, name), content);
  return folder;
}

/** Looks for an update, and gives the state in which the new service worker ends. */
const update = (page) =>
  page.evaluate(async () => {
    const registration = await navigator.serviceWorker.ready;
    await registration.update();
    const worker = registration.installing ?? registration.waiting ?? registration.active;
    while (!["activated", "redundant"].includes(worker.state))
      await new Promise((resolve) => worker.addEventListener("statechange", resolve, { once: true }));
    return worker.state;
  });

const scriptOf = (page) => page.locator("script[type=module]").getAttribute("src");

describe.skipIf(lacksChromium())("the installed app", () => {
  test("it keeps its outbox, a draft and an open tab through updates, and opens with no network", async () => {
    const world = await team();
    const { owner, site, relay } = world;
    await owner.client.tasks.create({ title: "Fix the gate" });
    const { page, context, go, sees, click, newTab } = await openApp(world, { viewport: DESKTOP });
    await page.waitForFunction(() => navigator.serviceWorker.controller?.state === "activated");
    const manifest = await (await context.newCDPSession(page)).send("Page.getAppManifest");
    expect(manifest).toMatchObject({ errors: [], manifest: { scope: site.url, startUrl: site.url } });

    await go("task/TASK-1");
    const comment = page.getByRole("textbox", { name: "Comment" });
    await comment.waitFor();
    await relay.stop("SIGKILL");
    await comment.fill("Sent from the train");
    await click("Comment");
    await sees(/1 change queued/);
    await eventually(() => comment.inputValue()).toBe("");
    await comment.fill("Half a thought");
    await page.waitForFunction(() => dispatchEvent(new Event("beforeunload", { cancelable: true })));
    const taskAddress = page.url();

    // A host in mid-upload changes nothing.
    site.folder = await release(1);
    rmSync(join(site.folder, "icon-512.png"));
    expect(await update(page)).toBe("redundant");
    for (const number of [2, 3]) {
      site.folder = await release(number);
      expect(await update(page)).toBe("activated");
    }
    await sees("A new version of the app is ready.");
    site.stop();

    // The first tab has never loaded these screens, nor their operations.
    await go("feed");
    await sees("Fix the gate", page.getByRole("region", { name: "Content" }));
    await go("trash");
    await page.getByRole("heading", { name: "Trash", level: 1 }).waitFor();
    expect(await scriptOf(page)).not.toMatch(/\.\d\.js$/);
    await page.close();

    const reopened = await newTab(taskAddress);
    await reopened.sees("Sent from the train");
    expect(await scriptOf(reopened.page)).toMatch(/\.3\.js$/);
    await eventually(() => reopened.page.getByRole("textbox", { name: "Comment" }).inputValue()).toBe("Half a thought");
    const back = await serveRelay({ database: relay.database, port: Number(new URL(relay.url).port) });
    onTestFinished(() => void back.child.kill("SIGKILL"));
    await reopened.page.reload();
    const comments = async () => (await owner.client.tasks.activity.list("1")).entries.map(({ message }) => message);
    await eventually(comments).toContain("Sent from the train");
  }, 120_000);
});
