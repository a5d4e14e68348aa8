import type { Locator, Page } from "playwright-core";
import type { EXPOSED } from "../../../packages/web/src/shared/exposed.ts";
import type { Case } from "../case.ts";

export type Step = (page: Page) => Promise<unknown>;
type Prepared = Record<string, string>;

export interface Action extends Partial<Case<object>> {
  /** The operation that the action must come to call. Its case prepares the turn, as far as nothing here overrides it. */
  calls?: (typeof EXPOSED)[number];
  /** The screen on which it begins, after the project's part of the address. */
  at: string | ((input: Prepared) => string);
  /** Only the last is timed. */
  steps: Step[] | ((input: Prepared) => Step[]);
}

export type Actions = Record<string, Action>;

export const on =
  (find: (page: Page) => Locator, act: (found: Locator) => Promise<unknown> = (found) => found.click()): Step =>
  (page) =>
    act(find(page));

export const click = (name: string | RegExp): Step =>
  on((page) => page.getByRole("button", { name, exact: true }).last());

export const tick = (label: string): Step => on((page) => page.getByLabel(label));

export const fill = (label: string, text: string): Step =>
  on(
    (page) => page.getByRole("textbox", { name: label }).last(),
    (field) => field.fill(text),
  );

export const press =
  (key: string): Step =>
  (page) =>
    page.keyboard.press(key);

export const write =
  (text: string): Step =>
  (page) =>
    page.keyboard.insertText(text);

/** Types into the open menu, and takes the option once it is the active one. */
export function choose(typed: string, option: string | RegExp = typed): Step[] {
  async function find(page: Page): Promise<void> {
    await page.getByRole("combobox").fill(typed);
    await page.getByRole("option", { name: option, selected: true }).waitFor();
  }
  return [find, press("Enter")];
}

/** Goes to a screen of the project as a link would, with no new load of the page. `/` is Home. */
export const visit =
  (path: string): Step =>
  (page) =>
    page.evaluate((to) => {
      sessionStorage.project ??= location.pathname.split("/")[1];
      history.pushState({ inApp: true }, "", to === "/" ? to : `/${sessionStorage.project}/${to}`);
      dispatchEvent(new PopStateEvent("popstate"));
    }, path);
