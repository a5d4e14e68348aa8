import { createPublicKey, randomUUID, verify } from "node:crypto";
import { EventEmitter, once } from "node:events";
import { createServer } from "node:http";
import { describe, expect, onTestFinished, test } from "vitest";
import { postgresCluster } from "../../../test/support/postgres.ts";
import { scratchFolder } from "../../../test/support/scratch.ts";
import { pushService, subscriptionOf } from "../../../test/support/web-push.ts";
import { Sqlite } from "../../sqlite/src/sqlite.ts";
import { openEmbeddedTransport } from "../src/embedded.ts";
import { isPushService, pushSender } from "../src/web-push/services.ts";
import { pushHeaders, vapidPair } from "../src/web-push/vapid.ts";
import { Waker } from "../src/web-push/waker.ts";
import { DATABASES, failure, openRelay } from "./setups.ts";

const HOUR_MS = 3_600_000;
const eventually = (read) => expect.poll(read, { timeout: 20_000, interval: 10 });

test("only the known push services are addresses, over HTTPS on port 443", () => {
  const good = [
    "https://fcm.googleapis.com/fcm/send/a:b",
    "https://FCM.googleapis.com:443/wp/a",
    "https://jmt17.google.com/fcm/send/a",
    "https://updates.push.services.mozilla.com/wpush/v2/a",
    "https://web.push.apple.com/a",
    "https://wns2-par02p.notify.windows.com/w/?token=a%2b",
  ];
  const bad = [
    "",
    "fcm.googleapis.com/a",
    "http://fcm.googleapis.com/a",
    "https://fcm.googleapis.com:8443/a",
    "https://user@fcm.googleapis.com/a",
    "https://fcm.googleapis.com@example.com/a",
    "https://fcm.googleapis.com.example.com/a",
    "https://example.com\\.push.apple.com/a",
    "https://example.com/#.push.apple.com",
    "https://storage.googleapis.com/a",
    "https://localhost/a",
    "https://127.0.0.1/a",
    "https://[::1]/a",
  ];
  expect([...good, ...bad].filter(isPushService)).toEqual(good);
});

