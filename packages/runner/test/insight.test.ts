import { expect, test } from "vitest";
import { force } from "../../../test/support/team.ts";
import { automationTeam } from "./automation-team.ts";

test("insight compares a skill's runs with the same agents' runs that had none", async () => {
  const { alice, bob } = await automationTeam({ alice: "owner", bob: "member" });
  const { task_id } = await alice.client.tasks.create({ title: "Again and again" });
  const runs = [
    ["codex", "review", "succeeded", 10, 100],
    ["codex", "review", "succeeded", 30, 300],
    ["codex", null, "failed", 50, 0],
    ["codex", null, "succeeded", 70, 700],
    ["codex", null, "timed_out", 3600, 900],
    ["gemini", null, "lost", 5, 50],
    ["codex", "review", "stopped", 1, 1],
    ["codex", "review", "running", 1, 1],
  ];
  const record = ([agent, skill, state, seconds, tokens], index) => ({
    type: "record",
    kind: "run",
    id: `${task_id}-${index + 1}`,
    value: { computer: alice.session.device.id, trigger: "sent", startedAt: 1, agent, skill, state, seconds, tokens },
  });
  await force(alice, runs.map(record));
  // Only a computer's owner can say how its run went.
  await force(bob, [record(["codex", null, "succeeded", 1, 1], 2)]);

  const insight = await bob.client.runs.insight({ days: 1 });
  expect(insight.agents).toMatchObject([
    { agent: "codex", runs: 5, success_rate: 0.6, median_seconds: 50, median_tokens: 500, total_tokens: 2000 },
    { agent: "gemini", runs: 1, success_rate: 0 },
  ]);
  expect(insight.skills).toMatchObject([
    {
      skill: "review",
      runs: 2,
      success_rate: 1,
      median_seconds: 20,
      without: { runs: 3, succeeded: 1, median_seconds: 70 },
    },
  ]);
  expect([insight.with_skill.runs, insight.without_skill.runs]).toEqual([2, 4]);

  const later = bob.session.now() + 2 * 86_400;
  bob.session.now = () => later;
  expect((await bob.client.runs.insight({ days: 1 })).total).toMatchObject({ runs: 0, success_rate: null });
  expect((await bob.client.runs.insight()).total.runs).toBe(6);
});
