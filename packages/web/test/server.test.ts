import { once } from "node:events";
import { existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import WebSocket from "ws";
import { lacksChromium, launchChromium } from "../../../test/support/chromium.ts";
import { newUser } from "../../../test/support/cli.ts";
import { IS_WINDOWS } from "../../../test/support/needs.ts";
import { operations } from "../../host/src/index.ts";
import { Ticket } from "../src/server/ticket.ts";
import { EXPOSED } from "../src/shared/exposed.ts";
import { SUBPROTOCOL } from "../src/shared/wire.ts";
import { eventually, person, serveBoard } from "./support.ts";

async function ask(origin, path, { body = undefined, ...options } = {}) {
  const [response] = await once(request(origin, { path, ...options }).end(body), "response");
  return { status: response.statusCode, headers: response.headers, text: (await response.toArray()).join("") };
}

async function connect({ origin, secret }, options = {}) {
  const socket = new WebSocket(origin.replace("http", "ws"), [SUBPROTOCOL, secret], { origin, ...options });
  await once(socket, "open");
  onTestFinished(() => socket.terminate());
  let lastId = 0;
  return (name, input) =>
    new Promise((resolve) => {
      const id = ++lastId;
      socket.on("message", (data) => JSON.parse(data).id === id && resolve(JSON.parse(data)));
      socket.send(JSON.stringify({ id, name, input }));
    });
}

test("only this launch's page gets an answer", async () => {
  const alice = await person();
  await alice.client.tasks.create({ title: "Private" });
  const [board, other] = await Promise.all([serveBoard(alice), serveBoard(alice)]);
  const { origin, secret } = board;
  const host = `board.test:${new URL(origin).port}`;

  expect(await (await connect(board))("tasks.show", { id: "1" })).toMatchObject({ output: { title: "Private" } });
  await expect(connect({ origin, secret: other.secret })).rejects.toThrow("403");
  await expect(connect(board, { origin: other.origin })).rejects.toThrow("403");
  await expect(connect(board, { origin: undefined })).rejects.toThrow("403");
  await expect(connect(board, { origin: `http://${host}`, headers: { host } })).rejects.toThrow("403");

  const check = async (headers) =>
    (
      await ask(origin, "/api/download", {
        method: "POST",
        headers: { origin, authorization: `Bearer ${secret}`, ...headers },
      })
    ).status;
  expect(await check({})).toBe(400);
  for (const wrong of [{ authorization: "" }, { origin: other.origin }, { host, origin: `http://${host}` }])
    expect(await check(wrong)).toBe(403);

  const page = await ask(origin, "/");
  const policy = page.headers["content-security-policy"];
  expect(policy).toMatch(/^default-src 'none'; script-src 'self';.*frame-ancestors 'none'/);
  const sources = policy.split("; ").flatMap((directive) => directive.split(" ").slice(1));
  expect(new Set(sources)).toEqual(new Set(["'none'", "'self'", "blob:", "'script'"]));
  expect(page.text).not.toContain(secret);
  expect((await ask(origin, "/", { headers: { host } })).status).toBe(403);
  expect((await ask(origin, "/assets/../openmates.cjs")).status).toBe(404);
  expect(await alice.error(["ui", "--no-open", "--port", new URL(origin).port])).toMatchObject({
    message: expect.stringContaining("in use"),
  });
  expect(await board.server.stop()).toMatchObject({ status: IS_WINDOWS ? null : 0, stderr: "" });
});

test.runIf(process.platform === "linux")("the board listens on loopback alone", async () => {
  const { origin } = await serveBoard(await person());
  const port = Number(new URL(origin).port).toString(16).toUpperCase().padStart(4, "0");
  expect(readFileSync("/proc/net/tcp", "utf8")).toContain(` 0100007F:${port} 00000000:0000 0A `);
});

test("the page reaches neither the terminal nor this computer's files", async () => {
  const alice = await person();
  await alice.client.tasks.create({ title: "One" });
  await alice.client.tasks.activity.add("1", { attach: { name: "a.txt", data: "attached" } });
  const [own, output] = [join(alice.home, "own.txt"), join(alice.home, "written.txt")];
  writeFileSync(own, "mine");
  const board = await serveBoard(alice);
  const call = await connect(board);
  const refused = { error: { code: "FORBIDDEN" } };

  for (const name of [
    "tasks.resume",
    "tasks.work",
    "tasks.import",
    "tasks.export",
    "runner.configure",
    "backup",
    "constructor",
  ]) {
    expect(await call(name, {}), name).toMatchObject(refused);
  }
  expect(await call("tasks.activity.add", { id: "1", attach: own })).toMatchObject(refused);
  const headers = { origin: board.origin, authorization: `Bearer ${board.secret}` };
  const download = (input) =>
    ask(board.origin, "/api/download", { method: "POST", headers, body: JSON.stringify(input) });
  expect(await download({ id: "1", name: "a.txt" })).toMatchObject({
    text: "attached",
    headers: { "content-type": "application/octet-stream" },
  });
  expect(await download({ id: "1", name: "a.txt", output })).toMatchObject({ status: 400 });
  expect(existsSync(output)).toBe(false);
});

test("no exposed operation has gained a field that sounds like a path or a command", () => {
  const suspects = EXPOSED.flatMap((name) =>
    Object.keys(operations[name].input())
      .filter((field) => /path|file|folder|dir\b|output|attach|command|script$/i.test(field))
      .map((field) => `${name} ${field}`),
  );
  // The server refuses the first. The second must be a file that the run left out, and the third one of the names
  // that a computer's owner has set up.
  expect(suspects).toEqual(["tasks.activity.add attach", "tasks.include file", "tasks.run folder"]);
});

/** A board that opens a browser, which only says what it was given. */
async function launch() {
  const alice = await person();
  const told = join(alice.home, "told");
  writeFileSync(join(alice.home, "xdg-open"), `#!/bin/sh\necho "$@" > ${told}\n`, { mode: 0o755 });
  const server = alice.start(["ui"], { env: { PATH: alice.home } });
  const [, origin, secret] = await server.printed(/(http:\S+)\/#key=(\S+)\n/);
  await eventually(() => existsSync(told) && readFileSync(told, "utf8")).toMatch(/^file:.*open\.html\n$/);
  const file = fileURLToPath(readFileSync(told, "utf8").trim());
  const text = readFileSync(file, "utf8");
  expect(text).not.toContain(secret);
  const [address, ticket] = /http:[^#]+#ticket=([\w-]+)/.exec(text);
  return { alice, server, origin, secret, file, address, ticket };
}

describe.runIf(process.platform === "linux")("the file that the browser is opened on", () => {
  test("is private, lies where agents cannot read, and goes with the board", async () => {
    const { alice, server, file } = await launch();
    expect(statSync(file).mode & 0o077).toBe(0);
    expect(file.startsWith(alice.stateDir)).toBe(true);
    await server.stop();
    expect(existsSync(file)).toBe(false);

    const headless = alice.start(["ui"]);
    const [origin] = await headless.printed(/http:[^#]+(?=#)/);
    expect((await ask(origin, "/")).status).toBe(200);
    expect(await headless.stop()).toMatchObject({ status: 0, stderr: "" });
  });

  test("is given to Windows's browser by its name there, under WSL", async () => {
    const user = newUser({ WSL_DISTRO_NAME: "Ubuntu" });
    const told = join(user.home, "told");
    const script = (name, text) => writeFileSync(join(user.home, name), `#!/bin/sh\n${text}\n`, { mode: 0o755 });
    script("xdg-open", `echo "$@" > ${told}`);
    script(
      "wslpath",
      String.raw`[ "$1" = -w ] && [ -f "$2" ] && printf '%s\n' '\\wsl.localhost\Ubuntu\$(a) b\open.html'`,
    );
    const server = user.start(["ui"], { env: { PATH: user.home } });
    await eventually(() => existsSync(told) && readFileSync(told, "utf8")).toBe(
      "file://wsl.localhost/Ubuntu/%24(a)%20b/open.html\n",
    );
    await server.stop();
  });

  test("holds a ticket, and whoever spent it first is shut out when a second page comes", async () => {
    const { server, origin, secret, file, ticket } = await launch();
    await expect(connect({ origin, secret: ticket })).rejects.toThrow("403");
    await expect(connect({ origin, secret: `${ticket}.a` }, { origin: undefined })).rejects.toThrow("403");
    const first = new WebSocket(origin.replace("http", "ws"), [SUBPROTOCOL, `${ticket}.first`], { origin });
    await once(first, "open");
    const shutOut = once(first, "close");
    expect(existsSync(file)).toBe(false);
    const call = await connect({ origin, secret });

    await expect(connect({ origin, secret: `${ticket}.second` })).rejects.toThrow("403");
    await shutOut;
    await expect(connect({ origin, secret: `${ticket}.first` })).rejects.toThrow("403");
    expect(await call("tasks.list", {})).toHaveProperty("output");
    expect((await server.stop()).stderr).toContain("Two pages came with the ticket");
  });

  test.skipIf(lacksChromium())("lets a browser in through reloads, second tabs and its own history", async () => {
    const { alice, server, origin, file, address } = await launch();
    await alice.client.tasks.create({ title: "Private" });
    const context = await (await launchChromium()).newContext();
    const isIn = async (page) => {
      await page.getByRole("link", { name: "Tasks" }).first().waitFor();
      expect(page.url()).not.toContain("#");
    };
    const page = await context.newPage();
    await page.goto(pathToFileURL(file).href, { waitUntil: "commit" });
    await isIn(page);
    await page.reload();
    await isIn(page);
    for (const again of [origin, address]) {
      const tab = await context.newPage();
      await tab.goto(again);
      await isIn(tab);
    }
    expect(await server.stop()).toMatchObject({ stderr: "" });
  });
});

test("a ticket that nobody spends ends after a minute", () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const events = { onEnded: vi.fn(), onContested: vi.fn() };
  const [spent, unspent] = [new Ticket(events), new Ticket(events)];
  expect(spent.admits(`${spent.text}.own`)).toBe(true);
  vi.advanceTimersByTime(60_000);
  expect([spent, unspent].map((ticket) => ticket.admits(`${ticket.text}.own`))).toEqual([true, false]);
  expect(events.onEnded).toHaveBeenCalledTimes(2);
});
