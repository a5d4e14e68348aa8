import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { CLOUD_KEY, startCursorCloud } from "../../../test/support/agents/cursor-cloud.ts";
import { describeAgent, scratchAgents, writeFile } from "../../../test/support/agents/index.ts";
import { serveRelay } from "../../../test/support/cli.ts";
import { serveGitHub } from "../../../test/support/github.ts";
import { hostRemote } from "../../../test/support/hosted-remote.ts";
import { need } from "../../../test/support/needs.ts";
import { COMPLETE, runnerComputer, until } from "../../../test/support/runner.ts";
import { admit } from "../../../test/support/team.ts";
import { resolveRun, runIntent } from "../../automation/src/records/run.ts";
import { openSession } from "../../host/src/index.ts";
import { forgeOf } from "../src/forge/detect.ts";
import { Repository } from "../src/git/repository.ts";

async function submitted(computer, command: string, options = {}) {
  const { short_id: id } = await computer.client.tasks.create({ title: "Work", ...options });
  computer.script({ command }, COMPLETE);
  await computer.client.tasks.run(id);
  return computer.reaches(id, "succeeded");
}

async function reworked(computer, id: string, command: string) {
  computer.script({ command }, COMPLETE);
  await computer.client.tasks.reject(id, { message: "Not so" });
  return (await computer.client.tasks.run(id)).run;
}

/** Every object that a repository holds, whether or not a branch reaches it. */
const objectsIn = (path: string, { env }) =>
  execFileSync("git", ["cat-file", "--batch-all-objects", "--batch"], { cwd: path, env, encoding: "latin1" });
const branchesOf = ({ inRemote }) => inRemote("for-each-ref", "--format=%(refname:short)").split("\n");

