import { beforeAll, describe, expect, test } from "vitest";
import { newUser, serveRelay } from "./support/cli.ts";
import { asReleased, BUILD_MS, buildReleased, lacksReleased, RELEASED_PROGRAM } from "./support/released.ts";

/** Alice with a version 1 project, which every version can share, and a token that she has just revoked. */
async function afterRemoval(relay, bob) {
  const alice = newUser();
  await asReleased(alice).text(["tasks", "create", "First"]);
  await asReleased(alice).text(["relay", "use", relay.url, "--token", relay.token]);
  const { code } = await alice.json(["projects", "invite"]);
  await bob.text(["projects", "join", code, "--name", "Bob"]);
  await alice.text(["tokens", "create", "--name", "ci"]);
  await bob.text(["sync"]);
  expect(await alice.text(["tokens", "revoke", "ci"])).toMatch(/Yet to confirm it: Bob\..*openmates projects heads/);
  await bob.text(["sync"]);
  return () => alice.text(["projects", "heads"]);
}

describe.skipIf(lacksReleased)("a removal is confirmed over HTTP", () => {
  beforeAll(buildReleased, BUILD_MS);

  test("by the first sync after a released client is updated", async () => {
    const bob = newUser();
    const heads = await afterRemoval(await serveRelay(), asReleased(bob));
    expect(await heads()).toMatch(
      /^The last removal was of ci,.*\nBob [^\n]* Not yet\n.*openmates verify --head \d+:/s,
    );
    await bob.text(["sync"]);
    expect(await heads()).toMatch(/\nBob .* Confirmed\n$/);
  });

  test("by a write, on a released relay", async () => {
    const bob = newUser();
    const heads = await afterRemoval(await serveRelay({ program: RELEASED_PROGRAM }), bob);
    expect(await heads()).toMatch(/\nBob .* Not yet\nThe relay is too old to keep heads/);
    await bob.text(["tasks", "create", "Second"]);
    expect(await heads()).toMatch(/\nBob .* Confirmed\n/);
  });
});
