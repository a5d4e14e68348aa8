import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import type { Page } from "playwright-core";
import { SETTLE_MS, timeKey } from "../board.ts";
import { CHROMIUM } from "../chromium.ts";
import { Scene } from "../every/scene.ts";
import { against, type BenchOptions, median, openmates, printTable, scratchFolder, start } from "../harness.ts";
import { newRemote, SYSTEM_PATH, scriptedRunner } from "../scripted-runner.ts";
import { joinedPhone, type Phone } from "./phone.ts";
import { slowBrowser } from "./slow-browser.ts";

const OPEN_TASKS = 2000;
const TARGETS = { reopen: 1000, reopenAtFullSpeed: 300, action: 100, question: 500, scriptKilobytes: 250 };
const SPEEDS = ["full speed", "page throttled 4×", "all of Chromium slowed 4×"] as const;

type Speed = (typeof SPEEDS)[number];
type Times = Record<string, number[]>;

async function newTab({ context }: Phone, speed: Speed): Promise<Page> {
  const page = await context.newPage();
  if (speed === "page throttled 4×")
    await (await context.newCDPSession(page)).send("Emulation.setCPUThrottlingRate", { rate: 4 });
  return page;
}

/** In a new tab with no other open, until the frame after the first card. */
async function reopen(page: Page, address: string): Promise<number> {
  await page.addInitScript(() => {
    const drawn = new Promise((resolve) => {
      const observer = new MutationObserver(() => {
        if (!document.querySelector("[data-task]")) return;
        observer.disconnect();
        requestAnimationFrame(() => setTimeout(() => resolve(performance.now())));
      });
      observer.observe(document, { subtree: true, childList: true });
    });
    Object.assign(window, { drawn });
  });
  await page.goto(address);
  return page.evaluate<number>("drawn");
}

/** All script that the page and its worker have loaded once the board has settled. */
async function scriptKilobytes(page: Page): Promise<number> {
  const loaded = (): string[] => performance.getEntriesByType("resource").map(({ name }) => name);
  const names = [await page.evaluate(loaded)];
  for (const worker of page.workers()) names.push([worker.url(), ...(await worker.evaluate(loaded))]);
  const scripts = [...new Set(names.flat())].filter((url) => url.endsWith(".js"));
  const sizes = scripts.map((url) => gzipSync(readFileSync(join("dist/app", new URL(url).pathname))).length);
  return sizes.reduce((sum, size) => sum + size, 0) / 1000;
}

/** Shows what each way of throttling really slows. */
function fixedLoop(): number {
  const began = performance.now();
  let hash = 0;
  for (let step = 0; step < 50_000_000; step++) hash = (Math.imul(hash, 31) + step) | 0;
  return performance.now() - began + hash * 0;
}

async function act(page: Page, board: string, note: (row: string, ms: number) => void): Promise<void> {
  const cards = page.locator('[data-lane="todo"] [data-task]');
  await cards.first().focus();
  note("move a card", (await timeKey(page, "Shift+ArrowRight", '[data-lane="todo"] .task-id')).ms);
  await cards.first().focus();
  note("open a task", (await timeKey(page, "Enter", ".properties")).ms);
  await page.keyboard.press("p");
  await page.getByRole("combobox").fill("Urgent");
  await page.getByRole("option", { name: "Urgent", selected: true }).waitFor();
  note("set a priority", (await timeKey(page, "Enter", ".properties")).ms);
  await page.getByRole("textbox", { name: "Comment" }).fill("Seen on the train.");
  await sleep(SETTLE_MS);
  note("comment", (await timeKey(page, "Control+Enter", ".timeline")).ms);
  await page.goto(board);
  await cards.first().waitFor();
  await sleep(SETTLE_MS);
}

/** Starts a runner on the owner's computer, and gives the folder of its agent's scripts. */
async function startRunner(scene: Scene): Promise<string> {
  const [remote, scripts] = [newRemote({ "README.md": "Hello\n" }), scratchFolder()];
  const { env, folder, client } = await scriptedRunner(scene.owner.env, {
    remote,
    scripts,
    check: `${SYSTEM_PATH} true`,
  });
  await client.close();
  scene.atEnd(start({ ...openmates(env, "runner", "start"), cwd: folder }).stop);
  return scripts;
}

