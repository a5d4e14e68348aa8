import { expect } from "vitest";
import { launchChromium } from "../../../test/support/chromium.ts";
import { audit, eventually, openBoard } from "./support.ts";

const PHONE = { width: 375, height: 667 };
const KEYBOARD_HEIGHT = 290;

let chromium: ReturnType<typeof launchChromium>;

/** What a thumb would miss, or iOS zoom into. Links in a sentence and lines of code are as tall as their text. */
function awkwardControls() {
  const top = [...document.querySelectorAll("dialog[open]")].at(-1) ?? document;
  const all = [...top.querySelectorAll("a, button, summary, input, select, textarea")];
  return all.flatMap((control) => {
    if (!control.checkVisibility({ visibilityProperty: true }) || control.matches(".add-comment")) return [];
    const style = getComputedStyle(control);
    if (control.matches("a") && style.display === "inline") return [];
    const { width, height } = (control.closest("label") ?? control).getBoundingClientRect();
    const faults = [
      Math.min(width, height) < 43.5 && `${Math.round(width)}×${Math.round(height)}`,
      control.matches("input:not([type=checkbox]), select, textarea") && parseFloat(style.fontSize) < 16 && "zooms",
      style.opacity === "0" && "needs hover",
    ];
    return faults.filter(Boolean).map((fault) => `${fault}: ${control.outerHTML.slice(0, 110)}`);
  });
}

/** The page and what fills it. The rows of columns, filters and waves are meant to be swiped. */
const scrollingSideways = () =>
  [...document.querySelectorAll("html, main, .page-head, dialog, .dock, .sidebar, .review, .scroller:not(.waves-page)")]
    .filter((element) => element.scrollWidth > element.clientWidth + 1)
    .map((element) => `${element.localName}.${element.className}`);

/** Someone's board on a phone, which is used by tapping. */
export async function openPhone(user, path?: string) {
  chromium ??= launchChromium();
  const real = await chromium;
  const browser = { newContext: (options) => real.newContext({ ...options, hasTouch: true, isMobile: true }) };
  return byThumb(await openBoard(user, path, { browser, viewport: PHONE }));
}

/** Adds ways to work a page of the board or the app by touch. */
export function byThumb(board) {
  const { page } = board;
  const setKeyboard = (height) =>
    page.evaluate((covered) => {
      Object.defineProperty(visualViewport, "height", { value: innerHeight - covered, configurable: true });
      visualViewport.dispatchEvent(new Event("resize"));
    }, height);
  return {
    ...board,
    tap: (name) => board.button(name).tap(),
    open: (name) => page.getByRole("link", { name }).last().tap(),
    option: (name) => page.getByRole("option", { name }).first().tap(),
    back: () => page.evaluate(() => history.back()),
    /** Types with a keyboard up, which covers the page without resizing it, and taps a button that must be above it. */
    async send(label, text, name) {
      await page.getByRole("textbox", { name: label }).tap();
      await setKeyboard(KEYBOARD_HEIGHT);
      await page.keyboard.insertText(text);
      const bottom = () => board.button(name).evaluate((button) => button.getBoundingClientRect().bottom);
      await eventually(bottom).toBeLessThanOrEqual(page.viewportSize().height - KEYBOARD_HEIGHT + 1);
      await board.button(name).tap();
      await setKeyboard(0);
    },
    /** Allows no fault from axe in either theme, no awkward control, and no sideways scroll. */
    async check(name: string) {
      const faults = [...(await page.evaluate(awkwardControls)), ...(await page.evaluate(scrollingSideways))];
      expect.soft(faults, name).toEqual([]);
      await audit(board, `touch-${name}`);
    },
  };
}
