import { beforeAll, describe, expect, test } from "vitest";
import { newUser, serveRelay } from "../support/cli.ts";
import {
  asReleased,
  BUILD_MS,
  buildReleased,
  lacksReleased,
  RELEASED_PROGRAM,
  releasedSdk,
} from "../support/released.ts";

describe.skipIf(lacksReleased)("with the release 0.1.0", () => {
  beforeAll(buildReleased, BUILD_MS);

  test("its relay is not raised", async () => {
    const relay = await serveRelay({ program: RELEASED_PROGRAM });
    const user = newUser();
    await asReleased(user).text(["relay", "use", relay.url, "--token", relay.token]);
    expect((await user.error(["projects", "upgrade"])).message).toContain("too old");
    const client = await releasedSdk().openClient({ stateDir: user.stateDir, env: user.env, cwd: user.cwd });
    expect(await client.tasks.create({ title: "Still open" })).toMatchObject({ short_id: "TASK-1" });
    await client.close();
  });
});
