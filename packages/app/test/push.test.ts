import { describe, expect, onTestFinished, test } from "vitest";
import { lacksChromium } from "../../../test/support/chromium.ts";
import { filesUnder, placesHolding, recordTraffic } from "../../../test/support/leaks.ts";
import { runnerComputer } from "../../../test/support/runner.ts";
import { scratchFolder } from "../../../test/support/scratch.ts";
import { ENDPOINT, pushService } from "../../../test/support/web-push.ts";
import { startRelay } from "../../relay/src/server.ts";
import { audit, eventually, openApp, serveSite } from "./support.ts";

const [TITLE, QUESTION, CONTENT_KEY] = ["Zebracrossing repairs", "Which quokkapaint?", "p256dh-and-auth-marker"];

/** A real `subscribe` would call Google. This one keeps what it was given, and has keys that must go nowhere. */
function scriptPushManager([endpoint, secret]) {
  const subscription = () =>
    localStorage.vapid && {
      endpoint,
      options: { applicationServerKey: new Uint8Array(JSON.parse(localStorage.vapid)).buffer },
      getKey: () => new TextEncoder().encode(secret).buffer,
      toJSON: () => ({ endpoint, keys: { p256dh: secret, auth: secret } }),
      async unsubscribe() {
        globalThis.unsubscribed = true;
        localStorage.removeItem("vapid");
      },
    };
  if (!globalThis.PushManager) return;
  PushManager.prototype.getSubscription = async () => subscription() || null;
  PushManager.prototype.subscribe = async ({ applicationServerKey }) => {
    localStorage.vapid = JSON.stringify([...applicationServerKey]);
    return subscription();
  };
}

/** A paired browser, a computer whose agent always asks, and a relay whose pushes go to a stand-in. */
async function pairedPhone() {
  const [service, folder] = [pushService(), scratchFolder()];
  const options = { database: `${folder}/relay.db`, signupToken: "t".repeat(32) };
  const running = await startRelay({ ...options, webPush: { send: service.send, gapMs: 0 } });
  onTestFinished(() => running.close());
  const [relay, owner, site] = [await recordTraffic(running.url), await runnerComputer(), await serveSite()];
  const { tasks } = owner.client;
  await tasks.create({ title: TITLE });
  await owner.client.relay.use(relay.url, { token: options.signupToken });
  await owner.client.projects.settings({ appUrl: site.url });
  await owner.client.agents.configure("command", { command: ["printf", `BLOCKED: ${QUESTION}`] });
  const app = await openApp({ owner, site, relay }, { pair: true });
  await app.context.addInitScript(scriptPushManager, [`${ENDPOINT}phone`, CONTENT_KEY]);
  await app.page.waitForFunction(() => navigator.serviceWorker.controller?.state === "activated");
  return { ...app, service, folder, running, relay, site, tasks };
}

describe.skipIf(lacksChromium())("push", () => {
  test("an agent's question wakes its user's closed app with an empty request, and is told once", async () => {
    const { page, context, click, sees, newTab, service, folder, running, relay, site, tasks } = await pairedPhone();
    await context.grantPermissions([]);
    await page.reload();
    await click("Notifications");
    await sees(/Notifications are blocked/);
    await context.grantPermissions(["notifications"]);
    await page.reload();
    await click("Notifications");
    await click("Turn on");
    await sees("Wakes you");
    await audit({ page }, "push");
    const vapid = Buffer.from(await page.evaluate(() => JSON.parse(localStorage.vapid))).toString("base64url");

    // This page of the app's origin runs none of the app, so only the service worker can sync.
    await page.goto(`${site.url}icon-192.png`);
    const cdp = await context.newCDPSession(page);
    const registered = new Promise((resolve) =>
      cdp.on("ServiceWorker.workerRegistrationUpdated", ({ registrations: [first] }) => first && resolve(first)),
    );
    await cdp.send("ServiceWorker.enable");
    const { registrationId } = await registered;
    const deliver = (data = "") =>
      cdp.send("ServiceWorker.deliverPushMessage", { origin: site.origin, registrationId, data });
    const [worker] = context.serviceWorkers();
    // The browser's own list would hide a repeat, which replaces the notification with its tag.
    await worker.evaluate(() => {
      const show = registration.showNotification.bind(registration);
      globalThis.shown = [];
      registration.showNotification = (title, options) =>
        show(title, options).then(() => shown.push(`${title}: ${options.body}`));
    });
    async function told(data = "") {
      await deliver(data);
      await eventually(() => worker.evaluate(() => shown.length)).toBeGreaterThan(0);
      return worker.evaluate(() => shown.splice(0));
    }

    await tasks.run("1", { agent: "command" });
    await eventually(service.woken).toEqual(["phone"]);
    expect(await told()).toEqual([`${TITLE}: Question · ${QUESTION}`]);
    expect(await told("Text from the relay")).toEqual(["OpenMates: Nothing new waits for you."]);

    await worker.evaluate(async (title) => {
      const notification = (await registration.getNotifications()).find((one) => one.title === title);
      // Only a real tap may focus a window, or keep the worker waiting.
      const waitUntil = (work) => work.catch(() => {});
      dispatchEvent(Object.assign(new NotificationEvent("notificationclick", { notification }), { waitUntil }));
    }, TITLE);
    await page.waitForURL(/\/task\/TASK-1$/);
    await page.getByText(QUESTION).first().waitFor();

    const [[, headers, ...body]] = service.requests;
    expect([Object.keys(headers).sort(), body]).toEqual([["authorization", "topic", "ttl", "urgency"], []]);
    expect(headers.authorization.endsWith(`k=${vapid}`)).toBe(true);
    const places = { pushes: JSON.stringify(service.requests), traffic: relay.captured(), ...filesUnder(folder) };
    for (const secret of [TITLE, QUESTION, CONTENT_KEY]) expect(placesHolding(secret, places)).toEqual([]);
    expect(placesHolding(`${ENDPOINT}phone`, places)).toEqual(expect.arrayContaining(["pushes", "traffic"]));

    const home = await newTab(site.url);
    await home.click("Notifications");
    await home.sees("Wakes you");
    await home.page.getByRole("checkbox", { name: /default/ }).click();
    await home.sees("Does not wake you");
    await tasks.create({ title: "Not for the phone" });
    expect((await tasks.run("2", { agent: "command" })).run.state).toBe("waiting");
    await home.page.getByRole("checkbox", { name: /default/ }).click();
    await home.sees("Wakes you");
    await Promise.all([home.page.close(), page.goto(`${site.url}icon-192.png`)]);

    await running.close();
    expect(service.woken()).toEqual(["phone"]);
    expect(await told()).toEqual(["OpenMates: Something may wait for you. Open the app to see."]);
  });

  test("signing out ends the subscription, and the relay wakes the browser no more", async () => {
    const { page, context, click, sees, go, service, running, tasks } = await pairedPhone();
    await context.grantPermissions(["notifications"]);
    await page.reload();
    await click("Notifications");
    await click("Turn on");
    await sees("Wakes you");
    await tasks.run("1", { agent: "command" });
    await eventually(service.woken).toEqual(["phone"]);

    await go("project/devices");
    await click("Sign out");
    await page.getByRole("dialog").getByRole("button", { name: "Sign out" }).click();
    await sees("You are signed out");
    expect(await page.evaluate(() => globalThis.unsubscribed)).toBe(true);
    await tasks.create({ title: "Not for the phone" });
    expect((await tasks.run("2", { agent: "command" })).run.state).toBe("waiting");
    await running.close();
    expect(service.woken()).toEqual(["phone"]);
  });
});
