import { randomBytes } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { openClient } from "../packages/host/src/client.ts";
import { connectHttp } from "../packages/host/src/session/node-http.ts";
import { openSession } from "../packages/host/src/session/open.ts";
import { startRelay } from "../packages/relay/src/server.ts";
import { Author } from "../packages/relay/test/author.ts";
import { lacksChromium, launchChromium } from "./support/chromium.ts";
import { newUser, ROOT, serveRelay, start } from "./support/cli.ts";
import { closedPort, lacksNginx, serveNginx } from "./support/nginx.ts";
import { BUILD_MS, buildReleased, lacksReleased, RELEASED_PROGRAM, releasedSdk } from "./support/released.ts";
import { atEnd } from "./support/scratch.ts";

const token = "test-sign-up-token";
const LARGEST_TEXT = randomBytes(2 ** 19).toString("hex");

async function person(open = openClient, user = newUser()) {
  const notices = [];
  const client = await open({ env: user.env, cwd: user.cwd, onNotice: (notice) => notices.push(notice) });
  onTestFinished(() => client.close());
  return { ...user, client, notices };
}

const messages = async ({ tasks }, id) =>
  (await tasks.activity.list(id)).entries.flatMap(({ message }) => message ?? []);

/** What a page in Chromium makes of a comment of the largest size. */
async function commentFromBrowser(url) {
  const server = start(process.execPath, [join(ROOT, "examples/browser/serve.mjs"), "0"], { env: {} });
  const [browser, [site]] = await Promise.all([launchChromium(), server.printed(/http:\S+(?=\n)/)]);
  const tab = await browser.newPage();
  onTestFinished(() => tab.close());
  await tab.goto(site);
  return tab.evaluate(
    async (relay) => {
      // Vitest would rewrite a plain import().
      const { openClient } = await new Function('return import("openmates-tasks/browser")')();
      const { tasks, sync } = await openClient({ relay });
      await tasks.create({ title: "From a browser" });
      const error = await tasks.activity.add("1", { message: "x".repeat(2 ** 20) }).catch((error) => error);
      const [{ queued, rejected, head }] = (await sync()).projects;
      return { code: error.code, queued, rejected: rejected.length, head };
    },
    { url, token },
  );
}

