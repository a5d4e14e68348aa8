import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname, join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { launchChromium } from "../../../test/support/chromium.ts";
import { ROOT } from "../../../test/support/cli.ts";
import { controlsOf, person, share } from "../../web/test/support.ts";

export { audit, eventually, person, share } from "../../web/test/support.ts";

export const PHONE = { width: 375, height: 740 };
export const DESKTOP = { width: 1440, height: 900 };

const TYPES = {
  ".html": "text/html",
  ".js": "text/javascript",
  ".css": "text/css",
  ".svg": "image/svg+xml",
  ".png": "image/png",
  ".woff2": "font/woff2",
  ".json": "application/json",
};

let chromium: ReturnType<typeof launchChromium>;

/** A plain static host with the app under `path`, until the test ends. `log` has all that each request told it. */
export async function serveSite({ folder = join(ROOT, "dist", "app"), path = "/team/tasks/" } = {}) {
  const log = [];
  const server = createServer(async (request, response) => {
    log.push(`${request.method} ${request.url} ${request.rawHeaders.join(" ")}`);
    const { pathname } = new URL(request.url, "http://127.0.0.1");
    const name = pathname.slice(path.length) || "index.html";
    const body = pathname.startsWith(path) && (await readFile(join(site.folder, name)).catch(() => undefined));
    if (!body) return void response.writeHead(404).end();
    response.writeHead(200, { "Content-Type": TYPES[extname(name)] ?? "text/plain" }).end(body);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const stop = () => void server.close().closeAllConnections();
  onTestFinished(stop);
  const origin = `http://127.0.0.1:${server.address().port}`;
  const site = { origin, url: origin + path, folder, log, stop };
  return site;
}

/** The app on one origin, a relay on another, and a computer whose project is on that relay. Pass a `runnerComputer` for runs. */
export async function team(computer = undefined) {
  const owner = computer ?? (await person());
  const [site, relay] = await Promise.all([serveSite(), share(owner)]);
  await owner.client.projects.settings({ appUrl: site.url });
  return { owner, site, relay };
}

/**
 * A browser that has never seen the app, and a first tab. A script error, a broken policy or a request to anything but
 * the site and the relay fails the test.
 * @param options.browser - From `launchFirefox`. Chromium by default.
 */
export async function newBrowser({ site, relay }, { browser = undefined, viewport = PHONE, ...options } = {}) {
  if (!browser) chromium ??= launchChromium();
  const context = await (browser ?? (await chromium)).newContext({
    viewport,
    locale: "en-US",
    timezoneId: "UTC",
    ...options,
  });
  context.setDefaultTimeout(30_000);
  const faults = [];
  onTestFinished(async () => {
    await context.close();
    expect(faults).toEqual([]);
  });

  /** Another tab of the same device. `go("tasks")` opens a screen of the project `key`. */
  async function newTab(address = undefined) {
    const page = await context.newPage();
    page.on("pageerror", (error) => faults.push(error.stack));
    page.on("console", (message) => /Content.Security.Policy/.test(message.text()) && faults.push(message.text()));
    page.on("request", (request) => {
      const { origin, protocol } = new URL(request.url());
      if (protocol !== "data:" && ![site.origin, relay.url].includes(origin)) faults.push(request.url());
    });
    if (address) await page.goto(address);
    const go = (screen) => page.evaluate((hash) => location.assign(hash), screen ? `#/${device.key}/${screen}` : "#/");
    return { ...controlsOf(page), go };
  }
  const device = { context, newTab, key: "", ...(await newTab()) };
  return device;
}

/**
 * A browser that has come into the owner's project by a link, and shows the home screen.
 * @param options.pair - As the owner's own device, Phone. Otherwise it is another member, Bob.
 */
export async function openApp(world, { role = "member", pair = false, ...options } = {}) {
  const { owner } = world;
  const { devices, projects } = owner.client;
  const app = await newBrowser(world, options);
  const { link, invite_id } = await (pair ? devices.pair() : projects.invite({ role }));
  await app.page.goto(link);
  await app.page.getByRole("textbox").fill(pair ? "Phone" : "Bob");
  await app.click(pair ? "Pair" : "Join");
  await app.page.getByRole("heading", { name: "Waiting to be let in" }).waitFor();
  await projects.admit(invite_id);
  await app.page.locator(".workspace").waitFor();
  await app.go("");
  app.key = (await owner.client.projects.list()).projects.find(({ current }) => current).project_id.slice(0, 10);
  return app;
}
