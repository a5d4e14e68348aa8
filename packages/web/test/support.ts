import { join } from "node:path";
import axe from "axe-core";
import { expect, onTestFinished } from "vitest";
import { launchChromium } from "../../../test/support/chromium.ts";
import { newUser, PROGRAM, serveRelay, start } from "../../../test/support/cli.ts";
import { openClient } from "../../host/src/index.ts";

const MOST_TABS = 80;
const DESKTOP = { width: 1440, height: 900 };

let chromium: ReturnType<typeof launchChromium>;

/** Someone with a state folder and a client. No agent is on their PATH. */
export async function person(name = "Alice", options = {}) {
  const user = newUser({ USER: name, PATH: "" });
  const client = await openClient({ env: user.env, cwd: user.cwd, ...options });
  onTestFinished(() => client.close());
  return { ...user, client };
}

export async function share(owner) {
  const relay = await serveRelay();
  onTestFinished(() => void relay.child.kill("SIGKILL"));
  await owner.client.projects.list();
  await owner.client.relay.use(relay.url, { token: relay.token });
  return relay;
}

/** A newcomer whose default project is the owner's. */
export async function invite(owner, name, role = "member") {
  const newcomer = await person(name);
  const { code } = await owner.client.projects.invite({ role });
  await newcomer.client.projects.join(code);
  await owner.client.projects.members();
  const { project } = await newcomer.client.projects.join(code);
  await newcomer.client.projects.link(project.project_id, { default: true });
  return newcomer;
}

/** The built `openmates ui`, until the running test ends. */
export async function serveBoard({ env, cwd }, port = "0") {
  const server = start(process.execPath, [PROGRAM, "ui", "--port", port, "--no-open"], { env, cwd });
  onTestFinished(async () => void (await server.stop()));
  const [url, origin, secret] = await server.printed(/(http:\/\/127\.0\.0\.1:\d+)\/#key=(\S+)\n/);
  return { server, url: url.trim(), origin, secret };
}

/** A page on someone's board. A script error, a broken policy or a request to another origin fails the test. */
export async function openBoard(user, path?: string, { browser = undefined, viewport = DESKTOP } = {}) {
  if (!browser) chromium ??= launchChromium();
  const [served, { projects }] = await Promise.all([serveBoard(user), user.client.projects.list()]);
  const context = await (browser ?? (await chromium)).newContext({
    viewport,
    locale: "en-US",
    timezoneId: "UTC",
    // Firefox does not know these.
    permissions: browser ? [] : ["clipboard-read", "clipboard-write"],
  });
  context.setDefaultTimeout(20_000);
  const page = await context.newPage();
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("console", (message) => /Content Security Policy/.test(message.text()) && faults.push(message.text()));
  page.on("request", (request) => new URL(request.url()).origin === served.origin || faults.push(request.url()));
  onTestFinished(async () => {
    await context.close();
    expect(faults).toEqual([]);
  });

  const home = `${served.origin}/${projects.find(({ current }) => current).project_id.slice(0, 10)}`;
  await page.goto(path ? `${home}/${path}#key=${served.secret}` : served.url);
  await page.getByRole("heading", { level: 1 }).waitFor();
  return { ...served, ...controlsOf(page), go: (screen) => page.goto(screen ? `${home}/${screen}` : served.origin) };
}

/** Short ways to work a page of the board or the app. */
export function controlsOf(page) {
  const button = (name) => page.getByRole("button", { name, exact: typeof name === "string" }).last();
  const lane = (status) => page.locator(`[data-lane="${status}"]`);
  /** Tabs to a control, as someone with no mouse would, and presses a key on it. */
  async function reach(control, key = "Enter") {
    await control.waitFor();
    for (let tabs = 0; !(await control.evaluate((element) => element === document.activeElement)); tabs++) {
      if (tabs === MOST_TABS) throw new Error(`The Tab key does not reach ${control}`);
      await page.keyboard.press("Tab");
    }
    if (key) await page.keyboard.press(key);
  }
  return {
    reach,
    press: (name) => reach(button(name)),
    follow: (name) => reach(page.getByRole("link", { name }).last()),
    async type(label, text) {
      await reach(page.getByLabel(label), "Control+a");
      await page.keyboard.type(text);
    },
    page,
    button,
    lane,
    click: (name) => button(name).click(),
    sees: (text, within = page) => within.getByText(text).first().waitFor(),
    card: (title) => page.locator("[data-task]", { hasText: title }),
    titles: () => page.locator(".card-title, .list-title").allTextContents(),
    /** Types into the open menu, and takes the option once it is the active one. */
    async choose(typed, option = typed) {
      await page.getByRole("combobox").fill(typed);
      await page.getByRole("option", { name: option, selected: true }).waitFor();
      await page.keyboard.press("Enter");
    },
  };
}

export const eventually = (look) => expect.poll(look, { timeout: 15_000 });

/**
 * Checks the page in both themes. At a phone's width it allows no fault, and on a wide screen no serious one.
 * With BOARD_SCREENSHOTS set to a folder, it also leaves pictures there.
 */
export async function audit({ page }, name: string) {
  const allowed = page.viewportSize().width < 800 ? [] : ["minor", "moderate"];
  if (!(await page.evaluate(() => "axe" in window))) await page.evaluate(axe.source);
  for (const colorScheme of ["dark", "light"]) {
    await page.emulateMedia({ colorScheme, reducedMotion: "reduce" });
    const folder = process.env.BOARD_SCREENSHOTS;
    if (folder) await page.screenshot({ path: join(folder, `${name}-${colorScheme}.png`) });
    // Only colours differ between the themes.
    const options = { resultTypes: ["violations"], ...(colorScheme === "dark" && { runOnly: ["color-contrast"] }) };
    const { violations } = await page.evaluate((given) => window.axe.run(given), options);
    const faults = violations
      .filter(({ impact }) => !allowed.includes(impact))
      .map(({ id, nodes }) => `${id}: ${nodes[0].html.slice(0, 200)} ${nodes[0].failureSummary}`);
    expect.soft(faults, `${name}, ${colorScheme}`).toEqual([]);
  }
}
