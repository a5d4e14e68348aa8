import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { addBridge, SERVICES, started } from "../packages/bridges/test/bridged.ts";
import { FakeNotion } from "../packages/bridges/test/services/notion.ts";
import { describeAgent, heldReply } from "./support/agents/index.ts";
import { serveRelay } from "./support/cli.ts";
import { serveGitHub } from "./support/github.ts";
import { COMPLETE, runnerComputer, until } from "./support/runner.ts";
import { admit } from "./support/team.ts";

describeAgent("codex", "a bridge in the runner", () => {
  test.each(SERVICES)(
    "takes a %s card through a failure, a question and a pull request to a merge",
    async (_, Remote) => {
      const computer = await runnerComputer({ remote: true });
      const { client, script, inRemote } = computer;
      const github = await serveGitHub(computer);
      const remote = await started(new Remote());
      await client.runner.configure({ agent: "codex", publish: true, setup: "echo No compiler here; false" });
      await addBridge(client, remote, { poll: 1, approve: true });
      const runner = computer.startCli("runner", "start");
      const card = remote.add({ title: "Greet", description: "Write a greeting." });
      const shows = (status, step = "") => until(() => card.status === status && (card.step ?? "").includes(step));
      const heard = (words) => until(() => card.comments.some(({ text }) => text.includes(words)));

      await shows("Todo", "Needs approval");
      expect(computer.model.requests).toEqual([]);
      await client.bridges.trust("eng", { author: "Planner" });
      await shows("In Progress", "Failed");
      await heard("No compiler here");

      await client.runner.configure({ setup: "none" });
      const thinking = heldReply();
      script(thinking.step);
      // Linear names nobody for what happens in an issue's first minutes.
      remote.pass(5);
      remote.edit(card, { status: "Backlog" });
      await until(() => card.step === null);
      remote.edit(card, { status: "Todo" });
      await shows("In Progress", "Working");
      thinking.release({ text: "BLOCKED: Which language?" });
      await heard("Which language?");
      await shows("In Progress", "Waiting on you");

      script({ command: "echo Hello > greeting.txt" }, COMPLETE);
      remote.say(card, "Use English");
      await shows("In Review");
      expect(github.pulls).toMatchObject([{ url: card.pullRequest, headRefName: "openmates/ENG-1" }]);
      expect(computer.told()).toContain("Use English");
      expect(existsSync(computer.worktree("ENG-1"))).toBe(true);

      remote.edit(card, { status: "Done" });
      await computer.becomes("ENG-1", "done");
      expect(inRemote("show", "main:greeting.txt")).toBe("Hello");
      await until(() => !existsSync(computer.worktree("ENG-1")) && card.step === null);
      expect(card.status).toBe("Done");
      expect((await client.runs.list()).runs.map(({ state }) => state)).toEqual(["succeeded", "failed"]);
      expect(await runner.stop()).toMatchObject({ status: 0, stderr: "" });
    },
    120_000,
  );

  test("on two computers at once, runs each card once", async () => {
    const [relay, remote] = [await serveRelay(), await started(new FakeNotion())];
    const computers = [await runnerComputer({ name: "alice" }), await runnerComputer({ name: "bob" })];
    const [alice, bob] = computers;
    await alice.cli("relay", "use", relay.url, "--token", relay.token);
    await admit(alice, bob);
    for (const { client, configure, serve } of computers) {
      await configure();
      await addBridge(client, remote, { poll: 1 });
      await client.bridges.trust("eng");
      await client.runner.trust({ all: true });
      await serve();
    }
    const cards = ["One", "Two", "Three"].map((title) => remote.add({ title }));
    await until(() => cards.every(({ status }) => status === "In Review"));
    const { runs } = await bob.client.runs.list();
    expect(runs.map(({ title }) => title).sort()).toEqual(["One", "Three", "Two"]);
    for (const { number, comments } of cards) {
      const { entries } = await bob.client.tasks.activity.list(`ENG-${number}`);
      expect(comments).toHaveLength(entries.filter(({ kind }) => kind === "comment").length);
    }
    for (const { client } of computers) await client.close();
  }, 120_000);
});
