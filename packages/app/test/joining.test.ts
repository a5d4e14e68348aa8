import encodeQR from "qr";
import { describe, expect, onTestFinished, test } from "vitest";
import { lacksChromium } from "../../../test/support/chromium.ts";
import { serveRelay } from "../../../test/support/cli.ts";
import { lacksFirefox, launchFirefox } from "../../../test/support/firefox.ts";
import { openPhone } from "../../web/test/phone.ts";
import { invite } from "../../web/test/support.ts";
import { audit, eventually, newBrowser, openApp, team } from "./support.ts";

const heading = ({ page }, name) => page.getByRole("heading", { name, level: 1 }).waitFor();

/** Waits for a screen, and audits it. */
async function shows(tab, name) {
  await heading(tab, name);
  await audit(tab, `app-${name.replaceAll(" ", "-")}`);
}

async function paste(tab, text) {
  await tab.page.getByLabel("Or paste a link").fill(text);
  await tab.click("Continue");
}

/** Gives the page a camera that looks at a QR code. */
function pointCameraAt(page, text) {
  return page.evaluate(
    (modules) => {
      const canvas = Object.assign(document.createElement("canvas"), { width: 960, height: 720 });
      const context = canvas.getContext("2d");
      setInterval(() => {
        context.reset();
        context.fillStyle = "#ddd";
        context.fillRect(0, 0, 960, 720);
        context.fillStyle = "#222";
        context.translate(260, 80);
        context.rotate(0.1);
        for (const [y, row] of modules.entries())
          for (const [x, dark] of row.entries()) if (dark) context.fillRect(7 * x, 7 * y, 7.5, 7.5);
      }, 200);
      window.camera = canvas.captureStream();
      navigator.mediaDevices.getUserMedia = async () => window.camera;
    },
    encodeQR(text, "raw"),
  );
}

const stored = (page) =>
  page.evaluate(async () => ({
    databases: (await indexedDB.databases()).length,
    caches: (await caches.keys()).length,
    workers: (await navigator.serviceWorker.getRegistrations()).length,
    values: localStorage.length + sessionStorage.length,
  }));
const NOTHING = { databases: 0, caches: 0, workers: 0, values: 0 };

const browsersOf = async (owner) => (await owner.client.projects.members()).members.map(({ browsers }) => browsers);

