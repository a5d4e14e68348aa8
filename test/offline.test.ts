import { expect, test } from "vitest";
import { newUser, serveRelay } from "./support/cli.ts";
import { IS_WINDOWS } from "./support/needs.ts";

test.skipIf(IS_WINDOWS)(
  "work goes on through a hung relay, a lost one and a move",
  async () => {
    const [first, second] = await Promise.all([serveRelay(), serveRelay()]);
    const user = newUser();
    await user.text(["tasks", "create", "Before"]);
    await user.text(["relay", "use", first.url, "--token", first.token]);

    first.child.kill("SIGSTOP");
    expect(await user.run(["tasks", "create", "While hung"])).toMatchObject({
      status: 0,
      stderr: expect.stringMatching(/did not answer in time.*queued/),
    });
    await first.stop("SIGKILL");
    expect(await user.run(["tasks", "list"])).toMatchObject({
      stdout: expect.stringContaining("While hung"),
      stderr: expect.stringMatching(/as of about 1 minute ago/),
    });

    expect(await user.text(["projects", "health"])).toMatch(/^default: 1 write still queued.*\nRelay: http/);

    await serveRelay({ port: Number(new URL(first.url).port) });
    expect(await user.error(["sync"])).toMatchObject({ status: 3, message: expect.stringContaining("sync --repair") });
    expect(await user.text(["sync", "--repair"])).toMatch(/Gave the relay back \d+ entries/);
    await user.text(["relay", "use", second.url, "--token", second.token]);

    expect((await user.json(["sync"])).projects).toMatchObject([{ relay: second.url, queued: 0 }]);
    expect((await user.json(["tasks", "show", "2"])).task).toMatchObject({ title: "While hung", pending: false });
  },
  60_000,
);
