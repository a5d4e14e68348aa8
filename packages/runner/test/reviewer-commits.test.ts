import { rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { writeFile } from "../../../test/support/agents/index.ts";
import { lacksPrograms, SANDBOX } from "../../../test/support/needs.ts";
import { until } from "../../../test/support/runner.ts";
import { reviewComputer, reviewTeam } from "./review-computer.ts";

describe.skipIf(lacksPrograms("git", ...SANDBOX))("a reviewer's own commit", { timeout: 60_000 }, () => {
  test("is checked and handed in by submit, and until then approve refuses", async () => {
    const computer = await reviewComputer({ remote: true });
    const { client, cli, amend, inRemote } = computer;
    await client.runner.configure({ check: "! grep -r broken hello" });
    const first = await computer.handIn("echo bonjour > hello");
    await client.tasks.submit("1");
    expect(await client.tasks.review("1")).toMatchObject({ commit: first.commit, branch_moved: false, request: null });

    amend("hello", "broken\n");
    expect(await cli("tasks", "review", "1")).toContain("To hand them in: openmates tasks submit TASK-1");
    const refused = await computer.startCli("tasks", "approve", "1").done;
    expect(refused.status).not.toBe(0);
    expect(refused.stderr).toContain("openmates tasks submit TASK-1");
    await expect(client.tasks.submit("1")).rejects.toThrow(/The check does not pass.*broken/s);
    expect(await computer.comments("1")).not.toContain("hello:broken");
    writeFile(computer.worktree("TASK-1", "hello"), "Bonjour\n");
    await expect(client.tasks.submit("1")).rejects.toThrow("not committed: hello");
    expect(await client.tasks.review("1")).toMatchObject({ commit: first.commit, branch_moved: true });

    amend("hello", "Bonjour\n");
    writeFile(computer.worktree("TASK-1", "forgotten"), "");
    await cli("tasks", "submit", "1");
    expect((await client.tasks.review("1")).left_out).toMatchObject([{ path: "forgotten" }]);
    rmSync(computer.worktree("TASK-1", "forgotten"));
    await expect(client.tasks.approve("1", { commit: first.commit })).rejects.toMatchObject({
      code: "VERSION_CONFLICT",
    });
    const second = await client.tasks.review("1", { diff: true });
    expect(second).toMatchObject({ branch_moved: false, request: null, check: { passed: true } });
    expect(second.diff.text).toContain("+Bonjour");
    expect(await client.tasks.approve("1")).toMatchObject({ status: "done" });
    expect(inRemote("show", "main:hello")).toBe("Bonjour");
    expect(inRemote("log", "--format=%b", "main")).toContain("Co-authored-by: Reviewer <reviewer@example.com>");
  });

  test("brings no credential along unless it is included, and is not handed in by an agent", async () => {
    const computer = await reviewComputer();
    const { client, env } = computer;
    const { commit } = await computer.handIn("echo bonjour > hello");
    computer.amend("hello", "Bonjour\n");
    env.CODEX_THREAD_ID = crypto.randomUUID();
    await computer.cli("tasks", "submit", "1");
    delete env.CODEX_THREAD_ID;
    computer.amend(".env", "KEY=1");
    await expect(client.tasks.submit("1")).rejects.toThrow("credentials: .env");
    expect(await client.tasks.review("1")).toMatchObject({ commit, left_out: [{ path: ".env" }] });
    await client.tasks.include("1", ".env");
    await client.tasks.submit("1");
    expect((await client.tasks.review("1", { diff: true })).diff.text).toMatch(/KEY=1.*Bonjour/s);
  });

  test("counts after a run that changed nothing, and with a newer base merged in", async () => {
    const computer = await reviewComputer();
    const { client, git } = computer;
    await computer.handIn("");
    computer.commit("newer", "");
    computer.amend("mine", "");
    git("-C", computer.worktree("TASK-1"), "merge", "--no-edit", "main");
    await expect(client.tasks.approve("1")).rejects.toThrow("not handed in");
    expect(await client.tasks.submit("1")).toMatchObject({ merge_status: "unmerged" });
    expect((await client.tasks.review("1")).diff.files).toMatchObject([{ path: "mine" }]);
    await client.tasks.approve("1");
    expect(git("ls-files")).toBe("mine\nnewer\n");
  });

  test("is fetched from the published branch, and joined with one made here", async () => {
    const computer = await reviewComputer({ remote: true });
    const { client, git, amend, inRemote } = computer;
    await computer.handIn("echo bonjour > hello");
    await client.tasks.publish("1");
    const clone = join(computer.root, "clone");
    git("clone", "--branch", "openmates/TASK-1", computer.bare, clone);
    amend("there", "", clone);
    git("-C", clone, "push");
    expect(await client.tasks.approve("1")).toMatchObject({ merge_status: "failed" });
    amend("here", "");
    await client.tasks.submit("1");
    const { commit } = await client.tasks.review("1");
    await client.tasks.publish("1");
    expect(inRemote("rev-parse", "openmates/TASK-1")).toBe(commit);
    await client.tasks.approve("1");
    expect(inRemote("ls-tree", "--name-only", "main")).toBe("hello\nhere\nthere");
  });

  test("is not dropped if it was pushed on top of an earlier hand-in", async () => {
    const computer = await reviewComputer({ remote: true });
    const { client, git, amend, inRemote } = computer;
    await computer.handIn("echo bonjour > hello; touch wrong");
    await client.tasks.publish("1");
    const clone = join(computer.root, "clone");
    git("clone", "--branch", "openmates/TASK-1", computer.bare, clone);
    amend("there", "", clone);
    git("-C", clone, "push");
    computer.commit("newer", "");
    git("push", "origin", "main");
    computer.does("1", "rm wrong; echo salut > hello");
    await client.tasks.reject("1", { message: "Not so" });
    await client.tasks.run("1");
    await client.tasks.review("1");
    expect((await client.tasks.approve("1")).not_merged.message).toContain("not handed in");
    await client.tasks.submit("1");
    expect((await client.tasks.review("1")).diff.files).toMatchObject([{ path: "hello" }, { path: "there" }]);
    await client.tasks.approve("1");
    expect(inRemote("ls-tree", "--name-only", "main")).toBe("hello\nnewer\nthere");
    expect(inRemote("show", "main:hello")).toBe("salut");
  });

  test("after a run that changed nothing stops an approval from another device", async () => {
    const { alice, bob } = await reviewTeam();
    await alice.handIn("");
    await alice.client.runner.trust("bob");
    alice.amend("mine", "");
    await alice.client.tasks.review("1");
    await until(async () => (await bob.client.tasks.review("1")).branch_moved);
    await expect(bob.client.tasks.approve("1")).rejects.toThrow("not handed in");
    await bob.client.tasks.submit("1");
    await until(async () => (await bob.client.tasks.review("1")).commit);
    await bob.client.tasks.approve("1");
    await alice.becomes("1", "done");
    expect(alice.git("ls-files")).toBe("mine\n");
  });

  test("stops an approval from another device, and is shown only on a trusted member's word", async () => {
    const { alice, bob } = await reviewTeam();
    const { commit } = await alice.handIn("echo bonjour > hello");
    await alice.client.runner.trust("bob", { merge: true });
    alice.amend("private", "");
    const review = () => bob.client.tasks.review("1");
    await bob.client.tasks.approve("1");
    expect(await until(async () => (await review()).merge.error)).toContain("not handed in");
    expect(alice.git("ls-tree", "--name-only", "main")).toBe("");

    await bob.client.tasks.submit("1");
    expect(await until(async () => (await review()).request.error)).toContain("whose text they trust");
    await alice.client.runner.trust("bob");
    await bob.client.tasks.submit("1");
    await until(async () => (await review()).commit !== commit);
    await bob.client.tasks.approve("1");
    await alice.becomes("1", "done");
    expect(alice.git("ls-files")).toBe("hello\nprivate\n");
  });
});
