import { describe, expect, test } from "vitest";
import { newUser, serveRelay } from "./support/cli.ts";
import { IS_WINDOWS } from "./support/needs.ts";
import { freshPostgres, lacksPostgres } from "./support/postgres.ts";

async function watching(user, flags = []) {
  const watch = user.start(["tasks", "watch", ...flags]);
  await expect.poll(() => watch.output.stderr, { timeout: 10_000 }).toContain("Watching");
  return watch;
}

const events = ({ stdout }) =>
  stdout
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));

test.skipIf(IS_WINDOWS)(
  "with no relay set up, watch shows other commands' changes harmlessly, and Ctrl-C ends it cleanly",
  async () => {
    const user = newUser();
    const watch = await watching(user);

    await user.text(["tasks", "create", "Clear \x1b[2J"]);
    await user.text(["tasks", "activity", "add", "1", "--message", "Looks fine"]);
    await watch.printed(/Looks fine/);

    const { status, stdout } = await watch.stop("SIGINT");
    expect(status).toBe(0);
    expect(stdout).toMatch(/^TASK-1 Clear .*created it/);
    expect(stdout).not.toContain("\x1b");
  },
);

describe.skipIf(lacksPostgres)("two relay processes on one Postgres", () => {
  test("a watcher on one hears of writes through the other, and catches up after its own was killed", async () => {
    const database = await freshPostgres();
    const [one, two] = await Promise.all([serveRelay({ database }), serveRelay({ database })]);
    const [ann, bob] = [newUser(), newUser()];
    await ann.text(["relay", "use", one.url, "--token", one.token]);
    const { code } = await ann.json(["projects", "invite"]);
    await bob.text(["projects", "join", code, "--name", "Bob"]);
    await ann.text(["sync"]);
    await bob.text(["sync"]);
    await bob.text(["relay", "use", two.url, "--project", "default"]);
    const watch = await watching(bob, ["--json"]);

    await ann.text(["tasks", "create", "Live"]);
    await watch.printed(/Live/);
    await two.stop("SIGKILL");
    await ann.text(["tasks", "create", "Missed"]);
    await ann.text(["tasks", "done", "1"]);
    await serveRelay({ database, port: Number(new URL(two.url).port) });
    await watch.printed(/"next_status":"done".*\n/);

    expect(events(await watch.stop()).map(({ type, short_id }) => `${type} ${short_id}`)).toEqual([
      "created TASK-1",
      "created TASK-2",
      "updated TASK-1",
    ]);
  }, 60_000);
});