describe.skipIf(lacksNginx())("behind nginx", () => {
  let nginx: string;

  beforeAll(async () => {
    const relay = await startRelay({ database: ":memory:", signupToken: token });
    atEnd(relay.close);
    const pass = `proxy_pass ${relay.url}/;`;
    nginx = await serveNginx({
      plain: pass,
      small: `client_max_body_size 100k; ${pass}`,
      firewall: `if ($content_length ~ "......") { return 403; } ${pass}`,
      impatient: `proxy_read_timeout 1200ms; ${pass}`,
      limited: "add_header Retry-After 600 always; return 429;",
      login: "return 401;",
      denied: "deny all;",
      missing: "return 404;",
      moved: "return 301 /plain/;",
      portal: 'default_type text/html; return 200 "<h1>Sign in</h1>";',
      down: `proxy_pass http://127.0.0.1:${await closedPort()};`,
      late: "return 504;",
    });
  });

  test.for(["plain", "small", "firewall"])("a move, an import, a file and the largest text pass: %s", async (name) => {
    const { client, cwd, notices } = await person();
    const data = randomBytes(2 ** 20 + 5);
    await client.tasks.create({ title: "Large", description: LARGEST_TEXT });
    await client.tasks.activity.add("1", { message: "Before", attach: [{ name: "before", data }] });
    const rows = [1, 2, 3].map((row) => `Row ${row},${LARGEST_TEXT.slice(0, 400_000)}`);
    writeFileSync(join(cwd, "rows.csv"), ["title,description", ...rows].join("\n"));

    await client.relay.use(`${nginx}/${name}`, { token });
    await client.tasks.activity.add("1", { message: LARGEST_TEXT, attach: [{ name: "after", data }] });
    await client.tasks.import(join(cwd, "rows.csv"));

    for (const file of ["before", "after"])
      expect(data.equals(await (await client.tasks.attachments.get("1", file)).bytes())).toBe(true);
    expect((await messages(client, "1")).at(-1) === LARGEST_TEXT).toBe(true);
    expect((await client.tasks.list()).tasks).toHaveLength(4);
    expect((await client.verify()).head).toBe((await client.projects.health()).head);
    expect(notices.filter(({ kind }) => kind === "rejected")).toEqual([]);
  });

  test.for([
    ["limited", "RATE_LIMITED", /proxy .* no more requests now \(HTTP 429\)/],
    ["login", "RELAY_UNREACHABLE", /proxy .* asks for a login \(HTTP 401\)/],
    ["denied", "RELAY_UNREACHABLE", /proxy .* refuses this request \(HTTP 403\)/],
    ["missing", "RELAY_UNREACHABLE", /404\. Check that this is a relay's address/],
    ["moved", "RELAY_UNREACHABLE", /redirects to http:\/\/127\.0\.0\.1:\d+, and no redirect is followed/],
    ["portal", "RELAY_UNREACHABLE", /may want you to sign in/],
    ["down", "RELAY_UNREACHABLE", /502\. It may be down behind its proxy/],
    ["late", "RELAY_UNREACHABLE", /504\. A proxy gave up waiting/],
  ])("the proxy's own answer is named, and never taken for a limit on size: %s", async ([name, code, cause]) => {
    const { signer } = new Author();
    const transport = await connectHttp({ url: `${nginx}/${name}` }, signer);
    onTestFinished(transport.close);
    const large = { commit: Buffer.from("{}"), signature: Buffer.alloc(64), parts: [Buffer.alloc(2 ** 21)] };
    const failure = { code, message: expect.stringMatching(cause) };

    await expect(transport.pull("ee".repeat(32), 0)).rejects.toMatchObject(failure);
    await expect(transport.push("ee".repeat(32), large, 0)).rejects.toMatchObject(failure);
  });

  test("a proxy that ends long waits early is no outage to a watcher", async () => {
    const { client, env } = await person();
    await client.relay.use(`${nginx}/impatient`, { token });
    const session = await openSession({ env });
    onTestFinished(() => session.close());
    const project = await session.project();
    await project.sync();
    const transport = await project.transport();
    const { wait } = transport;
    let waits = 0;
    transport.wait = (...call) => {
      if (++waits === 2) void client.tasks.create({ title: "After a 504" });
      return wait(...call);
    };

    const seen = [];
    for await (const { online, changes } of project.watch()) {
      seen.push(online);
      if (changes.length > 0) break;
    }

    expect(seen).toEqual([true, true]);
  });

  test.skipIf(lacksChromium())("a browser, which is shown no 413, finds the size that passes", async () => {
    expect(await commentFromBrowser(`${nginx}/small`)).toMatchObject({ code: undefined, queued: 0, rejected: 0 });
  });

  describe.skipIf(lacksReleased)("with version 0.1.0", () => {
    let old: Awaited<ReturnType<typeof serveRelay>>;
    let url: string;

    beforeAll(async () => {
      await buildReleased();
      old = await serveRelay({ program: RELEASED_PROGRAM });
      url = `${await serveNginx({ plain: `proxy_pass ${old.url}/;` })}/plain`;
    }, BUILD_MS);

    test("what its relay cannot take in pieces is named and kept, blocks nothing, and can be sent later", async () => {
      const user = newUser();
      const released = await person(releasedSdk().openClient, user);
      for (const title of ["One", "Two", "Three"])
        await released.client.tasks.create({ title, description: LARGEST_TEXT.slice(0, 500_000) });
      const { client, notices } = await person(openClient, user);
      await client.relay.use(url, { token });
      // The released client takes the refusal for an outage, and queues the comment with another behind it.
      for (const message of [LARGEST_TEXT, "Behind it"]) await released.client.tasks.activity.add("1", { message });
      const cause = expect.stringMatching(/proxy .* refuses a request of \d+ kB \(HTTP 413\).*client_max_body_size/);
      const refusal = { code: "LIMIT_EXCEEDED", message: cause };

      expect(await client.tasks.claim("2")).toMatchObject({ status: "in_progress" });
      await expect(client.tasks.edit("3", { description: LARGEST_TEXT })).rejects.toMatchObject(refusal);
      const attach = [{ name: "large", data: randomBytes(2 ** 21) }];
      await expect(client.tasks.activity.add("1", { message: "File", attach })).rejects.toMatchObject(refusal);

      expect(notices).toContainEqual(expect.objectContaining({ kind: "rejected", message: cause }));
      expect(await messages(client, "1")).toEqual(["Behind it"]);
      expect(await client.projects.health()).toMatchObject({ queued: 0, rejected: [{}, {}] });

      await old.stop();
      old = await serveRelay({ database: old.database, port: Number(new URL(old.url).port) });
      expect((await client.sync({ retryRejected: true })).projects).toMatchObject([{ queued: 0, rejected: [] }]);
      expect((await messages(client, "1")).at(-1) === LARGEST_TEXT).toBe(true);
      expect((await client.tasks.show("3")).description === LARGEST_TEXT).toBe(true);
      expect((await released.client.tasks.create({ title: "From 0.1.0" })).pending).toBe(false);
    });
  });
});
