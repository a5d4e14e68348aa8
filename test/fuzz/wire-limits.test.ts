import { once } from "node:events";
import { createServer, request } from "node:http";
import { Readable } from "node:stream";
import { expect, onTestFinished, test } from "vitest";
import { joinFields } from "../../packages/crypto/src/index.ts";
import { connectHttp } from "../../packages/host/src/session/node-http.ts";
import {
  callPath,
  decodeFailure,
  decodePage,
  encodeEntry,
  encodeMessage,
  HOOK_LIMITS,
  hookPath,
  LIMITS,
  NO_HASH,
  signRequest,
  WIRE_TYPE,
} from "../../packages/protocol/src/index.ts";
import { Author } from "../../packages/relay/test/author.ts";
import { newUser, serveRelay } from "../support/cli.ts";
import { IS_WINDOWS } from "../support/needs.ts";
import { endless, MIB, newMeter } from "./meter.ts";

const SIGNATURE = Buffer.alloc(64);
/** JSON of many tiny values, which takes some fifty times its size once it is parsed. */
const dense = (bytes) => Buffer.alloc(bytes, "[").fill("]", bytes / 2);

test("a relay refuses each request that is past a limit at little cost, and goes on", async () => {
  const meter = newMeter();
  const operator = newUser({ OPENMATES_SIGNUP_TOKEN: "token", ...meter.env });
  const relay = operator.start(["relay", "serve", "--port", "0"]);
  const [url] = await relay.printed(/http:\/\/[\d.]+:\d+(?=\D)/);
  const owner = new Author();
  owner.transport = await connectHttp({ url, token: "token" }, owner.signer);
  onTestFinished(owner.transport.close);
  await owner.found();
  const hook = "ab".repeat(16);
  await owner.transport.hooks(owner.project, { action: "open", hook, key: owner.proof.wrapKey });

  async function codeFor(path, body, headers = {}) {
    const outgoing = request(url + path, { method: "POST", headers, agent: false });
    const source = Readable.from(body);
    source.pipe(outgoing.on("error", () => {}));
    const [reply] = await once(outgoing, "response");
    const bytes = Buffer.concat(await reply.toArray());
    for (const stream of [source, outgoing]) stream.destroy();
    return (reply.statusCode === 200 ? decodePage(bytes).refusal : decodeFailure(bytes))?.code;
  }
  function call(name, body, { length = body.length, by = owner } = {}) {
    const path = callPath(owner.project, name);
    const authorization = signRequest(by.signer, "POST", path, Math.floor(Date.now() / 1000), body);
    return codeFor(path, [body], { authorization, "content-length": length, connection: "keep-alive" });
  }
  const push = (commit, parts = []) => call("push", encodeMessage({ after: 0 }, [commit, SIGNATURE, ...parts]));
  const extend = (entry) => call("extend", encodeMessage({ last: true }, [entry]));
  const tooMany = owner.sign(Array(LIMITS.changesPerCommit + 1).fill({ type: "log.arrive" })).commit;
  const start = Buffer.alloc(1024);

  expect({
    request: await call("push", start, { length: LIMITS.requestBytes + 1 }),
    upload: await call("extend", start, { length: LIMITS.replyBytes + 1 }),
    stranger: await call("push", start, { length: MIB, by: new Author() }),
    changes: await push(tooMany),
    parts: await push(tooMany, Array(50_001).fill("")),
    fields: await call("push", Buffer.alloc(LIMITS.requestBytes)),
    commitValues: await push(dense(15 * MIB)),
    receiptValues: await extend(joinFields([dense(15 * MIB), tooMany, SIGNATURE])),
    slot: await call("put-slot", encodeMessage({ slot: "a" }, [Buffer.alloc(LIMITS.slotBytes + 1)])),
    delivery: await codeFor(hookPath(owner.project, hook), [Buffer.alloc(HOOK_LIMITS.bodyBytes + 1)], {
      "x-hub-signature-256": "sha256=00",
      connection: "keep-alive",
    }),
  }).toEqual({
    request: "LIMIT_EXCEEDED",
    upload: "LIMIT_EXCEEDED",
    stranger: "UNAUTHORIZED",
    changes: "INVALID_COMMIT",
    parts: "LIMIT_EXCEEDED",
    fields: "INVALID_INPUT",
    commitValues: "INVALID_COMMIT",
    receiptValues: "INVALID_INPUT",
    slot: "LIMIT_EXCEEDED",
    delivery: "LIMIT_EXCEEDED",
  });
  await owner.create();
  expect((await relay.stop()).status).toBe(IS_WINDOWS ? null : 0);
  meter.expectLittleUsed(2 * LIMITS.requestBytes);
});

test("a client refuses each reply that is past a limit at little cost", async () => {
  const [user, meter, honest] = [newUser(), newMeter(), await serveRelay()];
  await user.text(["tasks", "create", "First"]);
  await user.text(["relay", "use", honest.url, "--token", honest.token]);
  const seq = Number.parseInt((await user.json(["sync"])).projects[0].head, 10) + 1;
  await honest.stop();
  let answer = { status: 200, body: [] };
  const server = createServer((incoming, response) => {
    incoming.resume();
    Readable.from(answer.body).pipe(response.writeHead(answer.status, { "content-type": WIRE_TYPE }));
  });
  await once(server.listen(Number(new URL(honest.url).port), "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const pageOf = (entry) => [encodeMessage({ head: { seq, hash: NO_HASH } }, [entry])];
  const receipt = { seq, hash: NO_HASH, receivedAt: 0, lifecycle: [] };
  const values = dense(20 * MIB);

  for (const [status, body, code] of [
    [200, endless(), "INTEGRITY_ERROR"],
    [200, [Buffer.alloc(LIMITS.replyBytes)], "INTEGRITY_ERROR"],
    [200, pageOf(joinFields([values, "{}", SIGNATURE])), "INTEGRITY_ERROR"],
    [200, pageOf(encodeEntry({ ...receipt, commit: values, signature: SIGNATURE, parts: [] })), "INTEGRITY_ERROR"],
    [400, [values], "RELAY_UNREACHABLE"],
  ]) {
    answer = { status, body };
    expect((await user.error(["tasks", "claim"], { env: meter.env })).code).toBe(code);
    meter.expectLittleUsed();
  }
});