describeAgent("codex", "what leaves the computer", () => {
  test.each(["a forge", "a forge, at each hand-in", "a plain remote"])(
    "no marker from the home folder, set-up or an earlier try reaches %s",
    async (kind) => {
      const computer = await runnerComputer({ remote: true });
      const { client, home, root, folder, git, script, inRemote } = computer;
      const github = kind === "a plain remote" ? { pulls: [] } : await serveGitHub(computer);
      const publish = kind.endsWith("hand-in");
      const deploy = join(root, "deploy.git");
      git("init", "--bare", deploy);
      git("remote", "add", "deploy", deploy);
      computer.commit(".gitignore", "cache/\n");
      git("push", "origin", "main");
      git("config", "push.followTags", "true");
      git("tag", "--annotate", "--message", "MARKER-tag", "private");
      computer.commit("unpushed.txt", "MARKER-unpushed\n");
      writeFile(join(home, "notes", "diary.txt"), "MARKER-home\n");
      writeFile(join(folder, ".env"), "TOKEN=MARKER-env\n");
      const setup = `cp ${folder}/.env .env; cp .env settings.cfg; mkdir cache; cp .env cache/login`;
      await client.runner.configure({ setup, publish, check: "test -e ready.txt" });

      await client.tasks.create({ title: "Work", description: "MARKER-description" });
      script({ command: "echo MARKER-try > scratch.txt" }, { text: "MARKER-account\nTASK_COMPLETE" });
      expect((await client.tasks.run("1")).run.state).toBe("failed");
      const rejected = publish ? "" : "echo MARKER-rejected > wrong.txt;";
      const copies = `cat ${home}/notes/diary.txt > copied.txt; echo MARKER-key > server.pem`;
      script({ command: `rm scratch.txt; : > .gitignore; ${rejected} touch ready.txt; ${copies}` }, COMPLETE);
      expect((await client.runs.retry("1")).run.state).toBe("succeeded");
      const { commit } = await reworked(computer, "1", "rm wrong.txt; echo wanted > ready.txt");
      expect(branchesOf(computer)).toEqual(publish ? ["main", "openmates/TASK-1"] : ["main"]);
      expect(github.pulls).toHaveLength(publish ? 1 : 0);

      const review = await client.tasks.review("1", { diff: true });
      expect(await client.tasks.approve("1")).toMatchObject({ status: "done" });
      const left = [objectsIn(computer.bare, computer), objectsIn(deploy, computer), JSON.stringify(github.pulls)];
      expect([...left, review.diff.text].join().match(/MARKER-\w+/g)).toBeNull();
      expect(inRemote("show", "main:ready.txt")).toBe("wanted");
      expect(inRemote("rev-list", "--no-merges", "main", "--not", `${commit}~`)).toBe(commit);
      expect(github.pulls).toMatchObject(kind === "a plain remote" ? [] : [{ state: "MERGED" }]);
      expect(review.left_out).toEqual([
        { path: ".env", reason: "setup" },
        { path: "cache/login", reason: "setup" },
        { path: "server.pem", reason: "credential" },
        { path: "settings.cfg", reason: "setup" },
      ]);
      expect(existsSync(computer.worktree("TASK-1", "server.pem"))).toBe(true);
    },
    120_000,
  );

  test("publishing early sends the text that the review showed, and replaces nobody's commits", async () => {
    const computer = await runnerComputer({ remote: true });
    const { client, cli, inRemote } = computer;
    const github = await serveGitHub(computer);
    computer.git("remote", "add", "upstream", "git@github.test:others/work.git");
    await submitted(computer, "echo one > one.txt", { title: "Greet" });
    await client.tasks.edit("1", { title: "Edited since" });
    expect(await cli("tasks", "review", "1")).toMatch(
      /goes to origin unencrypted.*\n.*TASK-1: Greet\n.*\n.*All done\./,
    );
    expect(branchesOf(computer)).toEqual(["main"]);

    for (const _ of ["first", "again"]) expect(await cli("tasks", "publish", "1")).toContain("work/pull/1");
    expect(github.pulls).toMatchObject([{ title: "TASK-1: Greet", body: "All done.", state: "OPEN" }]);
    expect(inRemote("log", "-1", "--format=%B", "openmates/TASK-1")).toBe("TASK-1: Greet\n\nAll done.");

    const { commit } = await reworked(computer, "1", "echo two > one.txt");
    await expect(client.tasks.publish("1")).rejects.toMatchObject({ code: "VERSION_CONFLICT" });
    expect(await cli("tasks", "review", "1")).toContain("Earlier pull request");
    const ours = inRemote("rev-parse", "openmates/TASK-1");
    const theirs = inRemote("commit-tree", "-p", ours, "-m", "A colleague's", "main^{tree}");
    inRemote("update-ref", "refs/heads/openmates/TASK-1", theirs);
    await expect(client.tasks.publish("1")).rejects.toThrow("not handed in here");
    expect(await client.tasks.approve("1")).toMatchObject({ merge_status: "failed" });
    expect(inRemote("rev-parse", "openmates/TASK-1")).toBe(theirs);

    inRemote("update-ref", "refs/heads/openmates/TASK-1", ours);
    expect(await client.tasks.approve("1")).toMatchObject({ status: "done" });
    expect(github.pulls).toMatchObject([{ title: "TASK-1: Edited since", state: "MERGED", mergedOid: commit }]);
    expect([...github.repositories]).toEqual(["team/work"]);
  }, 90_000);

  test("a forge that fails is not gone round, and another task's branch there is left alone", async () => {
    const computer = await runnerComputer({ remote: true });
    const { client, inRemote } = computer;
    const github = await serveGitHub(computer);
    const before = inRemote("rev-parse", "main");
    inRemote("branch", "openmates/TASK-1", "main");
    await submitted(computer, "echo one > one.txt");
    for (const refused of ["CreatePullRequest", "MergePullRequest"]) {
      github.refuses = refused;
      expect(await client.tasks.approve("1")).toMatchObject({ merge_status: "failed" });
      expect(inRemote("rev-parse", "main")).toBe(before);
    }
    expect((await client.tasks.show("1")).pull_request_url).toBe(github.pulls[0].url);
    github.refuses = undefined;
    expect(await client.tasks.approve("1")).toMatchObject({ status: "done" });
    expect(inRemote("rev-parse", "openmates/TASK-1")).toBe(before);
  }, 60_000);

  test("a reviewer includes a file that was left out, if that computer trusts them fully", async () => {
    const relay = await serveRelay();
    const [alice, bob] = [await runnerComputer({ name: "alice", remote: true }), await runnerComputer({ name: "bob" })];
    await alice.cli("relay", "use", relay.url, "--token", relay.token);
    await admit(alice, bob);
    await alice.client.runner.configure({ setup: "echo locked > deps.lock; echo TOKEN=1 > .env" });
    const files = "mkdir credentials; touch credentials/store.ts .env.example";
    const first = await submitted(alice, `${files}; echo '-----BEGIN EC PRIVATE KEY-----' > test-key`);
    expect(await alice.cli("tasks", "review", "1")).toMatch(/Left out.*\n +\.env .*\n +deps\.lock .*\n +test-key /);
    await expect(alice.client.tasks.include("1", "../../.env")).rejects.toMatchObject({ code: "NOT_FOUND" });

    expect((await bob.client.tasks.include("1", ".env")).request).toMatchObject({ state: "pending" });
    await bob.client.tasks.publish("1");
    const stop = await alice.serve();
    const answered = () =>
      until(async () => {
        const review = await bob.client.tasks.review("1");
        return review.request?.state !== "pending" && review;
      });
    expect(await answered()).toMatchObject({ commit: first.commit, request: { state: "failed" } });
    expect(branchesOf(alice)).toEqual(["main"]);
    await alice.client.runner.trust("bob", { merge: true });
    await bob.client.tasks.include("1", ".env");
    expect(await answered()).toMatchObject({ commit: first.commit, request: { state: "failed" } });
    await alice.client.runner.trust("bob");
    await bob.client.tasks.include("1", "test-key");
    expect((await answered()).left_out.map(({ path }) => path)).toEqual([".env", "deps.lock"]);
    await stop();

    await expect(alice.client.tasks.approve("1")).rejects.toMatchObject({ code: "VERSION_CONFLICT" });
    await alice.cli("tasks", "review", "1");
    expect(await alice.cli("tasks", "include", "1", "./deps.lock")).toContain("+1 -0  deps.lock");
    const { commit } = await reworked(alice, "1", "echo again >> deps.lock");
    expect(await alice.client.tasks.approve("1", { commit })).toMatchObject({ status: "done" });
    const merged = alice.inRemote("ls-tree", "-r", "--name-only", "main").split("\n");
    expect(merged).toEqual([".env.example", "credentials/store.ts", "deps.lock", "test-key"]);
    expect(existsSync(alice.worktree("TASK-1"))).toBe(false);
  }, 120_000);

  test("a NUL byte or an attribute hides no text from the diff", async () => {
    const computer = await runnerComputer();
    computer.commit(".gitattributes", "*.min -diff\n");
    const noise = "head -c 3000 /dev/urandom";
    await submitted(
      computer,
      `printf 'one\\0\\n' > 'a [1]'; (echo two; ${noise}) > b.js; echo three > c.min; (printf '\\0'; ${noise}) > d.png; echo four > e`,
    );
    const { diff } = await computer.client.tasks.review("1", { diff: true });
    expect(diff.files.filter(({ added }) => added === null).map(({ path }) => path)).toEqual(["d.png"]);
    for (const line of ["+one␀\n", "+two\n", "+three\n", "+four\n"]) expect(diff.text).toContain(line);
    expect(diff.text.match(/^Binary files/gm)).toHaveLength(1);
  });

  test("work goes only to the remote that has its base", async () => {
    const computer = await runnerComputer({ remote: true });
    const { client, git, bare, inRemote } = computer;
    git("switch", "--create", "private", "--track", "origin/main");
    computer.commit("private.txt", "MARKER\n");
    await client.runner.configure({ base: "private", publish: true });
    await submitted(computer, "touch one.txt");
    await expect(client.tasks.publish("1")).rejects.toThrow("stays on this computer");
    await client.tasks.approve("1");
    expect(git("ls-tree", "--name-only", "private")).toBe("one.txt\nprivate.txt\n");

    git("remote", "rename", "origin", "deploy");
    await client.runner.configure({ base: "main" });
    await submitted(computer, "touch two.txt");
    await client.tasks.approve("2");
    expect(git("ls-tree", "--name-only", "main")).toBe("two.txt\n");
    expect(objectsIn(bare, computer)).not.toMatch(/MARKER|\.txt/);

    git("branch", "--set-upstream-to=deploy/main", "main");
    await submitted(computer, "touch three.txt");
    await client.tasks.approve("3");
    expect(inRemote("ls-tree", "--name-only", "main")).toBe("three.txt");
  }, 60_000);

  test("neither a dependency's rejected work nor history that the base has dropped comes along", async () => {
    const computer = await runnerComputer({ remote: true });
    const { client, git, inRemote } = computer;
    computer.commit("leak.txt", "dropped\n");
    git("push", "origin", "main");
    await computer.serve({ stack: true });
    await submitted(computer, "echo rejected > wrong.txt");
    computer.script({ command: "touch two.txt" }, COMPLETE);
    await client.tasks.create({ title: "On top", dependsOn: "1", autoClaim: true });
    await computer.reaches("2", "succeeded");
    await expect(client.tasks.publish("2")).rejects.toThrow("built on work of TASK-1");
    await reworked(computer, "1", "rm wrong.txt; touch one.txt");
    await computer.reaches("1", "succeeded", (run) => run.short_id === "TASK-1.2");
    git("push", "--force", "origin", "main~:main");
    await client.tasks.approve(["1", "2"]);
    await computer.becomes("2", "done");
    expect(inRemote("log", "--format=", "--name-only", "main").split("\n").sort()).toEqual(["one.txt", "two.txt"]);
  }, 60_000);

  test("work that 0.1.0 handed in is merged without its tries, unless it would not be handed in now", async () => {
    const computer = await runnerComputer({ remote: true });
    const { client, git, env } = computer;
    const session = await openSession({ env });
    /** Leaves a run as that release did: with a commit for each try, and without the fields that came later. */
    async function released(...tries: Record<string, string>[]) {
      const { task_short_id: id } = await submitted(computer, "touch first.txt");
      for (const files of tries) {
        for (const [path, content] of Object.entries(files)) writeFile(computer.worktree(id, path), content);
        git("-C", computer.worktree(id), "add", ".");
        git("-C", computer.worktree(id), "commit", "-m", "Unfinished work.");
      }
      const commit = git("rev-parse", `openmates/${id}`).trim();
      await (await session.project()).write({
        async plan(view) {
          const { text, remote, leftOut, published, answer, ...run } = (await resolveRun(view, id)).run;
          const { included, fixtures, ...work } = run.work;
          return [runIntent(run, { commit, work })];
        },
        result: async () => {},
      });
      const { publication } = await client.tasks.review(id);
      expect(publication).toMatchObject({ title: id, body: "All done.", local: false });
      await client.tasks.approve(id);
      return (await client.tasks.review(id)).merge;
    }
    expect((await released({ ".env": "MARKER" })).error).toContain("credential in: .env");
    expect((await released({ "b.txt": "<<<<<<< a\n=======\n>>>>>>> b\n" })).error).toContain("conflict markers");
    expect(await released({ "a.txt": "MARKER" }, { "a.txt": "fine" })).toMatchObject({ state: "merged" });
    await session.close();
    expect(computer.inRemote("show", "main:a.txt")).toBe("fine");
    expect(objectsIn(computer.bare, computer)).not.toContain("MARKER");
  }, 60_000);

  test("Cursor Cloud is sent no commit of this computer's, and its tries stay out of the base", async () => {
    const computer = await runnerComputer();
    const { client, git, root, worktree } = computer;
    const cloud = await startCursorCloud(computer);
    const inCloud = (...args: string[]) => git("-C", join(root, "origin.git"), ...args);
    await client.agents.configure("cursor-cloud", { url: cloud.url, apiKey: CLOUD_KEY });
    await client.agents.enable("cursor-cloud");
    const inTheCloud = async (id: string) => (await client.tasks.run(id, { agent: "cursor-cloud" })).run;
    await client.runner.configure({ setup: "echo MARKER > local.cfg" });
    await client.tasks.create({ title: "In the cloud" });
    cloud.work.push({ file: "a.txt", result: "TASK_COMPLETE" }, { file: "a.txt", result: "TASK_COMPLETE" });
    expect((await inTheCloud("1")).state).toBe("succeeded");
    await client.tasks.reject("1", { message: "Again" });
    expect((await client.tasks.run("1")).run.state).toBe("succeeded");
    expect(readFileSync(worktree("TASK-1", "a.txt"), "utf8")).toBe("run-2");
    expect(await client.tasks.approve("1")).toMatchObject({ status: "done" });
    expect(inCloud("log", "--patch", "main")).not.toContain("run-1");
    expect(inCloud("for-each-ref", "--format=%(refname:short)")).toBe("main\n");

    await submitted(computer, "echo MARKER-mine > mine.txt");
    await client.tasks.edit("2", { status: "todo", assign: "cursor-cloud" });
    expect((await inTheCloud("2")).summary).toContain("only on this computer");
    git("switch", "--create", "private");
    computer.commit("private.txt", "MARKER");
    await client.runner.configure({ base: "private" });
    await client.tasks.create({ title: "On a local base" });
    expect((await inTheCloud("3")).summary).toContain("no such remote has the base");
    expect(objectsIn(join(root, "origin.git"), computer)).not.toContain("MARKER");
  }, 120_000);
});

