import { expect, test } from "vitest";
import { force } from "../../../test/support/team.ts";
import { automationTeam } from "../../runner/test/automation-team.ts";

const [FIRST, SECOND] = ["a".repeat(40), "b".repeat(40)];

/** Alice's computer has handed in a commit. `reports` writes what that computer says next. */
async function handedIn() {
  const team = await automationTeam({ alice: "owner", bob: "member" });
  const { task_id } = await team.alice.client.tasks.create({ title: "Work" });
  const { version } = await team.alice.client.tasks.submit(task_id);
  await force(team.alice, [{ type: "edit", task: task_id, set: { merge: "unmerged", ran: true } }]);
  const work = { name: "TASK-1", base: "main", start: "0".repeat(40) };
  const run = { computer: team.alice.session.device.id, trigger: "sent", state: "succeeded", submittedAs: version };
  const reports = (more) =>
    force(team.alice, [
      { type: "record", kind: "run", id: `${task_id}-1`, value: { ...run, work, commit: FIRST, ...more } },
    ]);
  await reports();
  const head = async () => (await (await team.bob.session.project()).catchUp()).head.seq;
  return { ...team, reports, head };
}

test("publishing a commit does not count as having read it", async () => {
  const { bob, reports } = await handedIn();
  await bob.client.tasks.review("1");
  await reports({ commit: SECOND });
  await bob.client.tasks.publish("1", { commit: SECOND });

  await expect(bob.client.tasks.approve("1")).rejects.toMatchObject({ code: "VERSION_CONFLICT" });
});

test.each(["undelete", "a bare restore"])("an approval does not come back from the trash with %s", async (how) => {
  const { alice, bob } = await handedIn();
  const queued = async () => JSON.stringify(await alice.client.tasks.queue()).includes("TASK-1");
  const { task_id } = await bob.client.tasks.approve("1");
  expect(await queued()).toBe(true);
  await bob.client.tasks.delete("1");
  expect(await queued()).toBe(false);

  if (how !== "undelete") await force(bob, [{ type: "restore", task: task_id }]);
  else expect((await bob.client.tasks.undelete("1")).tasks).toMatchObject([{ merge_status: "unmerged" }]);
  expect(await queued()).toBe(false);
  await bob.client.tasks.approve("1");
  expect(await queued()).toBe(true);
});

test("a second approval that is held writes nothing, and says whom the merge waits for", async () => {
  const { bob, reports, head } = await handedIn();
  await bob.client.tasks.approve("1");
  await reports({ heldApproval: await head() });
  const before = await head();

  await bob.client.tasks.approve("1");
  expect(await head()).toBe(before);
  expect(bob.notices.at(-1).message).toContain("The merge waits for alice");
});

test("a refused request names its asker in the review and in the owner's inbox", async () => {
  const { alice, bob, reports, head } = await handedIn();
  const asked = { type: "publish", asked_by: "bob", needs_trust: true };
  expect((await bob.client.tasks.publish("1")).request).toMatchObject({ ...asked, state: "pending" });
  await reports({ answer: { order: await head(), error: "Refused." } });

  expect((await alice.client.tasks.review("1")).request).toMatchObject({ ...asked, state: "failed" });
  expect((await alice.client.inbox()).items).toMatchObject([
    { detail: "bob asked to publish it, which was not done." },
  ]);
});

test.each([
  [{}, null],
  [{ forge: true }, true],
  [{ forge: false }, false],
  [{ published: { commit: FIRST, head: FIRST, branch: "openmates/TASK-1" } }, false],
])("the review of a run with %o says whether publishing opens a pull request: %s", async (said, opens) => {
  const { bob, reports } = await handedIn();
  await reports(said);
  expect((await bob.client.tasks.review("1")).publication.opens_pull_request).toBe(opens);
});
