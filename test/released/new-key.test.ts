import { beforeAll, describe, expect, test } from "vitest";
import { BUILD_MS, buildReleased, lacksReleased } from "../support/released.ts";
import { titles } from "../support/team.ts";
import { admit, operatedRelay, person, use } from "./scene.ts";

describe.skipIf(lacksReleased)("with the release 0.1.0", () => {
  beforeAll(buildReleased, BUILD_MS);

  test("its folder's key and account are replaced on its relay, and a member who still runs it follows", async () => {
    const [relay, alice, bob] = await Promise.all([operatedRelay("old"), person("alice", "old"), person("bob", "old")]);
    await alice.client.tasks.create({ title: "Before" });
    await use(alice, relay);
    await admit(alice, bob);
    await alice.client.recovery.create();
    await alice.install("new");

    await alice.client.devices.renew();
    await alice.client.account.replace({ confirm: true });
    await alice.client.tasks.create({ title: "After" });
    await bob.client.tasks.create({ title: "Bob's" });

    for (const one of [alice, bob]) {
      expect(await titles(one)).toEqual(["After", "Before", "Bob's"]);
      await one.client.verify();
    }
  });
});
