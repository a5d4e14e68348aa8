import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { until } from "../../../test/support/runner.ts";
import { testTeam } from "../../../test/support/team.ts";
import { callOperation, openClient, openSession, operations } from "../../host/src/index.ts";
import { claimsIn } from "../src/commits/claims.ts";
import { followCommits } from "../src/commits/follow.ts";
import { notableCommits } from "../src/commits/history.ts";
import { linkCommits } from "../src/commits/link.ts";
import { findBase } from "../src/git/base.ts";
import { Repository } from "../src/git/repository.ts";
import { realGit } from "./real-git.ts";
import { scriptedComputer } from "./scripted-computer.ts";

test.each([
  ["Fixes WEB-12", ["web-12"]],
  ["fix: WEB-1, WEB-2 and task-3.", ["web-1", "web-2", "task-3"]],
  ["Tidy (#4)\r\n\r\n* Closes WEB-1\r\n* resolved: WEB-2\r\n", ["web-1", "web-2"]],
  ["WEB-1: tidy\n\nSee WEB-2. Fixes #3. Prefixes WEB-4. hot-fix WEB-5", []],
  ["This does not fix WEB-1, doesn't yet close WEB-2 and partially fixes WEB-3", []],
  ["Fixes WEB-1.2, fixes WEB-3-beta, fixes WEB-4x", []],
  ['Revert "Fixes WEB-1"', []],
  ['Revert "Fixes WEB-1"\n\nFixes WEB-2', ["web-2"]],
  ['Revert "Revert "Fixes WEB-1""', ["web-1"]],
  ['Reapply "Fixes WEB-1"', ["web-1"]],
  ['Squashed\n\n* Fixes WEB-1\n* Fixes WEB-2\n* Revert "Fixes WEB-1"', ["web-2"]],
])("%j claims %j", (message, ids) => expect(claimsIn(message)).toEqual(ids));

const daysAgo = (days) => `@${Math.floor(Date.now() / 1000) - days * 86_400} +0000`;
const commit = (message, days = 0) =>
  `echo "${message}" > "f-$(git rev-list --count HEAD)-$(git branch --show-current)"; git add -A; ${days ? `GIT_COMMITTER_DATE="${daysAgo(days)}"` : ""} git commit -qm "${message}"`;
const outcomes = (links) => links.map(({ short_id, outcome }) => `${short_id} ${outcome}`);

/** A repository with a remote, and a project with the key WEB whose tasks are `age` days old. */
async function project(count, age = 0) {
  const git = realGit(`export GIT_COMMITTER_DATE="${daysAgo(400)}"`);
  git.sh("git init -q --bare ../remote.git; git remote add origin ../remote.git; git push -qu origin main");
  const env = { ...git.env, OPENMATES_STATE_DIR: join(git.root, "state"), OPENMATES_KEYSTORE: "file" };
  async function clientIn(cwd) {
    const opened = await openClient({ env, cwd });
    onTestFinished(() => opened.close());
    return opened;
  }
  const session = await openSession({ env, cwd: git.folder });
  onTestFinished(() => session.close());
  const client = await clientIn(git.folder);
  const past = await openSession({ env, cwd: git.folder });
  past.nowMs = () => Date.now() - age * 86_400_000;
  await callOperation(past, operations["projects.settings"], { key: "WEB" });
  for (let made = 0; made < count; made++) await callOperation(past, operations["tasks.create"], { title: "Work" });
  await past.close();
  const link = async (range = undefined) => outcomes((await client.tasks.linkCommits(range)).links);
  const comments = async (id) => (await client.tasks.activity.list(id)).entries.filter(({ message }) => message);
  return { ...git, client, clientIn, session, link, comments };
}

test("a commit on the base finishes its task once, whatever git does with it afterwards", async () => {
  const { sh, client, link, comments } = await project(4);
  sh(`git switch -qc topic; ${commit("Fixes WEB-1")}; ${commit("Fixes WEB-2, UTF-8 and WEB-99")}`);
  expect(await client.tasks.linkCommits("main..topic")).toMatchObject({
    links: [],
    warnings: [expect.stringContaining("not on origin/main")],
  });
  sh(`git switch -q main; ${commit("Other")}; git cherry-pick -x topic~1`);
  expect(await link()).toEqual([]);
  sh("git push -q");
  expect(await link()).toEqual(["TASK-1 finished"]);
  const [entry] = await comments("1");
  expect(entry.message).toContain(sh("git rev-parse HEAD"));
  expect((await client.tasks.history("1")).history.at(-1).origin).toBe("commit");

  await client.tasks.reopen("1");
  await client.tasks.activity.delete("1", entry.entry_id);
  sh("git merge -q topic -m Merge; git push -q");
  expect(await link()).toEqual(["TASK-2 finished"]);
  expect((await client.tasks.show("1")).status).toBe("todo");

  sh(`git switch -qc more; ${commit("Closes task-3")}; git switch -q main; git merge -q --squash more`);
  sh(`git commit -q --no-edit; git push -q`);
  await client.projects.settings({ key: "SITE" });
  sh(`${commit("Fixes WEB-4")}; git revert --no-edit HEAD; git push -q`);
  expect(await link("HEAD~3..HEAD~1")).toEqual(["TASK-3 finished", "TASK-4 linked"]);
  expect(await link()).toEqual(["TASK-4 reverted"]);
  sh("git revert --no-edit HEAD; git push -q");
  expect(await link()).toEqual(["TASK-4 finished"]);
  expect(await link("0000000000000000000000000000000000000000..HEAD")).toEqual([]);
  for (const range of ["nope..HEAD", "--all", "HEAD..--output=x"])
    await expect(link(range)).rejects.toMatchObject({ code: "NOT_FOUND" });
});

