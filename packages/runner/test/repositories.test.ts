import { execFileSync } from "node:child_process";
import { existsSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { writeFile } from "../../../test/support/agents/index.ts";
import { lacksPrograms } from "../../../test/support/needs.ts";
import { runnerComputer } from "../../../test/support/runner.ts";
import { openClient } from "../../host/src/index.ts";
import { findBase, followBase } from "../src/git/base.ts";
import { combine } from "../src/git/merge-tree.ts";
import { Repository } from "../src/git/repository.ts";
import { realGit } from "./real-git.ts";

/** A computer whose agent is a shell script, and whose client works in the folder that `layout` makes and prints. */
async function computerIn(layout = "pwd", options = { remote: true }) {
  const computer = await runnerComputer(options);
  const { root, folder } = computer;
  const env = { ...computer.env, PATH: `${computer.env.PATH}:${process.env.PATH}`, ROOT: root };
  const sh = (command: string, cwd = folder) =>
    execFileSync("/bin/sh", ["-ec", command], { cwd, env, encoding: "utf8", stdio: "pipe" }).trim();
  const cwd = sh(layout).split("\n").at(-1);
  const client = await openClient({ env: { ...env, OPENMATES_STATE_DIR: join(root, "own-state") }, cwd });
  onTestFinished(() => client.close());
  const tool = join(root, "tool");
  writeFile(join(tool, "work.sh"), "");
  const command = ["/bin/sh", "-c", `cat > ${tool}/told; . ${tool}/work.sh; echo TASK_COMPLETE`];
  await client.agents.configure("command", { command, writable: tool });
  await client.runner.configure({ agent: "command", reports: false });
  async function submitted(script: string) {
    writeFile(join(tool, "work.sh"), `${script}\n`);
    const { short_id } = await client.tasks.create({ title: "Work" });
    await client.tasks.run(short_id);
    expect((await client.runs.show(short_id)).run).toMatchObject({ state: "succeeded" });
    return client.tasks.review(short_id);
  }
  const approved = async (id = "1") => expect(await client.tasks.approve(id)).toMatchObject({ status: "done" });
  return { ...computer, client, sh, cwd, submitted, approved };
}

const pathsOf = (review) => review.diff.files.map(({ path }) => path);

describe("work lands from", () => {
  const LOCAL = "git remote remove origin";
  test.each([
    [
      "a bare clone with sibling worktrees",
      "git clone --bare $ROOT/remote.git ../app.git; git -C ../app.git worktree add ../app main; cd ../app",
      "app.worktrees",
    ],
    [
      "a submodule",
      `git init ../outer; cd ../outer; git -c protocol.file.allow=always submodule add $ROOT/remote.git app; cd app; ${LOCAL}`,
      "outer/app/.worktrees",
    ],
    [
      "a separate git folder",
      `git clone --separate-git-dir ../store $ROOT/remote.git ../app; cd ../app; ${LOCAL}`,
      "app/.worktrees",
    ],
    [
      "a SHA-256 repository",
      "git init --object-format=sha256 -b main ../app; cd ../app; git config user.name A; git config user.email a@example.com; git commit --allow-empty -m Start",
      "app/.worktrees",
    ],
    [
      "a branch with no commit, whose remote has some",
      "git init -b new ../app; cd ../app; git remote add origin $ROOT/remote.git",
      "app/.worktrees",
    ],
  ])(
    "%s",
    async (_, layout, worktrees) => {
      const head = "git -C $ROOT/remote.git symbolic-ref HEAD refs/heads/main";
      const { folder, cwd, sh, submitted, approved, inRemote } = await computerIn(`${head}; ${layout}; pwd -P`);
      expect(pathsOf(await submitted("echo new > new.txt"))).toEqual(["new.txt"]);
      const worktree = join(dirname(folder), worktrees, "TASK-1");
      expect(existsSync(join(worktree, "new.txt"))).toBe(true);
      await approved();
      expect(sh("git remote", cwd) ? inRemote("show", "main:new.txt") : sh("cat new.txt", cwd)).toBe("new");
      expect([existsSync(worktree), sh("git status --porcelain", cwd)]).toEqual([false, ""]);
    },
    40_000,
  );

  test("a shallow, partial clone whose history is cut again meanwhile", async () => {
    const { sh, cwd, commit, git, submitted, approved, inRemote } = await computerIn(`
      git -C $ROOT/remote.git config uploadpack.allowFilter true
      git clone --depth=1 --filter=blob:none --branch=main file://$ROOT/remote.git ../app; cd ../app; pwd -P`);
    await submitted("echo new > new.txt");
    for (const name of ["b", "c"]) commit(name, name);
    git("push", "origin", "main");
    sh("git fetch --depth=1", cwd);
    await approved();
    expect(inRemote("ls-tree", "--name-only", "main").split("\n")).toEqual(
      expect.arrayContaining(["b", "c", "new.txt"]),
    );
  }, 40_000);
});

test("a scaffolded repository is handed in, the check has the submodules, and what it changes is named", async () => {
  const { client, submitted, approved, inRemote } = await computerIn(`
    git init ../lib; echo lib > ../lib/lib.c; git -C ../lib add .; git -C ../lib -c user.name=A -c user.email=a@example.com commit -m Lib
    git -c protocol.file.allow=always submodule add $ROOT/lib; git commit -m Submodule; git push origin main; pwd -P`);
  await client.runner.configure({ check: "test -f lib/lib.c && echo tidy > app/main.js" });
  const review = await submitted("git init -q app; echo untidy > app/main.js");
  expect(pathsOf(review)).toEqual(["app/main.js"]);
  expect(review.left_out).toEqual([
    { path: "app/.git", reason: "unstorable" },
    { path: "app/main.js", reason: "late" },
  ]);
  await client.tasks.include("1", "app/main.js");
  await approved();
  expect(inRemote("show", "main:app/main.js")).toBe("tidy");
}, 40_000);

test("in a folder that keeps a bare clone beside its checkouts, runs cannot read their credentials", async () => {
  const { cwd, submitted } = await computerIn(`
    git clone --bare $ROOT/remote.git ../app/.bare; cd ../app; echo 'gitdir: ./.bare' > .git
    git worktree add main main; echo KEY=1 | tee main/.env main/notes; pwd -P`);
  const review = await submitted(`for name in .env notes; do grep -q KEY ${cwd}/main/$name && touch saw-$name; done`);
  expect(pathsOf(review)).toEqual(["saw-notes"]);
}, 40_000);

test("worktrees go where they are told to, and one that exists stays where it is", async () => {
  const { root, folder, client, submitted, approved } = await computerIn();
  for (const worktrees of [".git/trees", join(root, "own-state", "trees"), join(root, "tool", "work.sh")])
    await expect(client.runner.configure({ worktrees })).rejects.toThrow("cannot hold worktrees");
  const trees = join(root, "my trees");
  expect((await client.runner.configure({ worktrees: trees })).settings.worktrees).toBe(trees);
  await submitted("echo 1 > one");
  expect([existsSync(join(trees, "TASK-1", "one")), existsSync(join(folder, ".worktrees"))]).toEqual([true, false]);
  expect((await client.runner.configure({ worktrees: "none" })).settings.worktrees).toBeNull();
  await approved();
  expect(readdirSync(trees)).not.toContain("TASK-1");
}, 40_000);

test("reachable ports are numbers, and replace the earlier ones", async () => {
  const { client, cli } = await runnerComputer();
  expect(await cli("runner", "configure", "--reach", "5432", "--reach", "6379")).toContain("5432, 6379");
  for (const reach of [0, 65_536, 1.5, "db"])
    await expect(client.runner.configure({ reach })).rejects.toThrow("not a port");
  expect((await client.runner.configure({ reach: [80, "80"] })).settings.reach).toEqual([80]);
  expect((await client.runner.configure({ reach: "none" })).settings.reach).toEqual([]);
});

describe("the base", () => {
  function cloned() {
    const git = realGit();
    git.sh("git clone --bare . ../remote.git; git remote add origin ../remote.git; git fetch");
    return {
      ...git,
      repository: new Repository(git.folder, git.env),
      inRemote: (args: string) => git.sh(`git -C ../remote.git ${args}`),
    };
  }

  test("is the remote's default, though origin/HEAD is unset, and also while the remote is away", async () => {
    const { repository, sh, inRemote } = cloned();
    inRemote("branch develop");
    inRemote("symbolic-ref HEAD refs/heads/develop");
    expect(await findBase(repository, undefined)).toMatchObject({ branch: "develop", remote: "origin" });
    sh("mv ../remote.git ../away.git");
    expect(await findBase(repository, undefined)).toMatchObject({ branch: "develop", stale: expect.any(String) });
  });

  test("follows a rename, also for work that has begun", async () => {
    const { repository, sh, inRemote } = cloned();
    sh("git remote set-head origin main");
    inRemote("branch -m main trunk");
    for (const before of [undefined, "main"])
      expect(await followBase(repository, before)).toMatchObject({ branch: "trunk", remote: "origin" });
  });

  test("that is renamed during the review takes the work with it, once that is sent back", async () => {
    const { client, inRemote, submitted, approved } = await computerIn();
    inRemote("symbolic-ref", "HEAD", "refs/heads/main");
    await submitted("echo new > new.txt");
    inRemote("branch", "-m", "main", "trunk");
    for (const _ of ["first", "second"]) {
      await client.tasks.review("1");
      expect((await client.tasks.approve("1")).not_merged.message).toContain("origin no longer has main");
    }
    await client.tasks.reject("1", { message: "The base has another name" });
    await client.tasks.run("1");
    await client.tasks.review("1");
    await approved();
    expect([inRemote("show", "trunk:new.txt"), inRemote("branch", "--list", "main")]).toEqual(["new", ""]);
  }, 40_000);

  test("that was set by name and is gone from the remote gets a warning on the task", async () => {
    const { client, inRemote, submitted } = await computerIn();
    await client.runner.configure({ base: "main" });
    inRemote("branch", "-m", "main", "trunk");
    await submitted("touch a");
    expect(JSON.stringify(await client.tasks.activity.list("1"))).toContain("origin no longer has main");
  }, 40_000);

  test("needs a first commit", async () => {
    const { root, env, sh } = realGit();
    sh("git init ../empty");
    await expect(findBase(new Repository(join(root, "empty"), env), undefined)).rejects.toThrow("needs a first commit");
  });
});

describe("a later run begins on the newest base", () => {
  test("when its task was merged, reverted and reopened", async () => {
    const { client, sh, inRemote, submitted, approved } = await computerIn();
    await submitted("echo new > new.txt");
    await approved();
    sh("git pull --ff-only origin main; git revert --no-edit HEAD; git push origin main");
    await client.tasks.reopen("1");
    await client.tasks.run("1");
    expect(pathsOf(await client.tasks.review("1"))).toEqual(["new.txt"]);
    await approved();
    expect(inRemote("show", "main:new.txt")).toBe("new");
  }, 40_000);

  test("without the earlier work, if that was squashed and then taken out", async () => {
    const { client, sh, submitted, approved } = await computerIn();
    await submitted("if [ -e later.txt ]; then touch second.txt; else touch first.txt; fi");
    await approved();
    sh("touch later.txt; git add later.txt; git commit -m Later; git push --force origin main");
    await client.tasks.reopen("1");
    await client.tasks.run("1");
    expect(pathsOf(await client.tasks.review("1"))).toEqual(["second.txt"]);
  }, 40_000);

  test("and keeps its work, when the base that failed its check has been mended", async () => {
    const { client, sh, submitted } = await computerIn();
    await client.runner.configure({ check: "test -e mended.txt" });
    await expect(submitted("[ -e mended.txt ] || touch begun.txt")).rejects.toThrow();
    sh("touch mended.txt; git add mended.txt; git commit -m Mend; git push origin main");
    await client.tasks.run("1");
    expect(pathsOf(await client.tasks.review("1"))).toEqual(["begun.txt"]);
  }, 40_000);
});

test("a merge names a path that is both a file and a folder, and a commit that is gone", async () => {
  const { client, sh, submitted } = await computerIn();
  await submitted("mkdir notes; touch notes/a");
  await submitted("touch b");
  sh("touch notes; git add notes; git commit -m Notes; git push origin main");
  expect((await client.tasks.review("1")).conflicts).toEqual(["notes"]);
  expect((await client.tasks.approve("1")).not_merged.message).toContain("It conflicts with main in: notes.");
  sh("git worktree remove --force .worktrees/TASK-2; git branch -D openmates/TASK-2; git gc --prune=now");
  expect((await client.tasks.approve("2")).not_merged.message).toContain("no longer has the commit");
}, 40_000);

describe("with commit.gpgsign", () => {
  test.skipIf(lacksPrograms("ssh-keygen"))(
    "the work and its merge are signed with a key that no run can read",
    async () => {
      const { sh, git, commit, submitted, approved } = await computerIn(`
      mkdir -p ~/.ssh; ssh-keygen -q -t ed25519 -N '' -f ~/.ssh/key; echo "* $(cat ~/.ssh/key.pub)" > $ROOT/signers
      git config gpg.format ssh; git config user.signingkey ~/.ssh/key; git config gpg.ssh.allowedSignersFile $ROOT/signers
      git config log.showSignature true; pwd -P`);
      commit("theirs", "1");
      git("config", "commit.gpgsign", "true");
      expect(pathsOf(await submitted("touch mine; test -s ~/.ssh/key && touch seen"))).toEqual(["mine"]);
      git("push", "origin", "main");
      await approved();
      expect(sh("git fetch -q; git log --no-show-signature --format=%G? main..origin/main")).toBe("G\nG");
    },
    40_000,
  );

  test.skipIf(lacksPrograms("gpg"))(
    "GnuPG signs, and without its key the work is kept and nothing is handed in",
    async () => {
      const { sh, task } = realGit();
      sh("git config commit.gpgsign true");
      const { work, worktree, repository } = await task();
      onTestFinished(() => void sh("gpgconf --kill all"));
      const saved = await work("touch mine");
      await expect(worktree.squash(saved, "Work")).rejects.toThrow("could not be signed");
      expect(await worktree.tip()).toBe(saved.commit);
      sh(
        "gpg --batch --passphrase '' --quick-generate-key 'Tester <tester@example.com>' ed25519; git commit --allow-empty -m Theirs",
      );
      const merged = await combine(
        repository,
        [sh("git rev-parse main"), await worktree.squash(saved, "Work")],
        "Merge",
        "",
      );
      expect(sh(`git log --format=%G? main..${merged}`)).toBe("G\nG");
    },
  );
});