describe.skipIf(lacksChromium())("joining and signing out", { timeout: 180_000 }, () => {
  test("a link leads to a name, a tap and the project, and each mishap to its next step", async () => {
    const world = await team();
    const { owner, site, relay } = world;
    const { projects, tasks } = owner.client;
    await tasks.create({ title: "Fix the gate" });
    const answers = async () => (await projects.invites()).invites.map(({ answered_by }) => answered_by);
    const app = await newBrowser(world);
    const { page, click, sees } = app;
    const first = await projects.invite();

    await page.goto(site.url);
    await shows(app, "Join a project");
    for (const [text, advice] of [
      [first.code, "That code is for a computer"],
      ["word ".repeat(24), "never give it to a web page"],
      [first.link.slice(0, -9), "cut short"],
    ]) {
      await paste(app, text);
      await sees(advice);
      if (text === first.code) await shows(app, "The app cannot use that");
      await click("Use another link");
    }

    await page.goto(first.link);
    await shows(app, "You are invited");
    expect(page.url()).toBe(`${site.url}#/`);
    expect(await answers()).toEqual([null]);
    await page.getByLabel("Your name").fill("Bob");
    await relay.stop("SIGKILL");
    await click("Join");
    await shows(app, "The relay is out of reach");
    const back = await serveRelay({ database: relay.database, port: Number(new URL(relay.url).port) });
    onTestFinished(() => void back.child.kill("SIGKILL"));
    await click("Try again");
    await sees("give them this one");
    await shows(app, "Waiting to be let in");
    expect(await answers()).toEqual(["Bob"]);

    // The inviter refuses while the page is closed.
    await page.goto("about:blank");
    await projects.invites({ revoke: first.invite_id });
    await page.goto(site.url);
    await shows(app, "This link no longer works");

    await click("Use another link");
    await paste(app, `<${(await projects.invite()).link}>.`);
    await page.getByLabel("Your name").fill("Bob");
    await page.evaluate(() => {
      navigator.storage.persist = async () => (document.body.dataset.persist = "asked");
    });
    await click("Join");
    await heading(app, "Waiting to be let in");
    expect(await page.locator("body").getAttribute("data-persist")).toBe("asked");
    await page.reload();
    await projects.admit(await page.locator(".confirmation").textContent());
    await app.card("Fix the gate").waitFor();
    expect(await browsersOf(owner)).toEqual([0, 1]);
    await click("Menu");
    await app.button("Project: default").waitFor();
    await click("Close the menu");

    await page.goto((await projects.invite()).link);
    await click("Join");
    await shows(app, "You are in already");
    expect(await answers()).toEqual([null]);
    await click("Back to the board");

    const { project_id } = await projects.create("Garden");
    await tasks.create({ title: "Plant the beans", project: project_id });
    await projects.settings({ appUrl: site.url, project: project_id });
    const second = await projects.invite({ project: project_id });
    await page.goto(second.link);
    expect(await page.getByLabel("Your name").inputValue()).toBe("Bob");
    await click("Join");
    await heading(app, "Waiting to be let in");
    await projects.admit(second.invite_id);
    await app.card("Plant the beans").waitFor();
    expect(site.log.join()).not.toContain("oml1_");

    const session = await app.context.newCDPSession(page);
    await session.send("Storage.clearDataForOrigin", { origin: site.origin, storageTypes: "all" });
    await page.reload();
    await shows(app, "This browser has no key");
    await paste(app, second.link);
    await page.getByLabel("Your name").fill("Bob");
    await click("Join");
    await heading(app, "This link no longer works");
  });

  test("an iPhone installs first, pairs by scanning, and is told when it is removed", async () => {
    const world = await team();
    const { devices, projects } = world.owner.client;
    const app = await newBrowser(world, { hasTouch: true });
    const { page } = app;
    await page.addInitScript(() => {
      navigator.standalone = false;
    });
    const pairing = await devices.pair();
    await page.goto(pairing.link);
    await shows(app, "Install the app first");

    const installed = await app.newTab(world.site.url);
    await page.close();
    await pointCameraAt(installed.page, pairing.link);
    await installed.click("Scan a QR code");
    await shows(installed, "Pair this browser");
    expect(await installed.page.evaluate(() => window.camera.active)).toBe(false);
    await installed.page.getByLabel("A name for this device").fill("Phone");
    await installed.click("Pair");
    await heading(installed, "Waiting to be let in");
    await projects.admit(pairing.invite_id);
    await installed.page.locator(".workspace").waitFor();

    await installed.page.waitForFunction(() => navigator.serviceWorker.controller?.state === "activated");
    await devices.remove("Phone");
    await shows(installed, "This browser no longer has access");

    // Its key is of no more use, and a new link outlasts signing out.
    await installed.click("Use a new link");
    await paste(installed, (await projects.invite()).link);
    await installed.page.getByLabel("Your name").fill("Bob");
    await installed.click("Join");
    await shows(installed, "Sign out first");
    await installed.click("Sign out and erase");
    await installed.click("Sign out");
    await shows(installed, "You are signed out");
    expect(await stored(installed.page)).toEqual(NOTHING);
    await installed.click("Go on with the link");
    await heading(installed, "You are invited");
  });

  test("signing out warns of what is unsent, and erases everything in every tab", async () => {
    const world = await team();
    await world.owner.client.tasks.create({ title: "Fix the gate" });
    const app = await openApp(world, { pair: true });
    const { page, click, sees, go } = app;
    await page.waitForFunction(() => navigator.serviceWorker.controller?.state === "activated");
    const other = await app.newTab(`${world.site.url}#/${app.key}/tasks`);
    await other.card("Fix the gate").waitFor();
    await other.click("Move TASK-1");

    await go("task/TASK-1");
    await page.getByRole("textbox", { name: "Comment" }).fill("Sent from the train");
    await world.relay.stop("SIGKILL");
    await click("Comment");
    await sees(/1 change queued/);
    await go("project/devices");
    await click("Sign out");
    await sees(/You will lose 1 unsent change/);
    await audit(app, "app-sign-out");
    await click("Sign out and lose that");

    await sees("this browser is still listed");
    await heading(other, "You are signed out");
    expect(await other.page.getByRole("dialog").count()).toBe(0);
    expect(await stored(page)).toEqual(NOTHING);
  });

  test("a paired browser with no project says so, takes one that it is given, and signs out past a relay that hangs", async () => {
    const world = await team();
    const bob = await invite(world.owner, "Bob");
    const { devices, projects } = bob.client;
    const app = await newBrowser(world);
    const { page, click } = app;
    const { link, invite_id } = await devices.pair({ confirm: true });
    await projects.leave();
    await page.goto(link);
    await page.getByRole("textbox").fill("Phone");
    await click("Pair");
    await heading(app, "Waiting to be let in");
    await projects.admit(invite_id);
    await shows(app, "This browser has no project yet");
    await page.waitForFunction(() => navigator.serviceWorker.controller?.state === "activated");

    const alices = world.owner.client.projects;
    const { project_id: project } = await alices.create("Garden");
    await alices.settings({ appUrl: world.site.url, project });
    const garden = await alices.invite({ project });
    await projects.join(garden.code);
    await alices.admit(garden.invite_id);
    await projects.join(garden.code);
    await devices.allow("Phone", ["Garden"]);
    await app.sees("Start with a task");

    // The computer's question about it is not hidden for want of tasks.
    const board = await openPhone(bob, "overview");
    await board.open("Home");
    await board.page.getByText("Trust Phone?").tap();
    await board.button("Do not trust").waitFor();
    await board.check("trust");

    await click("Menu");
    await click(/^Project:/);
    await page.getByRole("option", { name: "Sign out" }).click();
    await app.sees("Sign out of this browser?");
    world.relay.child.kill("SIGSTOP");
    await click("Sign out");
    await click("Erase without waiting");
    await app.sees("this browser is still listed");
    await shows(app, "You are signed out");
    expect(await stored(page)).toEqual(NOTHING);
    world.relay.child.kill("SIGKILL");
  });

  test("a sign-out that was cut short is finished by the next start, and removes the device", async () => {
    const world = await team();
    const app = await openApp(world);
    expect(await browsersOf(world.owner)).toEqual([0, 1]);
    await app.page.waitForFunction(() => navigator.serviceWorker.controller?.state === "activated");
    await app.page.evaluate(() => localStorage.setItem("signing-out", "true"));
    await app.page.reload();
    await heading(app, "You are signed out");

    expect(await stored(app.page)).toEqual(NOTHING);
    expect(await app.page.getByText("still listed").count()).toBe(0);
    await eventually(() => browsersOf(world.owner)).toEqual([0, 0]);
    await app.click("Start again");
    await heading(app, "Join a project");
  });
});

describe.skipIf(lacksFirefox())("joining in Firefox", () => {
  test("a scanned link leads to the project", { timeout: 180_000 }, async () => {
    const world = await team();
    const { projects, tasks } = world.owner.client;
    await tasks.create({ title: "Fix the gate" });
    const app = await newBrowser(world, { browser: await launchFirefox() });
    const { link, invite_id } = await projects.invite();
    await app.page.goto(world.site.url);
    await pointCameraAt(app.page, link);
    await app.click("Scan a QR code");
    await app.page.getByLabel("Your name").fill("Bob");
    await app.click("Join");
    await heading(app, "Waiting to be let in");
    await projects.admit(invite_id);
    await app.card("Fix the gate").waitFor();
    expect(await browsersOf(world.owner)).toEqual([0, 1]);
  });
});
