import { beforeAll, describe, expect, test } from "vitest";
import { BUILD_MS, buildReleased, lacksReleased } from "../support/released.ts";
import { admit, operatedRelay, person, use } from "./scene.ts";

describe.skipIf(lacksReleased)("with the release 0.1.0", () => {
  beforeAll(buildReleased, BUILD_MS);

  test("a project's key and a task's branch outlast its edits, and show once it is upgraded", async () => {
    const [alice, bob] = [await person("alice", "old"), await person("bob", "new")];
    await use(alice, await operatedRelay("old"));
    await alice.client.tasks.create({ title: "First" });
    await admit(alice, bob);
    await alice.client.projects.role("bob", "owner");
    await bob.client.projects.settings({ key: "WEB" });
    await bob.client.tasks.edit("WEB-1", { branch: "fix-login" });

    await alice.client.projects.settings({ name: "site" });
    await alice.client.tasks.edit("TASK-1", { title: "Renamed" });
    await alice.install("new");

    for (const { client } of [alice, bob])
      expect(await client.tasks.show("WEB-1")).toMatchObject({
        title: "Renamed",
        display_id: "WEB-1",
        git_branch: "fix-login",
      });
  });
});
