import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { createServer as createTlsServer } from "node:tls";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { SERVICES, said, started } from "../packages/bridges/test/bridged.ts";
import { FakeLinear } from "../packages/bridges/test/services/linear.ts";
import { openClient } from "../packages/host/src/index.ts";
import { selfSigned } from "./support/certificate.ts";
import { lacksChromium, launchChromium } from "./support/chromium.ts";
import { newUser } from "./support/cli.ts";
import { freePort } from "./support/free-port.ts";
import { IS_WINDOWS } from "./support/needs.ts";
import { officeProxy } from "./support/proxy.ts";

const add = (remote, ...flags) => [
  "bridges",
  "add",
  remote.service,
  "ENG",
  "--api-url",
  remote.url,
  "--rate",
  "5000",
  ...flags,
];
const soon = (check) => vi.waitFor(check, { timeout: 20_000, interval: 50 });

async function clientOf({ env }) {
  const client = await openClient({ env });
  onTestFinished(() => client.close());
  return client;
}

test("adding a bridge offers early pull requests, and turns them on only when asked", async () => {
  const [remote, user] = [await started(new FakeLinear()), newUser()];
  const env = { LINEAR_API_KEY: remote.token };
  const publishes = async () => (await user.json(["runner", "configure"])).settings.publish;
  expect((await user.run(add(remote, "--yes"), { env })).stderr).toContain("runner configure --publish");
  expect(await publishes()).toBe(false);
  await user.text(["bridges", "remove", "eng"]);
  await user.text(add(remote, "--yes", "--publish"), { env });
  expect(await publishes()).toBe(true);
});

test("both services are reached through the office's proxy", async () => {
  const [{ path, ...certificate }, proxy, user] = [selfSigned(), await officeProxy(), newUser()];
  for (const [, Remote] of SERVICES) {
    const remote = await started(new Remote());
    const front = createTlsServer(certificate, (socket) => {
      const behind = connect(Number(new URL(remote.url).port), "127.0.0.1");
      for (const end of [socket, behind]) end.on("error", () => {});
      socket.pipe(behind).pipe(socket);
    });
    await once(front.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void front.close());
    const host = `127.0.0.1:${front.address().port}`;
    const tokens = { LINEAR_API_KEY: remote.token, NOTION_TOKEN: remote.token };
    const env = { ...tokens, HTTPS_PROXY: proxy.url, NODE_EXTRA_CA_CERTS: path };
    expect(await user.text(add({ ...remote, url: `https://${host}` }, "--dry-run"), { env })).toContain("In Review");
    expect(proxy.tunnels).toContain(host);
  }
});

test("a bridge is added after a proposal, keeps its token and text sealed, and shows in doctor", async () => {
  const remote = await started(new FakeLinear());
  const user = newUser({ PATH: "" });
  remote.add({ title: "Rotate the quokka key" });
  expect((await user.error(add(remote, "--token", remote.token))).code).toBe("USAGE");
  const unagreed = await user.run(add(remote), { env: { LINEAR_API_KEY: remote.token } });
  expect(unagreed).toMatchObject({ status: 2, stderr: expect.stringMatching(/In Review.*unencrypted.*--yes/s) });
  await user.text(add(remote, "--token-file", "-", "--yes"), { input: `${remote.token}\n` });
  expect(await user.text(["bridges", "sync"])).toContain("eng: in, 1 new task");
  expect(await user.text(["bridges", "list"])).toMatch(/eng +linear +Team ENG +\w+ +ok/);
  expect(await user.text(["bridges", "status", "--json"])).not.toContain(remote.token);
  const files = readdirSync(user.stateDir, { withFileTypes: true }).filter((entry) => entry.isFile());
  const stored = files.map(({ name }) => readFileSync(join(user.stateDir, name), "latin1")).join();
  expect([remote.token, "quokka", "ENG-1", "Team ENG"].filter((secret) => stored.includes(secret))).toEqual([]);

  remote.token = "revoked";
  expect((await user.run(["bridges", "sync"])).status).toBe(1);
  expect(await user.run(["doctor"])).toMatchObject({
    status: 1,
    stdout: expect.stringMatching(/bridge eng.*refuses the token/),
  });
  expect(await user.json(["bridges", "remove", "eng"])).toEqual({ removed: "eng" });
});