test("a push has no body, and follows no redirect", async () => {
  const asked = [];
  const server = createServer((request, response) => {
    asked.push([request.method, request.url, request.headers["content-length"], request.headers.ttl]);
    response.writeHead(307, { location: "/elsewhere" }).end("Moved");
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => server.close().closeAllConnections());
  expect(await pushSender()(`http://127.0.0.1:${server.address().port}/push`, { ttl: "1" })).toBe(307);
  expect(asked).toEqual([["POST", "/push", "0", "1"]]);
});

test("a VAPID token is signed by the device's key, and is kept for hours but never until it expires", () => {
  const [subscription, headersOf, now] = [subscriptionOf("phone"), pushHeaders(), 1_800_000_000];
  const { authorization, ...others } = headersOf(subscription, now);
  const [, header, claims, signature, key] = /^vapid t=([\w-]+)\.([\w-]+)\.([\w-]+), k=([\w-]{87})$/.exec(
    authorization,
  );
  const json = (part) => JSON.parse(Buffer.from(part, "base64url").toString());
  expect(json(header)).toEqual({ typ: "JWT", alg: "ES256" });
  expect(json(claims)).toEqual({ aud: "https://fcm.googleapis.com", exp: now + 43_200, sub: subscription.contact });
  const { privateKey, publicKey } = vapidPair(subscription.key);
  const verifier = { key: createPublicKey(privateKey), dsaEncoding: "ieee-p1363" };
  expect(verify("sha256", Buffer.from(`${header}.${claims}`), verifier, Buffer.from(signature, "base64url"))).toBe(
    true,
  );
  expect([key, others]).toEqual([publicKey, { ttl: "86400", urgency: "high", topic: "wake" }]);
  expect(headersOf(subscription, now + 3600).authorization).toBe(authorization);
  expect(headersOf(subscription, now + 30_000).authorization).not.toBe(authorization);
});

test("a device's own relay keeps the schema that 0.1.0 opens", async () => {
  const file = `${scratchFolder()}/relay.db`;
  await (await openEmbeddedTransport(file, "device")).close();
  await (await Sqlite.open(file, { migrations: [""] })).close();
  await openRelay(file);
  expect(await failure(Sqlite.open(file, { migrations: [""] }))).toMatchObject({ code: "UPGRADE_REQUIRED" });
  await (await openEmbeddedTransport(file, "device")).close();
});

for (const { name, skip, fresh } of DATABASES) {
  describe.skipIf(skip)(`web push on ${name}`, () => {
    async function wakingRelay(location, gapMs = 0) {
      const [service, errors] = [pushService(), []];
      const onError = ({ message }) => errors.push(message);
      const webPush = (context) => new Waker(context, onError, { send: service.send, gapMs });
      return { ...(await openRelay(location, { webPush })), service, errors };
    }

    async function team(gapMs = 0) {
      const location = await fresh();
      const world = await wakingRelay(location, gapMs);
      const owner = await world.author().found();
      const [bob, carol] = [await owner.admit(world.author()), await owner.admit(world.author())];
      const ask = (who, request) => who.transport.webPush(owner.project, request);
      const subscribe = (who, label) => ask(who, { action: "subscribe", ...subscriptionOf(label) });
      await Promise.all([subscribe(owner, "owner"), subscribe(bob, "bob"), subscribe(carol, "carol")]);
      const task = randomUUID();
      async function wake(wakes, signed = owner.sign([owner.creation()])) {
        const named = wakes.map(([{ account }, more]) => ({ account, task, ...more }));
        const reply = await owner.transport.push(owner.project, signed, owner.head.seq, { wakes: named });
        owner.head = reply.head;
        return reply;
      }
      const owed = async () => (await world.database.query("SELECT 1 FROM subscriptions WHERE owed > 0")).length;
      return { ...world, location, owner, bob, carol, task, ask, subscribe, wake, owed };
    }

    test("wakes those whom a landed commit names, and not the device that wrote it", async () => {
      const { relay, service, errors, author, owner, bob, carol, ask, wake } = await team();
      const subscribing = (who, more) => failure(ask(who, { action: "subscribe", ...subscriptionOf("x"), ...more }));
      for (const bad of [{ endpoint: "https://127.0.0.1/" }, { key: "00".repeat(32) }, { contact: "me" }])
        expect(await subscribing(bob, bad)).toMatchObject({ code: "INVALID_INPUT" });
      expect(await subscribing(author())).toMatchObject({ code: "PROJECT_NOT_FOUND" });
      expect((await wake([[carol]], owner.sign([owner.creation()], { epoch: 7 }))).refusal).toBeDefined();

      // The write does not wait for a push service that hangs.
      const answers = new EventEmitter();
      service.answer = async () => (await once(answers, "status"))[0];
      await wake([[bob], [owner], [author()]]);
      await eventually(service.woken).toEqual(["bob"]);
      answers.emit("status", 201);
      await relay.close();
      expect([service.woken(), errors]).toEqual([["bob"], []]);
    });

    test("holds back what comes too soon, as one push that outlasts a restart, unless the device has seen it", async () => {
      const { relay, location, service, owner, bob, carol, ask, wake, owed } = await team(HOUR_MS);
      await wake([[bob], [carol]]);
      await eventually(async () => [service.woken().length, await owed()]).toEqual([2, 0]);
      for (let round = 0; round < 3; round++) await wake([[bob]]);
      await wake([[bob], [carol]]);
      await eventually(owed).toBe(2);
      await ask(bob, { action: "seen", seq: 1 });
      await ask(carol, { action: "seen", seq: owner.head.seq });
      await relay.close();
      expect(service.woken()).toHaveLength(2);

      const again = await wakingRelay(location);
      await again.relay.sweep();
      await eventually(again.service.woken).toEqual(["bob"]);
      await again.relay.close();
      expect(again.service.woken()).toEqual(["bob"]);
    });

    test("tries again after a service's failure, and drops a subscription that is gone or whose device is", async () => {
      const { service, errors, count, owner, bob, carol, task, ask, subscribe, wake, owed } = await team();
      const statuses = [503, 429, 201];
      service.answer = async () => statuses.shift();
      await wake([[bob]]);
      await eventually(async () => [service.woken().length, await owed()]).toEqual([3, 0]);
      expect(errors).toEqual([503, 429].map((status) => `fcm.googleapis.com answered a push with ${status}.`));

      for (const status of [404, 410]) {
        await subscribe(bob, "bob");
        statuses.push(status);
        await wake([[bob]]);
        await eventually(() => count("subscriptions")).toBe(2);
      }
      await ask(carol, { action: "mark", marks: [{ task, kind: "follows", value: 1, seq: 1, time: 1 }] });
      await owner.commit({ type: "member.remove", account: carol.account });
      await eventually(async () => [await count("subscriptions"), await count("wake_marks")]).toEqual([1, 0]);
      await ask(owner, { action: "unsubscribe" });
      expect(await count("subscriptions")).toBe(0);
    });

    test("applies an account's newest snoozes and follows", async () => {
      const { relay, service, bob, carol, task, ask, wake } = await team();
      const snooze = { task, kind: "snoozed", value: 2 ** 40, seq: 3, time: 1 };
      await ask(bob, { action: "mark", marks: [snooze, snooze] });
      await ask(bob, { action: "mark", marks: [{ ...snooze, value: 0, seq: 2 }] });
      await ask(carol, { action: "mark", marks: [{ task, kind: "follows", value: 1, seq: 3, time: 1 }] });
      await wake([[bob], [carol, { involved: 0 }]]);
      await eventually(service.woken).toEqual(["carol"]);
      await relay.close();
      expect(service.woken()).toEqual(["carol"]);
    });

    test("a database from before push is migrated, and keeps its logs", async () => {
      const location = await fresh();
      const old = await openRelay(location);
      const owner = await old.author().found();
      await old.relay.close();
      const undo = "DROP TABLE subscriptions; DROP TABLE wake_marks;";
      if (name === "Postgres")
        await (await postgresCluster()).query(location, `${undo} DELETE FROM openmates_migrations WHERE version = 2`);
      else {
        const { DatabaseSync } = await import("@photostructure/sqlite");
        const file = new DatabaseSync(location);
        file.exec(`${undo} PRAGMA user_version = 1`);
        file.close();
      }

      const { connect, count } = await wakingRelay(location);
      owner.transport = connect(owner);
      await owner.transport.webPush(owner.project, { action: "subscribe", ...subscriptionOf("owner") });
      expect([(await owner.log()).length, await count("subscriptions")]).toEqual([2, 1]);
    });
  });
}
