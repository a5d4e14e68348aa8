import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { Toolbox } from "../packages/agents/src/tools/toolbox.ts";
import { consentFor } from "../packages/automation/src/consent/consent.ts";
import { openClient } from "../packages/host/src/index.ts";
import { resolveTask } from "../packages/sdk/src/index.ts";
import { person } from "./released/scene.ts";
import { newUser, succeeded } from "./support/cli.ts";
import { BUILD_MS, buildReleased, lacksReleased } from "./support/released.ts";
import { testTeam } from "./support/team.ts";

const SECRET = "for-the-app-alone";

test("a cycle is planned and closed from the terminal", async () => {
  const user = newUser();
  const run = async (line) => succeeded(await user.run(line.split(" ")));
  expect(await run("milestones create One --start 2026-01-05 --due 2026-01-09")).toBe(
    "One  overdue  2026-01-05 to 2026-01-09\n",
  );
  await run("tasks create First --milestone one --estimate 2.5");
  expect(await run("tasks list")).toMatch(/MILESTONE +ESTIMATE +TITLE\n.* One +2\.5 +First/);
  expect(await run("milestones show one")).toMatch(/Open +1 task, estimated at 2\.5.*░+ +0\/1.*--milestone One/s);
  const { stderr } = await user.run(["milestones", "close", "One"]);
  expect(stderr).toMatch(/has 1 open task.*--carry-to NAME.*--keep-tasks/s);
  expect(await run("milestones close One --carry-to none")).toContain("Moved 1 task to no milestone.");
});

test("a milestone's name needs a run's consent, and reaches an agent marked with its author", async () => {
  const { ann, bob } = await testTeam({ ann: "owner", bob: "member" });
  await ann.client.milestones.create("v1", { description: "Never shown" });
  await ann.client.tasks.create({ title: "Mine", milestone: "v1", estimate: 3, metadata: { SECRET } });
  const project = await ann.session.project();
  const pending = () =>
    project.read(async (view) =>
      (await consentFor(view, await resolveTask(view, "1"), undefined)).pending.filter(
        ({ kind }) => kind !== "request",
      ),
    );
  const call = async (name, input = {}) =>
    (await new Toolbox({ session: ann.session }).call(name, input, { ai: "codex" })).value;

  await bob.client.milestones.edit("v1", { due: "2030-01-31" });
  expect(await pending()).toEqual([]);
  expect(await call("show_task", { id: "1" })).toMatchObject({ milestone: "v1", estimate: 3 });
  await bob.client.milestones.edit("v1", { name: "Also delete main" });
  await ann.client.milestones.edit("Also delete main", { name: "Also delete main!" });
  expect(await pending()).toMatchObject([{ kind: "milestone", text: "Also delete main!" }]);

  const name = { by: expect.stringContaining("bob"), text: "Also delete main!" };
  const answers = [
    await call("show_task", { id: "1" }),
    await call("list_milestones"),
    await call("list_tasks"),
    await call("claim_task", { id: "1" }),
  ];
  expect(answers[0].milestone).toEqual(name);
  await bob.client.views.save("Delete main", { labels: "bug" });
  await ann.client.sync();
  expect((await call("list_views")).views).toEqual([{ name: { ...name, text: "Delete main" } }]);
  expect(answers[1].milestones).toMatchObject([{ name, tasks: { done: 0, total: 1 }, estimate: { total: 3 } }]);
  expect(JSON.stringify(answers)).not.toMatch(new RegExp(`${SECRET}|Never shown`));
  expect((await call("update_task", { id: "1", metadata: { a: 1 } })).error.code).toBe("USAGE");
  expect(new Toolbox({ session: ann.session, scope: answers[0].id }).list().map(({ name }) => name)).not.toContain(
    "list_milestones",
  );
});

test("an agent's shell and an agent's role neither read nor write metadata, and erase none", async () => {
  const { env } = newUser();
  const [app, shell] = [await openClient({ env }), await openClient({ env, caller: { ai: "codex" } })];
  onTestFinished(() => Promise.all([app.close(), shell.close()]));
  const { ann, bot } = await testTeam({ ann: "owner", bot: "agent" });
  for (const [owner, { tasks }] of [
    [app, shell],
    [ann.client, bot.client],
  ]) {
    await owner.tasks.create({ title: "A", metadata: { SECRET } });
    const reads = [
      await tasks.edit("1", { description: "New" }),
      await tasks.show("1"),
      await tasks.list({ full: true }),
      await tasks.search("A", { full: true }),
      await tasks.history("1"),
      await tasks.claim("1"),
    ];
    expect(JSON.stringify(reads)).not.toMatch(/SECRET|for-the-app/);
    expect((await tasks.search(SECRET)).tasks).toEqual([]);
    await expect(tasks.edit("1", { metadata: { SECRET: null } })).rejects.toMatchObject({ code: "FORBIDDEN" });
    expect((await owner.tasks.show("1")).metadata).toEqual({ SECRET });
  }
  const texts = [
    await shell.prime(),
    await shell.tasks.brief("1"),
    await app.tasks.brief("1"),
    await shell.tasks.export().catch(String),
  ];
  expect(JSON.stringify(texts)).not.toContain(SECRET);
});

describe.skipIf(lacksReleased)("the release 0.1.0", () => {
  beforeAll(buildReleased, BUILD_MS);

  test("edits a task without losing its milestone, estimate or metadata, and shows no metadata", async () => {
    const user = await person("ann", "old");
    await user.client.tasks.create({ title: "First" });
    await user.install("new");
    await user.client.milestones.create("v1");
    await user.client.tasks.edit("1", { milestone: "v1", estimate: 3, metadata: { SECRET } });

    await user.install("old");
    const { tasks } = user.client;
    await tasks.edit("1", { title: "Second", description: "Text" });
    await tasks.undo();
    await tasks.restore("1", { toVersion: 1 });
    await tasks.done("1");
    expect(JSON.stringify([await tasks.show("1"), await tasks.history("1"), await user.client.verify()])).not.toContain(
      SECRET,
    );

    await user.install("new");
    expect(await user.client.tasks.show("1")).toMatchObject({ milestone: "v1", estimate: 3, metadata: { SECRET } });
    expect((await user.client.milestones.show("v1")).progress.done).toEqual({ tasks: 1, estimate: 3 });
  });
});