/** The agent puts the time in its question, so this also counts the runner's work before the commit. */
async function question(page: Page, scene: Scene): Promise<number> {
  const client = await scene.owner.client();
  const [title, scripts] = [scene.name("Ask"), await scene.once("runner", () => startRunner(scene))];
  const watching = await page.evaluateHandle((wanted) => {
    const shown = new Promise<number>((resolve) => {
      const observer = new MutationObserver(() => {
        const item = [...document.querySelectorAll(".inbox-item")].find((one) => one.textContent?.includes(wanted));
        const asked = /asked at (\d+)/.exec(item?.textContent ?? "")?.[1];
        if (!asked) return;
        observer.disconnect();
        requestAnimationFrame(() => setTimeout(() => resolve(Date.now() - Number(asked))));
      });
      observer.observe(document.body, { subtree: true, childList: true, characterData: true });
    });
    return { shown };
  }, title);
  const id = (await client.tasks.create({ title })).short_id as string;
  // It thinks first, so that the run's start is not part of the figure.
  writeFileSync(join(scripts, id), 'sleep 2; echo "BLOCKED: asked at $(date +%s%3N)"; exit');
  await client.tasks.run(id, { detach: true });
  const ms = await watching.evaluate(({ shown }) => shown);
  await client.runs.stop(id);
  await client.tasks.cancel(id);
  await sleep(SETTLE_MS);
  return ms;
}

async function measure(phone: Phone, scene: Scene, speed: Speed, runs: number): Promise<Times> {
  const times: Times = {};
  const note = (row: string, value: number): void => {
    times[row] = [...(times[row] ?? []), value];
  };
  const board = phone.addressOf("tasks");
  const restore = speed === "all of Chromium slowed 4×" ? await slowBrowser(phone.context) : undefined;
  try {
    let page: Page | undefined;
    for (let turn = 0; turn < runs || !page; turn++) {
      await page?.close();
      page = await newTab(phone, speed);
      await sleep(SETTLE_MS);
      note("reopen to the board", await reopen(page, board));
      await sleep(SETTLE_MS);
    }
    note("script", await scriptKilobytes(page));
    for (let turn = 0; turn < runs; turn++) await act(page, board, note);
    await page.goto(phone.addressOf());
    await page.getByRole("heading", { name: "Waiting for you" }).waitFor();
    for (let turn = 0; turn < runs; turn++) note("an agent's question", await question(page, scene));
    note("a fixed loop, in the page", await page.evaluate(fixedLoop));
    for (const worker of page.workers()) note("a fixed loop, in the worker", await worker.evaluate(fixedLoop));
    await page.close();
  } finally {
    await restore?.();
  }
  return times;
}

function targetOf(row: string, speed: Speed): number | undefined {
  if (row === "reopen to the board") return speed === "full speed" ? TARGETS.reopenAtFullSpeed : TARGETS.reopen;
  if (row === "an agent's question") return TARGETS.question;
  return row.startsWith("a fixed loop") ? undefined : TARGETS.action;
}

export async function benchApp({ sizes, runs }: BenchOptions): Promise<void> {
  if (!CHROMIUM.executablePath) return console.log("\nThe app's benchmark needs Chromium on PATH.");
  // The targets are for one size. Asking only for smaller ones gives a quick look.
  const size = Math.min(OPEN_TASKS, Math.max(...sizes));
  const scene = await Scene.open("HTTP", size);
  const phone = await joinedPhone(scene);
  const columns: Times[] = [];
  for (const speed of SPEEDS) columns.push(await measure(phone, scene, speed, runs));
  const { script = [], ...rows } = columns[0] ?? {};
  printTable(
    `The app in Chromium at 375 px, ${size.toLocaleString("en")} open tasks`,
    ["median", ...SPEEDS],
    [
      ...Object.keys(rows).map((row) => [
        row,
        ...SPEEDS.map((speed, column) => against(median(columns[column]?.[row] ?? []), targetOf(row, speed), " ms", 0)),
      ]),
      ["gzipped script for the first screen", against(median(script), TARGETS.scriptKilobytes, " KB", 0), "", ""],
    ],
  );
  await scene.close();
}