test("a shallow clone with a detached head links what it has, and says what it lacks", async () => {
  const { sh, root, clientIn } = await project(2);
  const before = sh("git rev-parse HEAD");
  sh(`${commit("Fixes WEB-1")}; ${commit("Fixes WEB-2")}; git push -q`);
  sh("git clone -q --depth 1 file://$ROOT/remote.git ci; cd ci; git switch -q --detach; git branch -qD main", root);
  const ci = await clientIn(join(root, "ci"));
  const first = await ci.tasks.linkCommits(`${before}..HEAD`);
  expect([outcomes(first.links), first.warnings]).toEqual([["TASK-2 finished"], [expect.stringContaining("shallow")]]);
  sh("git fetch -q --deepen 1", join(root, "ci"));
  expect(outcomes((await ci.tasks.linkCommits(`${before}..HEAD`)).links)).toEqual(["TASK-1 finished"]);

  // With no word from the remote, the branch of a pull request must not pass for the base.
  sh("git switch -qc topic; git push -q origin topic");
  sh(
    "git init -q pr; cd pr; git remote add origin ../remote.git; git fetch -q origin topic; git switch -q topic",
    root,
  );
  sh("mv remote.git away.git", root);
  await expect((await clientIn(join(root, "pr"))).tasks.linkCommits()).rejects.toMatchObject({
    next: { input: { base: null } },
  });
});

test("two computers link a commit once, and an agent's token only submits", async () => {
  const { ann, bob, bot } = await testTeam({ ann: "owner", bob: "member", bot: "agent" });
  for (const title of ["One", "Two"]) await ann.client.tasks.create({ title });
  await ann.client.projects.settings({ review: false });
  const { sh, folder, env } = realGit();
  const repository = new Repository(folder, env);
  async function link({ session }) {
    const base = { ...(await findBase(repository, "main")), remote: "shown" };
    const commits = await notableCommits(repository, { start: undefined, end: base.tip });
    return outcomes(await linkCommits({ project: await session.project(), repository, base, warn() {} }, commits));
  }
  // This address is only read, to word the link.
  sh(`git config remote.shown.url https://user:secret@example.com/team/site.git; ${commit("Fixes TASK-1")}`);
  expect((await Promise.all([link(ann), link(bob)])).flat()).toEqual(["TASK-1 finished"]);
  const messages = (await bob.client.tasks.activity.list("1")).entries.flatMap(({ message }) => message ?? []);
  expect(messages).toEqual([expect.stringContaining("\nhttps://example.com/team/site/commit/")]);

  sh(commit("Fixes TASK-2"));
  expect([await link(bot), await link(ann)]).toEqual([["TASK-2 submitted"], []]);
  expect((await ann.client.tasks.show("2")).status).toBe("awaiting_approval");
});

test("a runner's first look leaves old history alone, and later ones miss nothing", async () => {
  const { sh, folder, client, session, link } = await project(5, 30);
  await client.runner.configure({ folder });
  const warnings = [];
  const look = async () =>
    outcomes(await followCommits(await session.project(), { warn: (text) => warnings.push(text) }));
  sh(`${commit("Fixes WEB-1", 40)}; ${commit("Fixes WEB-2", 5)}; ${commit("Fixes WEB-3")}; git push -q`);
  expect(await look()).toEqual(["TASK-3 finished"]);

  await client.tasks.done("5");
  await client.tasks.reopen("5");
  sh(`git clone -q remote.git other; cd other; ${commit("Fixes WEB-4, WEB-5", 3)}; git push -q`, join(folder, ".."));
  await client.runner.configure({ linkCommits: false });
  expect(await look()).toEqual([]);
  await client.runner.configure({ linkCommits: true });
  expect([await look(), await look()]).toEqual([["TASK-4 finished", "TASK-5 linked"], []]);
  // The first commit is older than its task, so it meant another.
  expect(await link(`${sh("git rev-list --max-parents=0 HEAD")}..`)).toEqual(["TASK-2 finished"]);

  await client.projects.create("second");
  await client.runner.configure({ project: "second", folder });
  sh(`git pull -q; ${commit("Fixes TASK-1")}; git push -q`);
  const first = await session.project("default");
  expect(await followCommits(first, { warn: (text) => warnings.push(text) })).toEqual([]);
  expect(warnings).toEqual([expect.stringContaining("Another project uses this repository")]);
});

test("work under review stays there, and a run's own commit is not linked again", async () => {
  const computer = await scriptedComputer();
  const { client, git, folder, env } = computer;
  await client.projects.settings({ key: "WEB" });
  await client.tasks.create({ title: "Other" });
  await computer.submitted("2", "echo work > work.txt; echo Fixes WEB-2 and WEB-1");
  expect(git("log", "-1", "--format=%s", "openmates/TASK-2").trim()).toBe("WEB-2: Work");
  execFileSync("sh", ["-ec", `${commit("Fixes WEB-2")}; git push -q origin main`], { cwd: folder, env });
  expect(await computer.cli("tasks", "link-commits")).toMatch(/^WEB-2 {2}linked .*awaits review/);
  expect(await computer.cli("tasks", "list")).toMatch(/^WEB-2 +awaiting_approval/m);

  expect(await client.tasks.approve("2")).toMatchObject({ status: "done" });
  const stop = await computer.serve();
  await until(async () => (await client.tasks.show("1")).status === "awaiting_approval");
  await stop();
  // The link is no member's own text, so it does not reach an agent unasked.
  await client.tasks.reject("1", { message: "Not yet" });
  expect((await client.tasks.run("1")).run.approval.texts).toMatchObject([
    { written_by: expect.stringContaining("outside source (commit)") },
  ]);
  expect((await computer.comments("2")).match(/says that it fixes/g)).toHaveLength(1);
});
