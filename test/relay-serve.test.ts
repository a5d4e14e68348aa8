import { describe, expect, test } from "vitest";
import { newUser } from "./support/cli.ts";
import { IS_WINDOWS } from "./support/needs.ts";
import { freshPostgres, lacksPostgres } from "./support/postgres.ts";

const DATABASES = [
  { name: "its default SQLite file", skip: false, env: async () => ({}) },
  { name: "DATABASE_URL", skip: lacksPostgres, env: async () => ({ DATABASE_URL: await freshPostgres() }) },
];

describe("relay serve", () => {
  for (const { name, skip, env } of DATABASES) {
    test.skipIf(skip || IS_WINDOWS)(
      `on ${name}, it prints a token once, stops cleanly, and keeps what it took`,
      async () => {
        const [operator, user] = [newUser(await env()), newUser()];
        await user.json(["tasks", "create", "Before the move"]);
        const first = operator.start(["relay", "serve", "--port", "0"]);
        const [, url, token] = await first.printed(/relay use (\S+) --token (\S+)\n/);

        expect(await user.error(["relay", "use", url])).toMatchObject({ code: "UNAUTHORIZED" });
        await user.json(["relay", "use", url, "--token", token]);
        const { task } = await user.json(["tasks", "create", "After the move"]);
        const stopped = await first.stop();
        const second = operator.start(["relay", "serve", "--port", new URL(url).port, "--json"]);
        const [greeting] = await second.printed(/.*\n/);

        expect(task).toMatchObject({ short_id: "TASK-2", pending: false });
        expect([stopped.status, stopped.stderr.includes(token)]).toEqual([0, false]);
        expect(JSON.parse(greeting)).toEqual({ url, signup_token: null });
        expect((await user.json(["tasks", "claim", "2"])).task.status).toBe("in_progress");
        expect((await second.stop("SIGINT")).status).toBe(0);
      },
    );
  }

  test("a bad port or database is a clear error", async () => {
    const { error } = newUser();
    const serve = (...flags) => error(["relay", "serve", ...flags]);

    expect((await serve("--port", "70000")).message).toContain("port");
    expect((await serve("--database", "mysql://localhost/tasks")).message).toContain("postgres://");
    expect((await serve("--database", "no/such/folder.db")).message).toContain("no/such/folder.db");
  });
});
