import { describe, expect, onTestFinished, test } from "vitest";
import { describeAgent, heldReply } from "../../../test/support/agents/index.ts";
import { lacksChromium } from "../../../test/support/chromium.ts";
import { serveRelay } from "../../../test/support/cli.ts";
import { lacksFirefox, launchFirefox } from "../../../test/support/firefox.ts";
import { placesHolding, recordTraffic } from "../../../test/support/leaks.ts";
import { COMPLETE, runnerComputer } from "../../../test/support/runner.ts";
import { invite } from "../../web/test/support.ts";
import { openApp, serveSite } from "./support.ts";

const MARKER = "Qz7markerXk41vWy";

/** All that the site has stored, with a character for each byte. It runs in the page. */
async function storedByBrowser() {
  const resultOf = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
  function textOf(value) {
    if (value instanceof ArrayBuffer || ArrayBuffer.isView(value)) return new TextDecoder("latin1").decode(value);
    if (!value || typeof value !== "object") return String(value);
    return (value instanceof Map ? [...value] : Object.entries(value)).flat().map(textOf).join();
  }
  const [records, cached] = [[], []];
  for (const { name } of await indexedDB.databases()) {
    const database = await resultOf(indexedDB.open(name));
    for (const part of database.objectStoreNames) {
      const store = database.transaction(part).objectStore(part);
      records.push(name, await Promise.all([store.getAllKeys(), store.getAll()].map(resultOf)));
    }
    database.close();
  }
  await navigator.serviceWorker.ready;
  for (const name of await caches.keys()) {
    const cache = await caches.open(name);
    for (const request of await cache.keys()) cached.push(name, request.url, await (await cache.match(request)).text());
  }
  const small = [{ ...localStorage }, { ...sessionStorage }, document.cookie];
  return { indexedDb: textOf(records), caches: cached.join(), small: textOf(small) };
}

/** Alice's phone takes Bob's task through her computer's agent to its merge, and sends one of her own. */
async function agentsLoop(browser) {
  const computer = await runnerComputer({ name: "Alice" });
  const { client, script } = computer;
  const [site, relay] = await Promise.all([serveSite(), serveRelay()]);
  onTestFinished(() => void relay.child.kill("SIGKILL"));
  const wire = await recordTraffic(relay.url);
  computer.commit("gate.txt", "shut\n");
  await client.relay.use(wire.url, { token: relay.token });
  await client.projects.settings({ appUrl: site.url });
  await client.runner.configure({ agent: "codex" });
  const bob = await invite(computer, "Bob");
  await computer.serve();
  const { page, click, sees, go } = await openApp({ owner: computer, site, relay: wire }, { pair: true, browser });
  await client.runner.trust({ device: "Phone" });
  const dock = page.getByRole("complementary", { name: "Run" });
  const open = (name) => page.getByRole("link", { name }).last().click();
  async function send(label, text, button) {
    await page.getByRole("textbox", { name: label }).fill(`${text} ${MARKER}`);
    await click(button);
  }

  const thinking = heldReply();
  script({ text: `Reading ${MARKER}`, command: "cat gate.txt" }, thinking.step, { text: `BLOCKED: Which ${MARKER}?` });
  const task = await bob.client.tasks.create({ title: `Open the gate ${MARKER}`, description: `It sticks ${MARKER}` });
  await bob.client.tasks.run("1", { on: "Alice-pc", detach: true });
  await open(/Run approval/);
  await sees(`It sticks ${MARKER}`, dock);
  await click("Allow");
  await thinking.reached;
  await sees(`Reading ${MARKER}`, dock);
  await send("Message to the agent", "Mind the sheep", "Steer now");
  await sees("The agent has a question", dock);
  expect(computer.told()).toContain("Mind the sheep");
  script({ command: `echo ajar ${MARKER} > gate.txt` }, COMPLETE);
  await send("Message to the agent", "The north one", "Answer");
  await open("Review the changes");
  expect(computer.told()).toContain("The north one");

  await sees(`+ajar ${MARKER}`);
  await click("Comment on line 1 of gate.txt");
  await send("Your comment on this line", "Wider", "Add comment");
  await sees("Wider", page.locator(".line-comments article"));
  script({ command: "echo open > gate.txt" }, COMPLETE);
  await click("Reject");
  await send("What must change?", "All the way", "Send back");
  await click("Review the new work");
  await sees("+open");
  expect(computer.told()).toMatch(/gate\.txt:1.*Wider/s);
  await click("Approve and merge");
  await computer.becomes("1", "done");
  expect(computer.git("show", "main:gate.txt")).toBe("open\n");

  await go("task/TASK-1");
  const file = { name: `${MARKER}.txt`, mimeType: "text/plain", buffer: Buffer.from(MARKER) };
  await page.locator("input[type=file]").first().setInputFiles(file);
  await send("Comment", "A photo", "Comment");
  await sees(file.name, page.locator(".timeline"));
  await page.getByRole("textbox", { name: "Comment" }).fill(`A draft ${MARKER}`);
  await go(`tasks?view=list&status=done&q=${MARKER}`);
  await sees("Open the gate", page.locator("[data-task]"));

  await go("");
  await click("New task");
  await page.getByLabel("Then send it to a computer").click();
  await send("Title", "Count the sheep", "Create task");
  await page.getByRole("option", { name: "Alice-pc", selected: true }).waitFor({ state: "attached" });
  await click("Send");
  await computer.reaches("2", "succeeded");
  expect(computer.told()).toContain("Count the sheep");

  await page.reload();
  await page.locator(".workspace").waitFor();
  const { stdout, stderr } = await relay.stop();
  const places = {
    ...(await page.evaluate(storedByBrowser)),
    traffic: wire.captured(),
    host: site.log.join("\n"),
    relay: stdout + stderr,
  };
  // Each place holds what it may, so none is clean only for being empty.
  expect(placesHolding(task.task_id, places)).toEqual(["indexedDb", "traffic"]);
  for (const place of [places.caches, places.host]) expect(place).toMatch(/assets\/worker-/);
  expect(places.traffic.includes(site.origin)).toBe(true);
  expect(placesHolding(MARKER, places)).toEqual([]);
}

describe("the agent's loop in the app at a phone's width, with no content in the clear", { timeout: 400_000 }, () => {
  describeAgent("codex", "a run", () => {
    test.skipIf(lacksChromium())("in Chromium", () => agentsLoop(undefined));
    test.skipIf(lacksFirefox())("in Firefox", async () => agentsLoop(await launchFirefox()));
  });
});
