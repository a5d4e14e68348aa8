import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { lacksPrograms, SANDBOX } from "../../../test/support/needs.ts";
import { processesIn, until } from "../../../test/support/runner.ts";
import { reviewComputer, reviewTeam, SERVER } from "./review-computer.ts";

const page = async (url: string) => (await fetch(url, { headers: { connection: "close" } })).text();

describe.skipIf(lacksPrograms("git", ...SANDBOX))("a preview", { timeout: 60_000 }, () => {
  test("serves each task's work from the sandbox, on a port of its own, until its verdict", async () => {
    const computer = await reviewComputer();
    const { client, folder } = computer;
    await computer.handIn("echo one > page");
    await computer.handIn("echo two > page");
    await expect(client.tasks.preview("1")).rejects.toMatchObject({ code: "NOT_CONFIGURED" });
    await client.runner.configure({ preview: "echo No such script; exit 1" });
    await expect(client.tasks.preview("1")).rejects.toThrow(/ended before it served.*No such script/s);

    await client.runner.configure({ preview: `touch ${folder}/escaped; ${SERVER}` });
    const [one, again, two] = await Promise.all(["1", "1", "2"].map((id) => client.tasks.preview(id)));
    expect([await page(one.url), await page(two.url), again.url]).toEqual(["one\n", "two\n", one.url]);
    expect(existsSync(join(folder, "escaped"))).toBe(false);
    expect((await client.tasks.review("1")).preview).toEqual({ url: one.url });

    await client.tasks.reject("1", { message: "No" });
    await client.tasks.approve("2");
    for (const id of ["1", "2"])
      expect(await client.tasks.preview(id, { follow: true })).toMatchObject({
        url: null,
        ended: "The review is over.",
      });
    await expect(client.tasks.preview("1")).rejects.toThrow("no run whose work awaits review");
    await until(() => processesIn(computer.worktree("TASK-1")).length === 0, 5000);
  });

  test("cannot write a submodule, where the reviewer's git would obey it", async () => {
    const computer = await reviewComputer();
    const { client, git } = computer;
    git("update-index", "--add", "--cacheinfo", `160000,${git("rev-parse", "HEAD").trim()},library`);
    git("commit", "-m", "Add a submodule");
    await client.runner.configure({ preview: "mkdir library/.git" });
    await computer.handIn("echo one > page");
    await expect(client.tasks.preview("1")).rejects.toThrow(/Read-only|not permitted/);
  });

  test.each(["SIGINT", "SIGKILL"])("ends with its command, on %s", async (signal) => {
    const computer = await reviewComputer();
    await computer.client.runner.configure({ preview: SERVER });
    await computer.handIn("echo one > page");
    const command = computer.startCli("tasks", "preview", "1");
    const [url] = await command.printed(/http:\/\/127\.0\.0\.1:\d+\//);
    expect(await page(url)).toBe("one\n");
    expect(processesIn(computer.worktree("TASK-1"))).not.toEqual([]);
    command.child.kill(signal);
    expect((await command.done).status === 0).toBe(signal === "SIGINT");
    await until(() => processesIn(computer.worktree("TASK-1")).length === 0, 5000);
  });

  test("is started only by a person at the run's computer", async () => {
    const { alice, bob } = await reviewTeam();
    await alice.client.runner.configure({ preview: SERVER });
    await alice.handIn("echo one > page");
    expect((await bob.client.tasks.review("1")).preview).toBe(null);
    await expect(bob.client.tasks.preview("1")).rejects.toThrow("is on alice-pc");
    alice.env.CODEX_THREAD_ID = crypto.randomUUID();
    expect((await alice.startCli("tasks", "preview", "1").done).stderr).toContain("An agent cannot");
  });
});
