import { describe, expect, test } from "vitest";
import { serveRelay } from "../../../test/support/cli.ts";
import { lacksPrograms, SANDBOX } from "../../../test/support/needs.ts";
import { until } from "../../../test/support/runner.ts";
import { admit } from "../../../test/support/team.ts";
import { openClient } from "../../host/src/index.ts";
import { toolComputer } from "./tool-computer.ts";

const CONFLICT = { code: "VERSION_CONFLICT" };

async function twoMembers() {
  const relay = await serveRelay();
  const [alice, bob] = [await toolComputer({ name: "alice", remote: true }), await toolComputer({ name: "bob" })];
  await alice.cli("relay", "use", relay.url, "--token", relay.token);
  await admit(alice, bob);
  await bob.client.projects.link((await bob.client.projects.list()).projects.at(-1).project_id);
  /** Has Alice's computer hand in a file of that name. */
  async function handIn(file) {
    const { task_id } = await alice.client.tasks.create({ title: `[write ${file}]` });
    await alice.client.tasks.run(task_id);
    await alice.becomes(task_id, "awaiting_approval");
    return task_id;
  }
  return { alice, bob, handIn, merged: () => alice.inRemote("ls-tree", "--name-only", "main") };
}

describe.skipIf(lacksPrograms("git", ...SANDBOX))("who may merge", () => {
  const isHeld = ({ client }, id) => until(async () => (await client.tasks.review(id)).held_approval);

  test("an untrusted member's approval waits in the owner's inbox", async () => {
    const { alice, bob, handIn, merged } = await twoMembers();
    await alice.serve();
    const id = await handIn("a");
    // Naming oneself is not being asked.
    await bob.client.tasks.submit(id, { reviewer: "bob" });
    await bob.client.tasks.approve(id);

    expect(await isHeld(bob, id)).toEqual({ approved_by: "bob" });
    expect(await bob.client.tasks.show(id)).toMatchObject({ status: "awaiting_approval", merge_status: "unmerged" });
    expect(await bob.cli("tasks", "review", id)).toContain("The merge waits for alice");
    expect((await alice.client.inbox()).items).toMatchObject([
      { kind: "review", detail: "bob approved it, and the merge waits for you." },
      { kind: "comment", by: "bob" },
    ]);
    expect(merged()).toBe("");

    await alice.client.tasks.approve(id);
    await alice.becomes(id, "done");
    expect(merged()).toBe("a");
  });

  test("one who was asked merges that task alone, and trust --merge trusts no text", async () => {
    const { alice, bob, handIn, merged } = await twoMembers();
    await alice.serve();
    const [asked, other] = [await handIn("a"), await handIn("b")];
    await alice.client.tasks.submit(asked, { reviewer: "bob" });
    await bob.client.tasks.approve([asked, other]);
    await alice.becomes(asked, "done");
    await isHeld(alice, other);
    expect(merged()).toBe("a");

    await alice.client.runner.trust("bob", { merge: true });
    await alice.becomes(other, "done");
    expect(merged()).toBe("a\nb");
    const { task_id } = await bob.client.tasks.create({ title: "His own", autoClaim: true });
    await alice.reaches(task_id, "needs_approval");
  });
});

describe.skipIf(lacksPrograms("git", ...SANDBOX))("an approval without a hash", () => {
  const waits = ({ client }, number) =>
    until(async () => (await client.runs.list({ state: "needs_approval" })).runs[0]?.short_id === `TASK-1.${number}`);

  test("does not cover a run that replaced the one shown", async () => {
    const { alice, bob } = await twoMembers();
    await alice.serve();
    await bob.client.tasks.create({ title: "Harmless" });
    await bob.client.tasks.run("1", { on: "alice-pc" });
    await waits(alice, 1);
    expect(await alice.cli("runs", "show", "1")).toContain("Harmless");

    await bob.client.runs.stop("1");
    await bob.client.tasks.edit("1", { title: "[write unseen]" });
    await alice.client.sync();
    await alice.client.inbox.read("1");
    await bob.client.tasks.run("1", { on: "alice-pc" });
    await waits(alice, 2);
    expect((await alice.client.inbox()).items).toMatchObject([{ kind: "run_approval", unread: true }]);
    const agent = await openClient({ env: alice.env, cwd: alice.folder, caller: { ai: "codex" } });
    await agent.runs.show("1");
    await agent.close();
    await expect(alice.client.runs.approve("1")).rejects.toMatchObject(CONFLICT);
    expect(alice.starts()).toEqual([]);

    await alice.client.runs.show("1");
    await alice.client.runs.approve("1");
    await alice.reaches("1", "succeeded");
  });

  test("is not offered for a request of which a part cannot be shown", async () => {
    const { alice, bob } = await twoMembers();
    const stop = await alice.serve();
    await bob.client.tasks.create({ title: "Harmless", description: "[write unseen]", autoClaim: true });
    await waits(alice, 1);
    await stop();
    await bob.client.tasks.edit("1", { description: "Put back once she has looked" });

    expect((await alice.client.runs.show("1")).run.approval).toBeNull();
  });

  test("does not cover a commit that replaced the one shown, unless you submitted it", async () => {
    const { alice, bob, handIn, merged } = await twoMembers();
    await alice.client.runner.trust("bob");
    await alice.serve();
    async function replaced(file) {
      const id = await handIn(file);
      await alice.client.tasks.review(id);
      await bob.client.tasks.reject(id, { message: `[write ${file}2]` });
      await alice.reaches(id, "succeeded", ({ short_id }) => short_id.endsWith(".2"));
      await expect(alice.client.tasks.approve(id)).rejects.toMatchObject(CONFLICT);
      return id;
    }

    const first = await replaced("a");
    expect(merged()).toBe("");
    await alice.client.tasks.approve(first, { commit: (await bob.client.tasks.review(first)).commit });
    await alice.becomes(first, "done");

    const second = await replaced("b");
    await alice.client.tasks.skip(second);
    await alice.client.tasks.submit(second);
    await alice.client.tasks.approve(second);
    await alice.becomes(second, "done");
    expect(merged()).toBe("a\na2\nb\nb2");
  });
});
