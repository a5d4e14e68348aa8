import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, request } from "node:http";
import { join } from "node:path";
import { joinFields } from "@openmates/crypto";
import { callPath, encodeMessage, LIMITS, PIECE_BYTES, signRequest, WIRE_TYPE } from "@openmates/protocol";
import fc from "fast-check";
import { describe, expect, onTestFinished, test } from "vitest";
import { scratchFolder } from "../../../test/support/scratch.ts";
import { connectHttp } from "../../host/src/session/node-http.ts";
import { connectHttp as connectWithFetch } from "../../sdk/src/transport/fetch.ts";
import { startRelay } from "../src/server.ts";
import { Author } from "./author.ts";
import { collect, failure } from "./setups.ts";

const TOKEN = "a tökén";
const NOWHERE = "ee".repeat(32);
const seconds = () => Math.floor(Date.now() / 1000);

async function serve(options = {}) {
  const records = [];
  const log = (record) => records.push(record);
  const relay = await startRelay({ database: ":memory:", signupToken: TOKEN, log, ...options });
  onTestFinished(relay.close);
  return { ...relay, records };
}

async function authorAt(url, token = TOKEN, connect = connectHttp, options = {}) {
  const author = new Author();
  author.transport = await connect({ url, token }, author.signer, options);
  onTestFinished(author.transport.close);
  return author;
}