test("a forge is known by gh's login, whatever state its token is in and however the remote is written", async () => {
  need("gh");
  const { folder, root, bin, env, git } = await scratchAgents();
  // Nothing here is contacted: gh reads its own files, and this stands in for the user's ssh settings.
  writeFile(join(bin, "ssh"), '#!/bin/sh\n[ "$3" = work ] && echo hostname github.test\n', 0o755);
  writeFile(join(root, "gh", "hosts.yml"), "github.test:\n  user: someone\n");
  const repository = new Repository(folder, { ...env, GH_CONFIG_DIR: join(root, "gh"), GH_ENTERPRISE_TOKEN: "any" });
  git("remote", "add", "origin", root);
  git("config", "url.https://github.test/.insteadOf", "short:");
  const forgeAt = (address: string) => {
    git("remote", "set-url", "origin", address);
    return forgeOf(repository, "origin");
  };
  for (const address of ["https://me@github.test/team/app/", "git@work:team/app.git", "short:team/app"])
    expect(await forgeAt(address), address).toMatchObject({ host: "github.test", path: "team/app" });
  hostRemote({ root, git, bare: folder }, root);
  for (const address of [root, "git@localhost:team/app.git"]) expect(await forgeAt(address), address).toBeUndefined();
});

describeAgent("codex", "conflict markers", () => {
  test("are sent back to the agent, and a retry is told of the conflict again", async () => {
    const computer = await runnerComputer();
    const { client, script, model } = computer;
    computer.commit("shared.txt", "old\n");
    await submitted(computer, "echo agent > shared.txt");
    computer.commit("shared.txt", "person\n");
    await client.tasks.approve("1");
    expect((await client.tasks.run("1")).run).toMatchObject({ state: "waiting", commit: null });
    expect(computer.told()).toContain("not handed in, because it adds conflict markers");
    await client.runs.stop("1");

    model.requests.length = 0;
    script({ command: "echo both > shared.txt" }, COMPLETE);
    expect((await client.runs.retry("1")).run.state).toBe("succeeded");
    expect(model.requests[0].raw).toMatch(/Resolve the conflict markers in: .{1,4}shared\.txt/);
    await client.tasks.approve("1");
    expect(computer.git("show", "main:shared.txt")).toBe("both\n");
  }, 60_000);

  test("stay in a fixture only if the computer's owner allows that", async () => {
    const computer = await runnerComputer();
    const { client, script } = computer;
    const markers = "<<<<<<< a\r\n1\r\n=======\r\n2\r\n>>>>>>> b\r\n";
    computer.commit("old.txt", markers);
    await client.tasks.create({ title: "Test the parser" });
    script({ command: "mv old.txt moved.txt; printf 'Title\\n=======\\n' > a.md; (cat moved.txt; seq 99) > new.txt" });
    const asked = async () => (await client.tasks.run("1")).run.question;
    expect(await asked()).toMatchObject({ kind: "permission", text: expect.stringContaining('["new.txt"]') });
    await client.runs.deny("1");
    const { hash } = await asked();
    expect(computer.told()).toContain("declined to keep them");
    await client.runs.approve("1", { hash });
    expect((await client.tasks.run("1")).run.state).toBe("succeeded");
    expect((await reworked(computer, "1", "touch more.txt")).state).toBe("succeeded");
    expect(await client.tasks.approve("1")).toMatchObject({ status: "done" });
  }, 60_000);
});
