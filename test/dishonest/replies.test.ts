import { once } from "node:events";
import { createServer } from "node:http";
import { Readable } from "node:stream";
import { gzipSync } from "node:zlib";
import { describe, expect, onTestFinished, test } from "vitest";
import { connectHttp as connectInNode } from "../../packages/host/src/session/node-http.ts";
import { connectHttp as connectByFetch } from "../../packages/sdk/src/transport/fetch.ts";
import { testDevice } from "../support/devices.ts";
import { encodeMessage, encodePage, joinFields, LIMITS, WIRE_TYPE } from "../support/sdk.ts";
import { expectRefusal, headOf, lastingTeam, logOf, storedBy } from "./scene.ts";

const { alice } = await lastingTeam({ alice: "owner" });
await alice.client.tasks.create({ title: "Verified" });
const head = headOf(await logOf(alice));
const headers = { "content-type": WIRE_TYPE };

describe.each([
  ["node:http", connectInNode],
  ["fetch", connectByFetch],
])("replies over HTTP, through %s", (_, connect) => {
  /** Alice's device, with a relay on loopback that answers every request with `reply`. */
  async function deviceGetting(reply, waitMs = {}) {
    const server = createServer((request, response) => request.resume().on("end", () => reply(response, request)));
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => server.close().closeAllConnections());
    const url = `http://127.0.0.1:${server.address().port}`;
    const { store, keyStore } = alice.session.services;
    return testDevice(null, { store, keyStore, connect: (_address, signer) => connect({ url }, signer, { waitMs }) });
  }

  async function expectOffline(device) {
    // All that may change is the note of a sync that goes on in the background.
    const stored = async () => (await storedBy(device)).filter(([key]) => key !== "unfinished");
    const before = await stored();
    expect((await device.client.tasks.show("1")).title).toBe("Verified");
    expect(device.notices).toMatchObject([{ kind: "offline" }]);
    expect(await stored()).toEqual(before);
  }

  test("an honest one is accepted", async () => {
    const device = await deviceGetting((response) =>
      response.writeHead(200, headers).end(encodePage({ head, entries: [] })),
    );
    expect((await device.client.tasks.show("1")).title).toBe("Verified");
    expect(device.notices).toEqual([]);
  });

  test.each([200, 500])("an endless one is cut off soon after the limit, with status %i", async (status) => {
    const chunk = Buffer.alloc(1 << 16);
    let most = 0;
    function* endless() {
      for (let sent = 0; ; sent += chunk.length) {
        most = Math.max(most, sent);
        yield chunk;
      }
    }
    const device = await deviceGetting((response) =>
      Readable.from(endless()).pipe(response.writeHead(status, headers)),
    );
    await expectRefusal(device, /larger than any honest one/);
    expect(most).toBeLessThan(2 * LIMITS.replyBytes);
  });

  test("an oversized one is refused, also if it comes compressed", async () => {
    const oversized = Buffer.alloc(LIMITS.replyBytes + 1);
    await expectRefusal(await deviceGetting((response) => response.writeHead(200, headers).end(oversized)), /larger/);
    const zipped = gzipSync(oversized);
    const reply = (response) => response.writeHead(200, { ...headers, "content-encoding": "gzip" }).end(zipped);
    await expectRefusal(await deviceGetting(reply), /larger|malformed/);
  });

  test.each([
    ["an empty one", new Uint8Array()],
    ["a field that claims 4 GiB", Uint8Array.of(255, 255, 255, 255, 1)],
    ["a million empty fields", Buffer.concat([encodeMessage({ head }), Buffer.alloc(4_000_000)])],
    ["a head that is no number", encodeMessage({ head: { ...head, seq: "1e9" } })],
    ["a receipt of endless nesting", encodeMessage({ head }, [joinFields(["[".repeat(1e6), "", ""])])],
  ])("a malformed one is refused: %s", async (_name, body) => {
    await expectRefusal(await deviceGetting((response) => response.writeHead(200, headers).end(body)), /malformed/);
  });

  test("one that trickles for ever counts as no answer", async () => {
    const trickle = (response) => {
      const timer = setInterval(() => response.write("x"), 20);
      response.writeHead(200, headers).on("close", () => clearInterval(timer));
    };
    const device = await deviceGetting(trickle, { brief: 300, full: 300 });
    await expectOffline(device);
    await expect(device.client.sync()).rejects.toMatchObject({ code: "RELAY_UNREACHABLE" });
    await expect.poll(() => device.session.background.unfinished()).toEqual({});
  });

  test("so does one that is cut short", async () => {
    const cut = (response) =>
      response.writeHead(200, { ...headers, "content-length": 1000 }).write("x", () => response.destroy());
    await expectOffline(await deviceGetting(cut));
  });

  test("a redirect is not followed", async () => {
    const asked = [];
    const redirect = (response, { url }) =>
      asked.push(url) && response.writeHead(307, { location: "/elsewhere" }).end();
    await expectOffline(await deviceGetting(redirect));
    expect(asked).not.toContain("/elsewhere");
  });
});
