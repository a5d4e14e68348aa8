import { cpSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { newUser, serveRelay, type User } from "./support/cli.ts";
import { freshPostgres, lacksPostgres } from "./support/postgres.ts";

async function expectOneWinner(claimants: User[], id: string) {
  const results = await Promise.all(claimants.map((user) => user.run(["tasks", "claim", id, "--json"])));
  const outcomes = results.map(({ status, stderr }) => (status === 0 ? "won" : JSON.parse(stderr).error.code));
  expect(outcomes.toSorted()).toEqual([...Array(claimants.length - 1).fill("ALREADY_CLAIMED"), "won"]);

  const { task } = JSON.parse(results[outcomes.indexOf("won")].stdout);
  expect(task.status).toBe("in_progress");
  for (const { status, stderr } of results.filter((result) => result.status !== 0)) {
    expect(status).toBe(1);
    expect(JSON.parse(stderr).error.message).toContain("robin");
  }
  const { entries } = await claimants[0].json(["tasks", "activity", "list", id]);
  expect(entries.map((entry) => entry.next_status)).toEqual(["todo", "in_progress"]);
}

async function userWithTask() {
  const user = newUser({ USER: "robin" });
  await user.json(["tasks", "create", "--title", "Wanted by all"]);
  return user;
}

/** Half share a state folder. The others have a replica each, so that only the relay stands between them. */
async function raceThrough(database?: string) {
  const relay = await serveRelay({ database });
  const user = await userWithTask();
  await user.json(["relay", "use", relay.url, "--token", relay.token]);
  const apart = Array.from({ length: 16 }, () => {
    const copy = newUser();
    cpSync(user.stateDir, copy.stateDir, { recursive: true });
    return copy;
  });
  await expectOneWinner(
    apart.flatMap((copy) => [user, copy]),
    "TASK-1",
  );
  await user.json(["verify"]);
  await relay.stop();
}

describe("of 32 processes that claim one task, one gets it and the others learn who", () => {
  test("on the embedded relay", async () => expectOneWinner(Array(32).fill(await userWithTask()), "TASK-1"));
  test("on a served relay with SQLite", () => raceThrough());
  test.skipIf(lacksPostgres)("on a served relay with Postgres", async () => raceThrough(await freshPostgres()));
});