test("a signed webhook brings a change at once; forged, repeated and late ones change nothing", async () => {
  const remote = await started(new FakeLinear());
  const [port, secret] = [await freePort(), "signing-secret"];
  const user = newUser({ LINEAR_API_KEY: remote.token, LINEAR_WEBHOOK_SECRET: secret });
  await user.text(add(remote, "--webhook", String(port), "--yes"));
  const { tasks, bridges } = await clientOf(user);
  remote.add({ title: "Made while it was off" });
  const running = user.start(["bridges", "start"]);
  await soon(async () => expect((await bridges.list()).bridges).toMatchObject([{ health: "ok", running: true }]));

  const [card, unannounced] = ["New", "Unannounced"].map((title) => remote.add({ title }));
  const foreign = remote.add({ title: "Another team's", source: remote.sources.OPS });
  expect(await remote.deliver(port, "guessed", "Issue", unannounced)).toBe(400);
  expect(await remote.deliver(port, secret, "Issue", unannounced, Date.now() - 600_000)).toBe(400);
  remote.edit(card, { title: "Newer" });
  await remote.deliver(port, secret, "Issue", foreign);
  for (const title of ["Newer", "New", "New"])
    expect(await remote.deliver(port, secret, "Issue", { id: card.id, title })).toBe(200);
  await soon(() => tasks.show("ENG-2"));
  remote.say(card, "Hello");
  for (const _ of [1, 2]) await remote.deliver(port, secret, "Comment", { issueId: card.id, body: "Hello" });
  await soon(async () =>
    expect((await tasks.activity.list("ENG-2")).entries).toMatchObject([{}, { message: "Hello" }]),
  );
  expect((await tasks.list()).tasks.map(({ title }) => title)).toEqual(["Made while it was off", "Newer"]);

  remote.cards.delete(card.id);
  await remote.deliver(port, secret, "Issue", { id: card.id });
  await soon(async () => expect((await tasks.show("ENG-2")).status).toBe("cancelled"));
  expect((await running.stop()).status).toBe(IS_WINDOWS ? null : 0);
  expect((await bridges.list()).bridges[0].running).toBe(false);
});

test.skipIf(lacksChromium())("the board shows a bridge's health, and syncs it", async () => {
  const remote = await started(new FakeLinear());
  const user = newUser({ LINEAR_API_KEY: remote.token });
  await user.text(add(remote, "--yes"));
  remote.add({ title: "Too long", description: "x".repeat(2 ** 20 + 1) });
  const [url] = await user.start(["ui", "--port", "0", "--no-open"]).printed(/http\S+/);
  const page = await (await launchChromium()).newPage();
  await page.goto(url);
  for (const name of ["Project", "Bridges"]) await page.getByRole("link", { name, exact: true }).click();
  await page.getByLabel("Sync eng now").click();
  await page.getByText("1 card out of step").waitFor();
  expect(await page.getByRole("region", { name: "eng" }).innerText()).toMatch(/ENG-1 .*1 MiB/);
});

describe.each(SERVICES)("%s", (_, Remote) => {
  test("killed after each of its writes in turn, a bridge doubles and loses nothing", async () => {
    const remote = await started(new Remote());
    const user = newUser();
    const { tasks, bridges } = await clientOf(user);
    await bridges.add(remote.service, "ENG", { apiUrl: remote.url, token: remote.token, rate: 5000 });
    remote.say(remote.add({ title: "Theirs" }), "In");
    const description = "- __one__\n- https://example.com/a\n";
    await tasks.create({ title: "Ours", description, status: "in_progress" });
    await bridges.publish("1");
    for (const message of ["First", "Second"]) await tasks.activity.add("1", { message });

    let kills = 0;
    for (; kills < 10; kills++) {
      const running = user.start(["bridges", "sync"]);
      remote.intercept = async ({ writes }, carryOut) => {
        const reply = await carryOut();
        if (writes) await running.stop("SIGKILL");
        return reply;
      };
      if ((await running.done).status === 0) break;
    }
    // The card, its description, two comments and its status.
    expect(kills).toBe(5);
    expect([...remote.cards.values()].map((card) => [card.status, ...said(card)])).toEqual([
      ["Todo", "In"],
      ["In Progress", "First", "Second"],
    ]);
    expect((await tasks.list({ sort: "id", full: true })).tasks).toMatchObject([
      { description, status: "in_progress" },
      { title: "Theirs" },
    ]);
    expect((await tasks.activity.list("1")).entries).toHaveLength(3);
  });
});
