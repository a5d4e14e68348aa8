import { gzipSync } from "node:zlib";
import type { Browser, Page } from "playwright-core";
import { CHROMIUM } from "./chromium.ts";
import { serveBoard, VIEWPORT } from "./every/board/rows.ts";
import { Scene } from "./every/scene.ts";
import { against, type BenchOptions, median, milliseconds, percentile, printTable } from "./harness.ts";

const TARGETS = { open: 1000, response: 50, scriptKilobytes: 150 };
/** What is typed already, and a key that changes what matches, from most tasks down to a few. */
const KEYSTROKES = [
  ["", "q"],
  ["qu", "a"],
  ["ch", "e"],
  ["re", "t"],
  ["retry ", "w"],
];
const SCROLLED_FRAMES = 120;
/** Lets counts and summaries catch up, as they do between a person's actions. */
export const SETTLE_MS = 600;

interface Timing {
  ms: number;
  /** What the page's own thread spent, which other work on the machine does not inflate. */
  cpu: number;
}

async function cpuClock(page: Page): Promise<() => Promise<number>> {
  const session = await page.context().newCDPSession(page);
  await session.send("Performance.enable", { timeDomain: "threadTicks" });
  return async () => {
    const { metrics } = await session.send("Performance.getMetrics");
    return 1000 * (metrics.find(({ name }) => name === "TaskDuration")?.value ?? 0);
  };
}

/** From a key going down to the frame after the text of `selector` has changed, by the page's own clock. */
export async function timeKey(page: Page, key: string, selector: string): Promise<Timing> {
  const watching = await page.evaluateHandle((watched) => {
    const read = (): string => [...document.querySelectorAll(watched)].map((element) => element.textContent).join();
    const before = read();
    let pressed = 0;
    addEventListener("keydown", (event) => (pressed = event.timeStamp), { capture: true });
    const shown = new Promise<number>((resolve) => {
      const observer = new MutationObserver(() => {
        if (read() === before) return;
        observer.disconnect();
        requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - pressed)));
      });
      observer.observe(document.body, { subtree: true, childList: true, characterData: true });
    });
    return { shown };
  }, selector);
  const clock = await cpuClock(page);
  const before = await clock();
  await page.keyboard.press(key);
  const time = { ms: await watching.evaluate(({ shown }) => shown), cpu: (await clock()) - before };
  await page.waitForTimeout(SETTLE_MS);
  return time;
}

/** With an empty cache: the time until the first card is drawn, and the gzipped script that it took. */
async function open(browser: Browser, url: string): Promise<{ page: Page; ms: number; kilobytes: number }> {
  const page = await browser.newPage({ viewport: VIEWPORT });
  const scripts: Promise<Buffer>[] = [];
  page.on("response", (response) => response.url().endsWith(".js") && scripts.push(response.body()));
  await page.goto(url, { waitUntil: "commit" });
  const drawn = await page.waitForFunction(() => document.querySelector("[data-task]") && performance.now());
  const bytes = (await Promise.all(scripts)).reduce((sum, script) => sum + gzipSync(script).length, 0);
  return { page, ms: (await drawn.jsonValue()) as number, kilobytes: bytes / 1000 };
}

function frameTimes(page: Page): Promise<number[]> {
  return page.evaluate(async (frames) => {
    const lane = document.querySelector('[data-lane="todo"] .lane-body') as Element;
    const times: number[] = [];
    for (let last = await new Promise(requestAnimationFrame); times.length < frames; ) {
      lane.scrollBy(0, 60);
      const now = await new Promise(requestAnimationFrame);
      times.push(now - last);
      last = now;
    }
    lane.scrollTo(0, 0);
    return times;
  }, SCROLLED_FRAMES);
}

async function interact(page: Page, runs: number): Promise<Record<string, Timing[]>> {
  const counts = ".lane > header";
  const [moves, filters, keystrokes]: [Timing[], Timing[], Timing[]] = [[], [], []];
  for (let turn = 0; turn < runs; turn++) {
    await page.locator('[data-lane="todo"] [data-task]').first().focus();
    moves.push(await timeKey(page, "Shift+ArrowRight", '[data-lane="in_progress"] .task-id'));
    await page.getByRole("button", { name: /^Label/ }).click();
    await page.getByRole("combobox").fill("bug");
    await page.getByRole("option", { name: /^bug/ }).waitFor();
    filters.push(await timeKey(page, "Enter", counts));
  }
  if (runs % 2) await page.getByRole("button", { name: "Clear" }).click();
  for (let turn = 0; turn < runs; turn++) {
    const [typed, key] = KEYSTROKES[turn % KEYSTROKES.length] as [string, string];
    await page.getByRole("searchbox").fill(typed);
    await page.waitForTimeout(SETTLE_MS);
    keystrokes.push(await timeKey(page, key, counts));
  }
  return { "move a card": moves, "filter by label": filters, "search keystroke": keystrokes };
}

export async function benchBoard({ sizes, runs }: BenchOptions): Promise<void> {
  if (!CHROMIUM.executablePath) return console.log("\nThe board's benchmark needs Chromium on PATH.");
  const browser = await (await import("playwright-core")).chromium.launch(CHROMIUM);
  // In a small project, a keystroke may change nothing on the screen, which would be waited for in vain.
  for (const size of sizes.filter((tasks) => tasks >= 10_000)) {
    const scene = await Scene.open("embedded", size);
    const url = await serveBoard(scene);

    const opens: number[] = [];
    for (let turn = 1; turn < runs; turn++) {
      const { page, ms } = await open(browser, url);
      opens.push(ms);
      await page.close();
    }
    const { page, ms, kilobytes } = await open(browser, url);
    await page.waitForTimeout(SETTLE_MS);
    const frames = await frameTimes(page);
    const row = (name: string, times: number[], most?: number): string[] => [
      name,
      against(median(times), size <= 10_000 ? most : undefined, " ms", 0),
      milliseconds(percentile(times, 0.95)),
    ];
    const responses = Object.entries(await interact(page, runs));
    printTable(
      `The board in Chromium, ${size.toLocaleString("en")} tasks`,
      ["action", "median", "p95 (ms)", "page's CPU (ms)"],
      [
        row("open, with an empty cache", [ms, ...opens], TARGETS.open),
        ...responses.map(([name, times]) => [
          ...row(
            name,
            times.map(({ ms }) => ms),
            TARGETS.response,
          ),
          milliseconds(median(times.map(({ cpu }) => cpu))),
        ]),
        row("a frame while scrolling", frames),
        ["gzipped script for the first screen", against(kilobytes, TARGETS.scriptKilobytes, " KB", 0), ""],
      ],
    );
    await page.close();
    await scene.close();
  }
  await browser.close();
}
