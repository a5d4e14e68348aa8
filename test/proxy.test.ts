import { once } from "node:events";
import { request } from "node:http";
import { createServer } from "node:https";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { proxyFor } from "../packages/proxy/src/index.ts";
import { startRelay } from "../packages/relay/src/server.ts";
import { selfSigned } from "./support/certificate.ts";
import { newUser } from "./support/cli.ts";
import { officeProxy } from "./support/proxy.ts";
import { scratchFolder } from "./support/scratch.ts";

async function relayOverTls() {
  const certificate = selfSigned();
  const relay = await startRelay({ database: join(scratchFolder(), "relay.db") });
  const front = createServer(certificate, (incoming, response) => {
    const { method, headers, url } = incoming;
    const passed = request(relay.url + url, { method, headers }, (reply) =>
      reply.pipe(response.writeHead(reply.statusCode, reply.headers)),
    );
    incoming.pipe(passed.on("error", () => response.destroy()));
  });
  await once(front.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    front.close().closeAllConnections();
    return relay.close();
  });
  return { host: `127.0.0.1:${front.address().port}`, token: relay.madeToken, authority: certificate.path };
}

test("the relay is reached through the proxy that the environment names, unless it is excepted", async () => {
  const [relay, proxy] = [await relayOverTls(), await officeProxy()];
  const user = newUser();
  const tunnelled = async (variables, ...args) => {
    proxy.tunnels.length = 0;
    await user.text(args, { env: { NODE_EXTRA_CA_CERTS: relay.authority, ...variables } });
    return [...new Set(proxy.tunnels)];
  };
  const office = { HTTPS_PROXY: proxy.url };
  await user.text(["tasks", "create", "--title", "From the office"]);

  expect(await tunnelled(office, "relay", "use", `https://${relay.host}`, "--token", relay.token)).toEqual([
    relay.host,
  ]);
  expect(await tunnelled({ https_proxy: proxy.url.replace("http://", "") }, "verify")).toEqual([relay.host]);
  expect(await tunnelled({ ...office, NO_PROXY: "localhost, 127.0.0.1" }, "sync")).toEqual([]);

  const refused = await user.run(["sync"], { env: { HTTPS_PROXY: `http://me:wrong@${proxy.host}` } });
  expect(refused.status).not.toBe(0);
  expect(refused.stderr).toMatch(new RegExp(`407.*the proxy is ${proxy.host}`));
  expect(refused.stderr).not.toContain("wrong");
  const untrusted = await user.run(["sync"], { env: office });
  expect(untrusted.stderr).toContain("certificate");
});

test("plain HTTP to this computer goes through no proxy, and a proxy of another kind is named as the fault", () => {
  const env = { HTTP_PROXY: "127.0.0.1:1", HTTPS_PROXY: "127.0.0.1:2" };
  const addresses = ["http://localhost:11434", "http://127.0.0.1", "http://[::1]", "https://localhost"];
  expect(addresses.map((address) => proxyFor(env, address)?.port)).toEqual([undefined, undefined, undefined, "2"]);
  expect(proxyFor({ HTTP_PROXY: env.HTTP_PROXY }, "https://localhost")?.port).toBe("1");
  expect(proxyFor({ HTTPS_PROXY: "" }, "https://localhost")).toBeUndefined();
  expect(() => proxyFor({ HTTPS_PROXY: "socks5://me:secret@127.0.0.1" }, "https://localhost")).toThrow(
    /^HTTPS_PROXY must be an HTTP proxy's address(?!.*secret)/,
  );
});