/** A server of the test's own that answers as `respond` does. */
async function impostor(respond) {
  const server = createServer((_, response) => respond(response)).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

async function post(url, path, body, authorization) {
  const reply = await fetch(url + path, { method: "POST", body, headers: { authorization } });
  return reply.ok ? "ok" : (await reply.json()).error.code;
}

describe.for([
  ["node:http", connectHttp],
  ["fetch", connectWithFetch],
])("a client on %s", ([, connect]) => {
  const pullFrom = async (url, options = {}) =>
    failure((await authorAt(url, TOKEN, connect, options)).transport.pull(NOWHERE, 0));

  test("makes every call", async () => {
    const [{ url }, second] = [await serve(), await serve()];
    const owner = await (await authorAt(`${url}/`, ` ${TOKEN}\n`, connect)).found();
    const { project, transport } = owner;
    const waiting = transport.wait(project, 2);
    const task = await owner.create();
    const bytes = randomBytes(PIECE_BYTES + 9);
    const blob = await transport.putBlob(project, { subject: task, item: "" }, [bytes]);
    const moved = await connect({ url: second.url, token: TOKEN }, owner.signer);
    await moved.extend(project, await owner.log(), true);

    expect((await waiting).entries).toMatchObject([{ seq: 3, lifecycle: [{ task }] }]);
    expect((await collect(transport.getBlob(project, { subject: task, item: "" }, blob))).equals(bytes)).toBe(true);
    expect(await moved.rows(project, "")).toEqual(await transport.rows(project, ""));
    expect(await failure(owner.commit(owner.creation(task)))).toMatchObject({ code: "ALREADY_EXISTS" });
    expect(await failure(transport.pull(NOWHERE, 0))).toMatchObject({ code: "PROJECT_NOT_FOUND" });
  });

  test("an aborted wait frees its watcher", async () => {
    const { url } = await serve();
    const { project, transport } = await (await authorAt(url, TOKEN, connect)).found();
    const metrics = async () => (await fetch(`${url}/metrics`)).text();
    const controller = new AbortController();
    const waiting = transport.wait(project, 2, controller.signal);
    await expect.poll(metrics).toContain("openmates_watchers 1");

    controller.abort(new Error("enough"));

    await expect(waiting).rejects.toThrow("enough");
    await expect.poll(metrics).toContain("openmates_watchers 0");
  });

  test("gives up on a relay that is down, hangs, trickles or is cut off, and on a proxy's pages", async () => {
    const down = await serve();
    await down.close();
    const begin = (response) => response.writeHead(200, { "content-type": WIRE_TYPE, "content-length": 1e6 });
    const urls = await Promise.all([
      down.url,
      impostor(() => {}),
      impostor((response) => {
        const timer = setInterval(() => response.write("x"), 20);
        begin(response).on("close", () => clearInterval(timer));
      }),
      impostor((response) => begin(response).write("x", () => response.destroy())),
      impostor((response) => response.writeHead(502).end("<h1>Bad gateway</h1>")),
      impostor((response) => response.writeHead(200, { "content-type": "text/html" }).end("<h1>Sign in</h1>")),
      impostor((response) => response.writeHead(307, { location: "/elsewhere" }).end()),
    ]);

    const failures = await Promise.all(urls.map((url) => pullFrom(url, { waitMs: { full: 300 } })));

    expect(failures.map(({ code }) => code)).toEqual(urls.map(() => "RELAY_UNREACHABLE"));
  });

  test("an endless or malformed reply is an integrity error", async () => {
    const begin = (response) => response.writeHead(200, { "content-type": WIRE_TYPE });
    const pour = (response) => response.write(Buffer.alloc(PIECE_BYTES), (error) => error || pour(response));
    const head = { seq: 1, hash: NOWHERE };
    const bodies = ["", randomBytes(99), joinFields(["{}"]), encodeMessage({ head }, [randomBytes(99)])];
    const urls = await Promise.all([
      impostor((response) => pour(begin(response))),
      ...bodies.map((body) => impostor((response) => begin(response).end(body))),
    ]);

    for (const url of urls) expect(await pullFrom(url)).toMatchObject({ code: "INTEGRITY_ERROR" });
  });

  test("a relay's message cannot control the terminal", async () => {
    const error = { code: "FORBIDDEN", message: `\x1b[2J\r${"x".repeat(9999)}` };

    const { message } = await pullFrom(await impostor((reply) => reply.writeHead(403).end(JSON.stringify({ error }))));

    expect(message).toMatch(/^ \[2J x{495}$/);
  });

  test("plain HTTP needs loopback or consent, before anything is sent", async () => {
    const code = async (url, insecure = false) => (await failure(connect({ url, insecure }, new Author().signer))).code;

    for (const url of [
      "http://relay.test",
      "http://127.0.0.1.test",
      "ftp://localhost",
      "relay.test",
      "https://a:b@c.test",
    ]) {
      expect(await code(url)).toBe("INVALID_INPUT");
    }
    for (const url of ["http://localhost:1", "http://[::1]:1", "https://relay.test/prefix"]) {
      expect(await code(url)).toBe("no failure");
    }
    expect(await code("http://relay.test", true)).toBe("no failure");
  });
});

describe("the server", () => {
  test("takes a request only with the signature for its method, path and body", async () => {
    const { url } = await serve();
    const { signer, project } = await (await authorAt(url)).found();
    const [path, body] = [callPath(project, "pull"), encodeMessage({ after: 0 })];
    const good = signRequest(signer, "POST", path, seconds(), body);

    for (const authorization of [
      "",
      signRequest(signer, "GET", path, seconds(), body),
      signRequest(signer, "POST", callPath(project, "wait"), seconds(), body),
      signRequest(signer, "POST", path, seconds(), encodeMessage({ after: 1 })),
      signRequest(new Author().signer, "POST", path, seconds(), body).replace(/ \w+/, ` ${signer.publicKey}`),
    ]) {
      expect(await post(url, path, body, authorization)).toBe("UNAUTHORIZED");
    }
    expect(await post(url, path, body, good)).toBe("ok");
  });

  test.each([
    [1, "60 minutes behind"],
    [5, "5 hours behind"],
    [-365 * 24, "365 days ahead"],
  ])("says when the clocks disagree by %i hours", async (hours, words) => {
    const { url } = await serve({ now: () => Date.now() + hours * 3_600_000 });

    expect((await failure((await authorAt(url)).found())).message).toContain(`clock is ${words}`);
  });

  test("makes a token once, keeps only its hash, and logs no secret or id", async () => {
    const database = join(scratchFolder(), "relay.db");
    const taken = await serve();
    const clash = await failure(startRelay({ database, port: Number(new URL(taken.url).port) }));
    const { madeToken, close } = await serve({ database, signupToken: undefined });
    await close();
    const again = await serve({ database, signupToken: undefined });

    const owner = await (await authorAt(again.url, madeToken)).found();

    expect(clash.message).toContain("another program is using it");
    expect([madeToken.length, again.madeToken]).toEqual([40, undefined]);
    expect(await failure((await authorAt(again.url, "wrong")).found())).toMatchObject({ code: "UNAUTHORIZED" });
    for (const file of [database, `${database}-wal`]) expect(readFileSync(file).includes(madeToken)).toBe(false);
    expect(again.records).toContainEqual(expect.objectContaining({ call: "push", status: 401 }));
    for (const secret of [madeToken, owner.device, owner.project]) {
      expect(JSON.stringify(again.records)).not.toContain(secret);
    }
  });

  test("refuses an oversized request, and a stranger's large one, before their bodies come", async () => {
    const { url } = await serve();
    const path = callPath(NOWHERE, "push");
    const authorization = signRequest(new Author().signer, "POST", path, seconds(), Buffer.alloc(0));
    async function statusFor(size) {
      const outgoing = request(url + path, { method: "POST", headers: { authorization, "content-length": size } });
      outgoing.flushHeaders();
      const [{ statusCode }] = await once(outgoing, "response");
      outgoing.destroy();
      return statusCode;
    }

    expect([await statusFor(LIMITS.requestBytes + 1), await statusFor(LIMITS.requestBytes)]).toEqual([413, 401]);
  });

  test("slows a device that sends too much, and its client waits that out", async () => {
    const { url, records } = await serve({ requestsPerSecond: 4 });
    const owner = await (await authorAt(url)).found();

    await Promise.all(Array.from({ length: 44 }, () => owner.transport.pull(owner.project, 2)));

    expect(records).toContainEqual(expect.objectContaining({ status: 429 }));
  });

  test("answers malformed requests with a refusal, never a fault", async () => {
    const { url, records } = await serve();
    const owner = await (await authorAt(url)).found();
    const odd = fc.oneof(
      fc.constantFrom(0, 1, -1, 2 ** 53 - 1, true, "", "\0", NOWHERE, "ab".repeat(16)),
      fc.jsonValue(),
    );
    const good = {
      after: 0,
      last: true,
      afterKey: "",
      subject: "a",
      item: "",
      index: 0,
      offset: 0,
      call: "push",
      upload: "ab".repeat(16),
      hash: NOWHERE,
    };
    const header = fc
      .tuple(fc.constantFrom(...Object.keys(good)), odd)
      .map(([key, value]) => ({ ...good, [key]: value }));
    const message = fc
      .tuple(header, fc.array(fc.uint8Array(), { maxLength: 3 }))
      .map((parts) => encodeMessage(...parts));
    const call = fc.constantFrom(
      "pull",
      "push",
      "extend",
      "rows",
      "put-piece",
      "get-piece",
      "put-fragment",
      "join-fragments",
    );

    await fc.assert(
      fc.asyncProperty(call, fc.oneof(message, message, fc.uint8Array()), async (name, body) => {
        const path = callPath(owner.project, name);
        const outcome = await post(url, path, body, signRequest(owner.signer, "POST", path, seconds(), body));
        expect(["ok", "INVALID_INPUT", "NOT_FOUND", "LIMIT_EXCEEDED", "RELAY_UNREACHABLE"]).toContain(outcome);
      }),
      { seed: 1, numRuns: 300 },
    );
    expect(records.filter(({ level }) => level === "error")).toEqual([]);
  });

  test("has health and metrics, and keeps the metrics from anyone behind a proxy who lacks the token", async () => {
    const { url } = await serve({ signupToken: "token" });
    const proxied = (headers) => fetch(`${url}/metrics`, { headers: { "x-forwarded-for": "192.0.2.1", ...headers } });
    await (await authorAt(url, "token")).found();

    expect(await (await fetch(`${url}/health`)).json()).toEqual({ status: "ok" });
    expect((await proxied({})).status).toBe(401);
    expect(await (await proxied({ authorization: "Bearer token" })).text()).toContain('{call="push",status="200"} 2');
  });

  test("on shutdown it answers those who wait", async () => {
    const { url, close } = await serve();
    const owner = await (await authorAt(url)).found();
    const waiting = owner.transport.wait(owner.project, 2);
    await expect.poll(async () => (await fetch(`${url}/metrics`)).text()).toContain("openmates_watchers 1");

    await close();

    expect(await waiting).toEqual({ head: owner.head, entries: [] });
  });
});
