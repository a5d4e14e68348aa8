import { statSync } from "node:fs";
import { basename, join } from "node:path";
import type { Browser } from "playwright-core";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { RUN } from "../packages/automation/src/records/run.ts";
import { openSession } from "../packages/host/src/index.ts";
import { toolComputer } from "../packages/runner/test/tool-computer.ts";
import { lacksChromium, launchChromium } from "./support/chromium.ts";
import { ROOT, serveRelay, start } from "./support/cli.ts";
import { until } from "./support/runner.ts";

describe.skipIf(lacksChromium())("the built SDK in Chromium, beside a computer of the same account", () => {
  let browser: Browser;
  let relay: { url: string; token: string };
  let site: string;

  beforeAll(async () => {
    const server = start(process.execPath, [join(ROOT, "examples/browser/serve.mjs"), "0"], { env: {} });
    [browser, relay, [site]] = await Promise.all([launchChromium(), serveRelay(), server.printed(/http:\S+(?=\n)/)]);
  });

  /** Calls an operation of `client` by its name. A refusal comes back as data, so that it can leave the page. */
  const invoke = ([name, parameters], client = globalThis.client) =>
    name
      .split(".")
      .reduce(
        (group, word) => group[word],
        client,
      )(...parameters)
      .catch(({ code, message, next }) => ({ error: { code, message, next } }));

  async function newTab(options = {}, onRequest = (_request) => {}) {
    const context = await browser.newContext();
    onTestFinished(() => context.close());
    const tab = await context.newPage();
    await tab.on("request", onRequest).goto(site);
    await tab.evaluate(async (options) => {
      // Vitest would rewrite a plain import().
      const { openClient } = await new Function('return import("openmates-tasks/browser")')();
      globalThis.client = await openClient(options);
    }, options);
    return tab;
  }

  async function pairedBrowser() {
    const [computer, tab] = [await toolComputer(), await newTab()];
    async function call(name, ...parameters) {
      const result = await tab.evaluate(invoke, [name, parameters]);
      expect(result.error).toBeUndefined();
      return result;
    }
    /** Makes a call in the browser and on Node, and expects one result. */
    async function same(name, ...parameters) {
      const result = await tab.evaluate(invoke, [name, parameters]);
      expect(result).toEqual(await invoke([name, parameters], computer.client));
      return result;
    }
    await computer.client.relay.use(relay.url, { token: relay.token });
    const { code } = await computer.client.devices.pair();
    await call("login", code);
    await computer.client.sync();
    await call("login", code, { wait: true });
    return { ...computer, call, same };
  }

  test("sends, steers and answers a run, rejects its work, and approves the next", { timeout: 180_000 }, async () => {
    const { call, same, serve, reaches, becomes, starts, release, git, env } = await pairedBrowser();
    const stop = await serve();
    await until(async () => (await call("runner.status")).computers.length === 1);

    await call("tasks.create", { title: "Work [hold] [ask] [write first.txt]" });
    const { run } = await call("tasks.run", "1");
    await until(() => starts().length === 1);
    expect((await call("runs.list")).runs).toMatchObject([{ run_id: run.run_id, state: "running" }]);
    await call("runs.steer", "1", "Also [write steered.txt]");
    await until(() => starts().length === 2);
    release();

    await reaches("1", "waiting");
    expect((await call("runs.show", "1")).run.question.text).toContain("Which one?");
    await call("runs.answer", "1", "The answer is the left one.");
    await reaches("1", "succeeded");
    await becomes("1", "awaiting_approval");

    await call("tasks.reject", "1", { message: "Now [write second.txt]" });
    await reaches("1", "succeeded", ({ run_id }) => run_id !== run.run_id);
    await becomes("1", "awaiting_approval");
    await same("tasks.review", "1", { diff: true });
    expect(await same("tasks.approve", "1", { commit: "0000000" })).toMatchObject({
      error: { code: "VERSION_CONFLICT", next: { operation: "tasks.review" } },
    });
    await call("tasks.approve", "1");
    await becomes("1", "done");
    expect(git("ls-tree", "--name-only", "main").split("\n")).toEqual(
      expect.arrayContaining(["first.txt", "second.txt", "steered.txt"]),
    );
    await stop();

    expect((await same("runs.list")).runs).toHaveLength(2);
    expect((await same("runs.logs", "1")).text).toContain("Done.");
    await same("runs.show", "1");
    await same("inbox");

    // Deleting a task erases its runs only if the client knows their record types.
    const session = await openSession({ env });
    onTestFinished(() => session.close());
    const storedRuns = async () => (await session.project()).read((view) => RUN.readAll(view));
    expect(await storedRuns()).toHaveLength(2);
    await call("tasks.delete", "1", { confirm: true });
    expect(await storedRuns()).toEqual([]);
  });

  test("manages schedules, skills and the memory", { timeout: 120_000 }, async () => {
    const { call, same, client } = await pairedBrowser();

    await call("skills.add", "fix-bug");
    expect((await same("skills.list")).skills).toMatchObject([{ name: "fix-bug", needs_approval: false }]);
    await same("skills.show", "fix-bug");

    await call("schedules.create", { title: "Weekly", cron: "0 9 * * 1", zone: "Europe/Berlin" });
    await call("schedules.run", "Weekly");
    await call("schedules.edit", "Weekly", { skill: "fix-bug" });
    await call("schedules.pause", "Weekly");
    await same("schedules.show", "Weekly");
    await call("schedules.resume", "Weekly");
    expect((await same("schedules.list")).schedules).toMatchObject([{ title: "Weekly", skill: "fix-bug" }]);
    await same("schedules.history", "Weekly");
    expect((await client.tasks.list()).tasks).toHaveLength(1);
    await call("schedules.delete", "Weekly");
    expect((await same("schedules.show", "Weekly")).error.code).toBe("NOT_FOUND");

    const { webhook } = await call("schedules.create", { title: "Alert", webhook: true });
    expect(webhook.url).toContain(relay.url);

    await call("skills.delete", "fix-bug");
    expect((await same("skills.list")).skills).toEqual([]);

    await client.memory.edit({ text: "Use tabs." });
    await call("memory.edit", { append: "Run the tests." });
    expect((await same("memory.show")).memory.text).toMatch(/Use tabs\.\s+Run the tests\./);
  });

  test("makes a schedule's task when it is due, with no computer on", async () => {
    const tab = await newTab({ relay: { url: relay.url, token: relay.token } });
    await tab.clock.setFixedTime(Date.now() - 150_000);
    await tab.evaluate(() => client.schedules.create({ title: "Often", cron: "* * * * *" }));
    const count = () => tab.evaluate(async () => (await client.tasks.list()).tasks.length);
    expect(await count()).toBe(0);
    await tab.clock.setFixedTime(Date.now());
    expect(await count()).toBe(1);
  });

  test("opening a client loads little", async () => {
    const files = [];
    await newTab({}, (request) => request.url().includes("/sdk/") && files.push(basename(request.url())));
    const sizes = files.map((file) => statSync(join(ROOT, "dist/browser", file)).size);
    expect(sizes.length).toBeGreaterThan(0);
    expect(sizes.reduce((sum, size) => sum + size)).toBeLessThan(320_000);
  });
});
