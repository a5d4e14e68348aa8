import type { Browser, Page } from "playwright-core";
import { start } from "../../harness.ts";
import type { Case } from "../case.ts";
import { CASES } from "../cases/all.ts";
import { type Row, rowOf, type Timer } from "../row.ts";
import type { Scene } from "../scene.ts";
import { type Action, click, visit } from "./action.ts";
import { planningActions } from "./planning-actions.ts";
import { projectActions, runActions } from "./project-actions.ts";
import { installStopwatch } from "./stopwatch.ts";
import { screenActions, taskActions } from "./task-actions.ts";

export const ACTIONS = { ...screenActions, ...taskActions, ...runActions, ...planningActions, ...projectActions };
export const VIEWPORT = { width: 1440, height: 900 };

/** Starts the built `openmates ui`, and gives the address of the project's tasks. */
export async function serveBoard(scene: Scene): Promise<string> {
  const { project } = await (await scene.owner.client()).whoami();
  const { prints, stop } = start(scene.owner.command("ui", "--port", "0", "--no-open"));
  scene.atEnd(stop);
  const [url] = await prints(/http:\S+(?=\n)/);
  return url.replace("/#", `/${project.project_id}/tasks#`);
}

function pageOf(scene: Scene, browser: Browser): Promise<Page> {
  return scene.once("page", async () => {
    const url = await serveBoard(scene);
    const page = await browser.newPage({ viewport: VIEWPORT, permissions: ["clipboard-write"] });
    scene.atEnd(() => page.close());
    await page.addInitScript(installStopwatch);
    await page.goto(url);
    await page.locator("[data-task]").first().waitFor();
    return page;
  });
}

const settle = (page: Page): Promise<unknown> => page.evaluate(() => stopwatch.settle());

/** Closes whatever an action left open, and leaves a screen that costs nothing to keep up to date. */
async function leave(page: Page): Promise<void> {
  while ((await page.locator("dialog").count()) > 0) await page.keyboard.press("Escape");
  if ((await page.locator('[aria-label="Close the run"]').count()) > 0) await click("Close the run")(page);
  if (page.viewportSize()?.width !== VIEWPORT.width) await page.setViewportSize(VIEWPORT);
  await visit("project/bridges")(page);
}

function perform({ calls, at, steps }: Action, browser: Browser): Timer {
  return async ({ scene, input: values }) => {
    const [page, input] = [await pageOf(scene, browser), values as Record<string, string>];
    const all = typeof steps === "function" ? steps(input) : steps;
    try {
      await visit(typeof at === "function" ? at(input) : at)(page);
      await settle(page);
      for (const step of all.slice(0, -1)) await step(page);
      if (all.length > 1) await page.evaluate(() => stopwatch.rest());
      await page.evaluate((operation) => stopwatch.arm(operation), calls);
      await all.at(-1)?.(page);
      const { ms, errors } = await page.evaluate(() => stopwatch.lap());
      if (errors.length > 0) throw new Error(errors.join("\n"));
      return ms;
    } finally {
      await leave(page);
    }
  };
}

/** What a person does on the board, from their last key or click until the page has drawn every answer. */
export function boardRows(browser: Browser): Row[] {
  return Object.entries(ACTIONS).map(([name, action]) => {
    const own = { ...CASES[action.calls ?? ""], ...action } as Case;
    return rowOf(name, action.calls ?? name, own, perform(action, browser));
  });
}
