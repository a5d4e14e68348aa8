import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Browser } from "playwright-core";
import { beforeAll, describe, expect, test } from "vitest";
import { openClient as openNodeClient } from "../packages/host/src/client.ts";
import { lacksChromium, launchChromium } from "./support/chromium.ts";
import { newUser, ROOT, serveRelay, start, succeeded } from "./support/cli.ts";

test("the Node example runs", async () => {
  const { env } = newUser();
  const output = succeeded(await start(process.execPath, [join(ROOT, "examples/node/tasks.mjs")], { env }).done);
  expect(output).toMatch(/^Ready: TASK-2 Publish the release\nRefused: TASK-2 is at version 2, not 1/);
});

describe.skipIf(lacksChromium())("the built SDK in Chromium, against a relay", () => {
  let browser: Browser;
  let relay: { url: string; token: string };
  let site: string;

  beforeAll(async () => {
    const server = start(process.execPath, [join(ROOT, "examples/browser/serve.mjs"), "0"], { env: {} });
    [browser, relay, [site]] = await Promise.all([launchChromium(), serveRelay(), server.printed(/http:\S+(?=\n)/)]);
  });

  /** A tab with `client` open in it. */
  async function tabIn(context, options = { relay: { url: relay.url, token: relay.token } }) {
    const tab = await context.newPage();
    await tab.goto(site);
    await tab.evaluate(async (options) => {
      // Vitest would rewrite a plain import().
      const { openClient } = await new Function('return import("openmates-tasks/browser")')();
      globalThis.client = await openClient(options);
    }, options);
    return tab;
  }

  const titlesIn = (tab) => tab.evaluate(async () => (await client.tasks.list()).tasks.map(({ title }) => title));

  test("the example shows one tab's task in another, as text", async () => {
    const context = await browser.newContext();
    const tabs = [await context.newPage(), await context.newPage()];
    for (const tab of tabs) {
      await tab.goto(site);
      await tab.getByLabel("Relay").fill(relay.url);
      await tab.getByLabel("Sign-up token").fill(relay.token);
      await tab.getByRole("button", { name: "Connect" }).click();
    }
    await tabs[1].getByLabel("Title").waitFor();
    await tabs[0].getByLabel("Title").fill("<b>Buy milk</b>");
    await tabs[0].getByRole("button", { name: "Add" }).click();
    for (const tab of tabs) expect(await tab.getByRole("listitem").textContent()).toBe("<b>Buy milk</b>");
    await context.close();
  });

  test("tabs that start at once share one identity and lose no write, and the database holds no clear text", async () => {
    const context = await browser.newContext();
    const tabs = await Promise.all([1, 2, 3].map(() => tabIn(context)));
    const createThree = () =>
      Promise.all([1, 2, 3].map(async () => (await client.tasks.create({ title: "Secret marker" })).short_id));
    const ids = (await Promise.all(tabs.map((tab) => tab.evaluate(createThree)))).flat();
    expect(ids.sort()).toEqual(Array.from({ length: 9 }, (_, index) => `TASK-${index + 1}`));

    const stored = await tabs[0].evaluate(async () => {
      const resultOf = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
      const store = (await resultOf(indexedDB.open("openmates"))).transaction("replica").objectStore("replica");
      const records = (await Promise.all([store.getAllKeys(), store.getAll()].map(resultOf))).flat();
      const all = records.flatMap((record) => (record instanceof Map ? [...record].flat() : String(record)));
      return all.map((value) => (typeof value === "string" ? value : new TextDecoder().decode(value))).join();
    });
    expect(stored).toContain("task.create");
    expect(stored).not.toMatch(/secret marker/i);
    await context.close();
  });

  test("a write made offline outlasts its tab, and lands later", async () => {
    const context = await browser.newContext();
    const first = await tabIn(context);
    await first.evaluate(() => client.tasks.create({ title: "Online" }));
    await context.route(`${relay.url}/**`, (route) => route.abort());
    expect(await first.evaluate(() => client.tasks.create({ title: "Offline" }))).toMatchObject({ pending: true });
    await first.close();
    await context.unrouteAll();
    const second = await tabIn(context, {});
    expect(await second.evaluate(() => client.tasks.show("TASK-2"))).toMatchObject({
      title: "Offline",
      pending: false,
    });
    await context.close();
  });

  test("a browser joins a project of the CLI's, and each opens the other's tasks and files", async () => {
    const user = newUser();
    await user.text(["tasks", "create", "From the CLI"]);
    await user.text(["relay", "use", relay.url, "--token", relay.token]);
    const inviter = await openNodeClient({ env: user.env, cwd: user.cwd });
    const { code } = await inviter.projects.invite();
    await inviter.close();
    const tab = await tabIn(await browser.newContext(), { userName: "Browser" });
    await tab.evaluate((code) => client.projects.join(code), code);
    await user.text(["sync"]);

    expect(await titlesIn(tab)).toEqual(["From the CLI"]);
    const size = await tab.evaluate(async () => {
      await client.tasks.activity.add("TASK-1", {
        attach: [{ name: "a.txt", data: new Blob(["x".repeat(1_500_000)]) }],
      });
      await client.verify();
      return (await (await client.tasks.attachments.get("TASK-1", "a.txt")).bytes()).length;
    });
    expect(size).toBe(1_500_000);
    await user.text(["tasks", "attachments", "get", "1", "a.txt", "--output", "a.txt"]);
    expect(readFileSync(join(user.cwd, "a.txt"), "utf8") === "x".repeat(1_500_000)).toBe(true);
  });

  test("one browser pairs another, and a phrase brings the account to a third", async () => {
    const [first, second, third] = [
      await tabIn(await browser.newContext()),
      await tabIn(await browser.newContext(), {}),
      await tabIn(await browser.newContext(), {}),
    ];
    const { code, phrase } = await first.evaluate(async () => {
      await client.tasks.create({ title: "Mine" });
      return { ...(await client.recovery.create()), ...(await client.devices.pair()) };
    });
    await second.evaluate((code) => client.login(code), code);
    await first.evaluate(() => client.sync());
    await second.evaluate((code) => client.login(code, { wait: true }), code);
    await third.evaluate((options) => client.login(options), { phrase, relay: relay.url });
    for (const tab of [second, third]) expect(await titlesIn(tab)).toEqual(["Mine"]);
  });

  test("with no relay or a wrong token, the error says so, and the right one then works", async () => {
    const context = await browser.newContext();
    const create = () => client.tasks.create({ title: "First" }).catch(({ code }) => code);
    expect(await (await tabIn(context, {})).evaluate(create)).toBe("NOT_CONFIGURED");
    const wrong = await tabIn(context, { relay: { url: relay.url, token: "wrong" } });
    expect(await wrong.evaluate(create)).toBe("UNAUTHORIZED");
    const advice = await wrong.evaluate(() => client.tasks.create({ title: "First" }).catch(({ next }) => next));
    expect(advice).toMatchObject({ operation: "relay.use", input: { url: null, token: null } });
    expect(await (await tabIn(context)).evaluate(create)).toMatchObject({ short_id: "TASK-1" });
  });
});
