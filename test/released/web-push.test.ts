import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { openSession } from "../../packages/host/src/index.ts";
import { WEB_PUSH } from "../../packages/sdk/src/people/subscribers.ts";
import { subscribe } from "../../packages/sdk/src/push/subscription.ts";
import { BUILD_MS, buildReleased, lacksReleased } from "../support/released.ts";
import { subscriptionOf } from "../support/web-push.ts";
import { admit, operatedRelay, person, use } from "./scene.ts";

describe.skipIf(lacksReleased)("with the release 0.1.0", () => {
  beforeAll(buildReleased, BUILD_MS);

  test("its relay is named as too old for push and passes over wakes, and its client over push records", async () => {
    const relay = await operatedRelay("old");
    const [alice, bob] = [await person("alice", "new"), await person("bob", "old")];
    await use(alice, relay);
    await alice.client.tasks.create({ title: "First" });
    await admit(alice, bob);
    const session = await openSession({ env: alice.env, cwd: alice.cwd });
    onTestFinished(() => session.close());
    const project = await session.project();

    await expect(subscribe(project, subscriptionOf("phone"))).rejects.toMatchObject({ code: "UPGRADE_REQUIRED" });

    await bob.client.tasks.claim("1");
    await project.land(async (view) => [WEB_PUSH.put(await view.signerOf((await view.head()).seq), {})]);
    await alice.client.tasks.activity.add("1", { message: "For @bob" });
    expect((await bob.client.tasks.activity.list("1")).entries.at(-1)).toMatchObject({ message: "For @bob" });
    await bob.client.tasks.done("1");
    await bob.client.verify();
  });
});
