import { once } from "node:events";
import { createServer, request } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { finisherOn } from "../packages/host/src/session/finisher.ts";
import { connectHttp } from "../packages/host/src/session/node-http.ts";
import { startRelay } from "../packages/relay/src/server.ts";
import { exchange } from "../packages/sdk/src/transport/exchange.ts";
import { newUser } from "./support/cli.ts";
import { admit, sharingDevice, titles } from "./support/team.ts";

const token = "token";
const EVENTUALLY = { timeout: 30_000 };

/** A relay, and a way to it on which requests stand still between `hold()` and `release()`. */
async function slowLink() {
  const relay = await startRelay({ database: ":memory:", signupToken: token });
  let gate = Promise.resolve();
  let held = /./;
  const link = {
    direct: relay.url,
    url: "",
    release: () => {},
    hold(calls = /./) {
      held = calls;
      gate = new Promise((resolve) => {
        link.release = resolve;
      });
    },
  };
  const proxy = createServer(async (incoming, outgoing) => {
    if (held.test(incoming.url)) await gate;
    if (outgoing.destroyed) return;
    const { method, headers } = incoming;
    const onward = request(relay.url + incoming.url, { method, headers }, (reply) =>
      reply.pipe(outgoing.writeHead(reply.statusCode, reply.headers)),
    );
    incoming.pipe(onward).on("error", () => outgoing.destroy());
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  link.url = `http://127.0.0.1:${proxy.address().port}`;
  onTestFinished(() => {
    proxy.close().closeAllConnections();
    return relay.close();
  });
  return link;
}

/** Ann is next to the relay. Bob is on the link, and his brief wait is short. */
async function distantTeam() {
  const link = await slowLink();
  const progress = [];
  async function device(name, url, brief) {
    const connect = (_address, signer, options) =>
      connectHttp({ url, token }, signer, { ...options, waitMs: { brief } });
    const made = await sharingDevice(null, name, { connect, onProgress: ({ label }) => progress.push(label) });
    onTestFinished(() => made.client.close());
    return made;
  }
  const [ann, bob] = [await device("ann", link.direct, 60_000), await device("bob", link.url, 150)];
  await ann.client.tasks.create({ title: "First" });
  await admit(ann, bob);
  await bob.client.sync();
  await expect.poll(() => bob.session.background.unfinished(), EVENTUALLY).toEqual({});
  bob.notices.length = 0;
  /** Starts a call, and lets the relay answer only once that call has long outlasted a brief wait. */
  async function outwait(call) {
    link.hold();
    progress.length = 0;
    const calling = call();
    await Promise.race([calling, expect.poll(() => progress[1], EVENTUALLY).toMatch(/^Waiting for http/)]);
    link.release();
    return calling;
  }
  return { link, ann, bob, outwait };
}

test("everyday calls answer at once and say so, and the sync goes on without another call", async () => {
  const { link, ann, bob } = await distantTeam();
  await ann.client.tasks.create({ title: "News" });
  link.hold();

  expect(await titles(bob)).toEqual(["First"]);
  for (const title of ["One", "Two"]) expect((await bob.client.tasks.create({ title })).pending).toBe(true);
  expect(bob.notices.map(({ kind }) => kind)).toEqual(["offline", "queued", "queued"]);
  expect(bob.notices[0].message).toMatch(/may only be slow\. This is the project as of/);
  link.release();

  await expect.poll(() => bob.session.background.unfinished(), EVENTUALLY).toEqual({});
  expect((await ann.client.tasks.list()).tasks.map(({ title }) => title)).toEqual(["First", "News", "One", "Two"]);
  expect(await bob.client.projects.health()).toMatchObject({ queued: 0, head: (await ann.client.verify()).head });
});

test("a write whose push alone is slow is queued, and lands once", async () => {
  const { link, ann, bob } = await distantTeam();
  link.hold(/push/);

  await bob.client.tasks.activity.add("1", { message: "Once" });
  link.release();

  await expect.poll(async () => (await bob.client.projects.health()).queued, EVENTUALLY).toBe(0);
  expect((await ann.client.tasks.activity.list("1")).entries.flatMap(({ message }) => message ?? [])).toEqual(["Once"]);
});

test("what needs the relay waits for it, with progress, and so does a task that this device has not seen", async () => {
  const { ann, bob, outwait } = await distantTeam();
  const { tasks, sync } = bob.client;

  expect(await outwait(() => tasks.claim("1"))).toMatchObject({ status: "in_progress", pending: false });
  expect((await outwait(() => sync())).projects).toMatchObject([{ queued: 0 }]);
  await ann.client.tasks.create({ title: "Second" });
  expect((await outwait(() => tasks.show("2"))).title).toBe("Second");
  await ann.client.tasks.create({ title: "Third" });
  expect(await outwait(() => tasks.done("3"))).toMatchObject({ status: "done" });
});

test("an open invitation holds up no read, and neither a watch nor closing waits for the relay", async () => {
  const { link, bob } = await distantTeam();
  await bob.client.projects.create("own");
  await bob.client.projects.invite({ project: "own" });
  link.hold();

  expect(await titles(bob, { project: "own" })).toEqual([]);
  for await (const { online } of (await bob.session.project()).watch()) {
    expect(online).toBe(false);
    break;
  }
  await bob.client.close();
});

test("a reply may take far longer than a wait, as long as it keeps moving", async () => {
  async function* body() {
    for (let chunk = 0; chunk < 8; chunk++) yield await sleep(50, new Uint8Array(1000));
  }
  const signals = [];
  const post = async ({ signal }) => signals.push(signal) && { status: 200, type: "", body: body() };
  const asked = { url: new URL("http://127.0.0.1"), headers: {}, body: new Uint8Array() };

  expect((await exchange(post, asked, { waitMs: 200, brief: false })).bytes).toHaveLength(8000);
  expect(signals[0].aborted).toBe(false);
});

test("everyday commands alone drain the queue: the next one does, or else a process in the background", async () => {
  const link = await slowLink();
  const user = newUser();
  await user.text(["tasks", "create", "Before"]);
  await user.text(["relay", "use", link.url, "--token", token]);
  const queued = async () => (await user.json(["projects", "health"])).queued;

  link.hold();
  expect((await user.run(["tasks", "create", "One"])).stderr).toMatch(/may only be slow\. This is queued/);
  const list = user.start(["tasks", "list"]);
  await expect.poll(() => list.output.stderr, EVENTUALLY).toMatch(/^Waiting for http.* \(seconds\): \d/);
  link.release();
  expect((await list.done).stdout).toMatch(/TASK-2 .* One/);

  link.hold();
  await user.text(["tasks", "create", "Two"], { env: { OPENMATES_NO_BACKGROUND: undefined } });
  const finisher = finisherOn({ stateDir: user.stateDir });
  expect(await queued()).toBe(1);
  link.release();
  await expect.poll(queued, EVENTUALLY).toBe(0);
  await expect.poll(finisher.isRunning, EVENTUALLY).toBe(false);

  link.hold();
  const silent = await user.error(["sync"], { env: { OPENMATES_RELAY_TIMEOUT: "0.2" } });
  expect(silent.message).toMatch(/Cannot reach the relay .* did not answer in time/);
}, 90_000);

test("an MCP tool that needs a slow relay reports progress until it has its answer", async () => {
  const link = await slowLink();
  const user = newUser();
  await user.text(["tasks", "create", "To claim"]);
  await user.text(["relay", "use", link.url, "--token", token]);
  const server = user.start(["mcp"], { input: null, env: { CLAUDECODE: "1" } });
  const send = (message) => server.child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  const clientInfo = { name: "claude-code", version: "1" };
  send({ id: 1, method: "initialize", params: { protocolVersion: "2025-06-18", capabilities: {}, clientInfo } });
  await server.printed(/"id":1/);

  link.hold();
  const params = { name: "claim_task", arguments: { id: "1" }, _meta: { progressToken: "claim" } };
  send({ id: 2, method: "tools/call", params });
  await server.printed(/"progressToken":"claim","progress":2,"message":"Waiting for http/);
  link.release();

  expect((await server.printed(/.*"id":2.*/))[0]).toContain("in_progress");
  await server.stop();
}, 60_000);
