import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { lacksPrograms } from "../../../test/support/needs.ts";
import { ScratchWorktree } from "../src/git/scratch-worktree.ts";
import { repairSubmodules } from "../src/git/submodules.ts";
import { realGit } from "./real-git.ts";

/** A script that leaves `$ROOT/escaped` if it runs outside the sandbox. The path is spelled out, for any environment. */
const ESCAPE = 'printf "#!/bin/sh\\ntouch $ROOT/escaped 2>/dev/null\\ncat\\n"';

describe("every change is committed or named", () => {
  test("nested repositories are committed as plain files, and nothing that they configure runs", async () => {
    const { root, task } = realGit("echo old > tool; echo dist > .gitignore");
    const { work, worktree } = await task();
    const { changes, named, commit } = await work(`
      ${ESCAPE} > $ROOT/hook; chmod +x $ROOT/hook
      rm tool; git init -q tool; echo x > tool/x
      git init -q app; cd app; echo é > é.js; git add .; git commit -qm First
      git init -q deep; echo y > deep/y; mkdir dist; echo z > dist/z; echo KEY=1 > .env
      echo '* filter=own' > .gitattributes; git config filter.own.clean $ROOT/hook; git config core.fsmonitor $ROOT/hook`);
    expect(changes).toEqual(["A app/.gitattributes", "A app/deep/y", "A app/é.js", "D tool", "A tool/x"]);
    expect(named).toEqual([
      "credential app/.env",
      "ignored app/dist/",
      ...["app/.git", "app/deep/.git", "tool/.git"].map((path) => `unstorable ${path}`),
    ]);
    expect(await worktree.remove(commit)).toContain("not committed");
    expect(await worktree.remove((await work("rm app/.env")).commit)).toBeUndefined();
    expect([worktree.path, join(root, "escaped")].filter(existsSync)).toEqual([]);
  });

  test("ignored files are named and can be included, but not what set-up left and caches", async () => {
    const { task } = realGit(
      "printf 'lib/\\ndeps/\\ntools/\\n*.log\\n' > .gitignore; echo mine.txt >> .git/info/exclude",
    );
    const setup = "mkdir deps tools logs tmp; echo 1 > deps/a; echo 1 > tools/a; echo 1 > logs/a.log";
    const { work, worktree, scope, changesOf } = await task({ setup });
    const { changes, named, commit } = await work(`
      mkdir -p src/lib deps/.cache; echo a > src/lib/a.js; echo K=1 > src/lib/.env; echo b > src/b.js; echo 1 > mine.txt
      echo 1 > deps/.cache/a; echo 2 > tools/a`);
    expect(changes).toEqual(["A src/b.js"]);
    expect(named).toEqual(["ignored mine.txt", "ignored src/lib/", "setup tools/"]);
    const included = await worktree.include(commit, scope, ["src/lib/"], "Work");
    expect(changesOf(included.commit)).toEqual(["A src/b.js", "A src/lib/a.js"]);
    expect(included.leftOut.map(({ path }) => path)).toEqual(["mine.txt", "src/lib/.env", "tools/"]);
  });

  test("including an ignored folder brings no secret along, now or later", async () => {
    const setup = "mkdir config; echo password > config/local.json";
    const { work, worktree, scope, changesOf } = await realGit("echo '*.json' > .gitignore").task({ setup });
    const { commit, named } = await work("echo app > config/app.json; cp config/local.json config/copy.json");
    expect(named).toEqual(["ignored config/"]);
    const included = await worktree.include(commit, scope, ["config/"], "Work");
    expect(changesOf(included.commit)).toEqual(["A config/app.json"]);
    scope.included.push("config/");
    expect((await work("rm .gitignore; echo K=1 > config/.env")).changes).toEqual([
      "D .gitignore",
      "A config/app.json",
    ]);
  });

  test("empty folders and names that git refuses are named, and a folder whose files were deleted is not", async () => {
    const { work } = await realGit("mkdir old; echo 1 > old/a").task();
    const { changes, named } = await work("rm old/a; mkdir -p new/empty uploads git~1; echo 1 | tee new/a git~1/a");
    expect(changes).toEqual(["A new/a", "D old/a"]);
    expect(named).toEqual(["unstorable git~1/a", "unstorable new/empty/", "unstorable uploads/"]);
  });

  test("links are committed as links, also in the place of a folder", async () => {
    const { work, inside } = await realGit("mkdir dir other; echo 1 | tee dir/a other/a").task();
    const { changes, named } = await work("rm -r dir a.txt; ln -s other dir; ln -s nowhere a.txt");
    expect([changes, named]).toEqual([["T a.txt", "A dir", "D dir/a"], []]);
    expect(inside("git show HEAD:a.txt")).toBe("nowhere");
  });

  test.skipIf(process.platform !== "linux")("settings that describe another disk hide nothing", async () => {
    const { sh, task } = realGit("echo 1 > run; echo 1 > Readme");
    sh("git config core.fileMode false; git config core.ignoreCase true; git config core.ignoreStat true");
    const { changes } = await (await task()).work("chmod +x run; mv Readme README; echo two > a.txt");
    expect(changes).toEqual(["A README", "D Readme", "M a.txt", "M run"]);
  });

  test("line endings are stored as the repository asks", async () => {
    const { sh, task } = realGit("echo '*.bat text eol=crlf' > .gitattributes");
    sh("git config core.autocrlf true; git config core.safecrlf true");
    const { work, worktree } = await task();
    const { changes, commit } = await work("printf 'a\\r\\nb\\n' | tee mixed.txt run.bat");
    expect(changes).toEqual(["A mixed.txt", "A run.bat"]);
    expect(sh(`git show ${commit}:mixed.txt ${commit}:run.bat`)).toBe("a\nb\na\nb");
    expect(await worktree.remove(commit)).toBeUndefined();
  });

  test.each(["assume-unchanged", "skip-worktree"])(
    "a file that set-up marks %s is named once changed",
    async (flag) => {
      const setup = `git update-index --${flag} a.txt b.txt; echo local > b.txt`;
      const { work, worktree, scope, changesOf } = await realGit("echo 1 > b.txt").task({ setup });
      const { changes, named, commit } = await work(
        "echo changed > a.txt; touch -t 202001010000 a.txt; echo local > b.bak",
      );
      expect([changes, named]).toEqual([[], ["flagged a.txt", "setup b.bak"]]);
      expect(await worktree.remove(commit)).toContain("not committed");
      const included = await worktree.include(commit, scope, ["a.txt"], "Work");
      expect([changesOf(included.commit), included.leftOut]).toEqual([
        ["M a.txt"],
        [{ path: "b.bak", reason: "setup" }],
      ]);
    },
  );

  test.each(["--cone", "--cone --sparse-index", "--no-cone"])(
    "a sparse checkout (%s) deletes nothing, and work outside it counts",
    async (mode) => {
      const { sh, task } = realGit("mkdir in out; echo 1 | tee in/a out/a out/b");
      sh(`git sparse-checkout set ${mode} in`);
      const { work, worktree, inside } = await task();
      expect(existsSync(join(worktree.path, "out"))).toBe(false);
      const saved = await work("mkdir out; echo 2 | tee in/a out/a out/new");
      expect([saved.changes, saved.named]).toEqual([["M in/a", "M out/a", "A out/new"], []]);
      sh("mkdir out; echo 3 > out/a; git add --sparse out/a; git commit -m Theirs");
      await worktree.bringIn(saved, sh("git rev-parse HEAD"));
      expect(inside("cat out/a")).toContain("<<<<<<<");
    },
  );
});

describe("filters", () => {
  const ROT13 = `git config filter.rot.clean 'sh rot.sh %f'; git config filter.rot.smudge 'sh rot.sh %f'
    echo 'tr a-z n-za-m' > rot.sh; echo '*.secret filter=rot' > .gitattributes`;

  test("apply, but in the sandbox, whatever the agent makes of their script", async () => {
    const { root, sh, task } = realGit(ROT13);
    const { work, worktree, inside } = await task();
    const saved = await work(`
      echo "touch $ROOT/escaped 2>/dev/null; echo \\"\\$1 \\$ROOT\\" | grep -qx 'a b.secret ' && tr a-z n-za-m" > rot.sh
      echo hello > 'a b.secret'`);
    expect(sh(`git show '${saved.commit}:a b.secret'`)).toBe("uryyb");
    inside("rm *.secret");
    await worktree.bringIn(saved, sh("git commit -q --allow-empty -m Later; git rev-parse HEAD"));
    expect(inside("cat *.secret")).toBe("hello");
    expect(existsSync(join(root, "escaped"))).toBe(false);
  });

  test("are confined too if they are installed once the worktree is in use", async () => {
    const { root, sh, task } = realGit();
    const { work } = await task();
    sh("git config filter.late.clean 'sh late.sh'");
    const { changes } = await work(`${ESCAPE} > late.sh; echo '* filter=late' > .gitattributes`);
    expect([changes, existsSync(join(root, "escaped"))]).toEqual([["A .gitattributes", "A late.sh"], false]);
  });

  test("that fail stop the commit, so that nothing is stored unfiltered", async () => {
    const { work } = await realGit(ROT13).task();
    await expect(work("echo 'exit 1' > rot.sh; echo hello > a.secret")).rejects.toThrow(
      "filter in the sandbox: 'sh rot.sh",
    );
  });

  test.skipIf(lacksPrograms("git-lfs"))(
    "Git LFS gets the base's files, and none from where an agent says",
    async () => {
      const { root, sh, task } = realGit("git lfs install; git lfs track '*.bin'; echo first > old.bin");
      sh(`git init --bare ../remote.git; git remote add origin file://$ROOT/remote.git; git push origin main
      git clone file://$ROOT/remote.git ../other; git clone file://$ROOT/remote.git ../private
      cd ../private; echo hidden > hidden.bin; git add .; git commit -m Private`);
      const { work, worktree, inside } = await task();
      expect(inside("cat old.bin")).toBe("first");
      const saved = await work(`echo large > new.bin; git -C $ROOT/private show HEAD:hidden.bin > pointer.bin
      git config --file .lfsconfig lfs.url file://$ROOT/private/.git`);
      expect(sh(`git show ${saved.commit}:new.bin`)).toContain("oid sha256:");
      sh("echo second > old.bin; git commit -am Later; git push origin main", join(root, "other"));
      inside("rm *.bin");
      await worktree.bringIn(saved, sh("git fetch -q; git rev-parse origin/main"));
      expect(inside("cat old.bin new.bin")).toBe("second\nlarge");
      expect(inside("cat pointer.bin")).toContain("oid sha256:");
    },
  );
});

describe("submodules", () => {
  const ADD = "git -c protocol.file.allow=always submodule";
  const WITH_SUBMODULES = `for name in inner lib; do git init -q ../$name; echo $name > ../$name/$name.c; done
    (cd ../inner; git add .; git commit -m Inner)
    (cd ../lib; ${ADD} add ../inner; git add .; git commit -m Lib)
    ${ADD} add --name other-name ../lib vendor/lib; ${ADD} update --init --recursive`;

  test("are checked out from the user's copies, and changes in them are named", async () => {
    const { sh, task } = realGit(WITH_SUBMODULES);
    const config = sh("rm -rf ../lib ../inner; git config --get-regexp ^submodule");
    const { work, worktree, inside, problems } = await task();
    expect([problems, inside("cat vendor/lib/lib.c vendor/lib/inner/inner.c")]).toEqual([[], "lib\ninner"]);
    expect(inside("git status --porcelain")).toBe("");
    const { changes, named, commit } = await work("cd vendor/lib; echo 2 >> lib.c; echo 1 > inner/new.c");
    expect([changes, named]).toEqual([[], ["submodule vendor/lib/inner/new.c", "submodule vendor/lib/lib.c"]]);
    expect(await worktree.remove(commit)).toContain("not committed");
    inside("cd vendor/lib; echo lib > lib.c; rm inner/new.c");
    expect(await worktree.remove(commit)).toBeUndefined();
    expect(sh("git config --get-regexp ^submodule; git status --porcelain")).toBe(config);
  });

  test("that the user lacks are cloned, if git allows their address", async () => {
    const { root, sh, task } = realGit(WITH_SUBMODULES);
    sh("git clone $ROOT/repo ../fresh");
    const at = join(root, "fresh");
    expect((await task({ at })).problems).toEqual([expect.stringMatching(/vendor\/lib could not.*not allowed/s)]);
    sh("git config --global protocol.file.allow always");
    expect((await task({ at, name: "TASK-2" })).inside("cat vendor/lib/inner/inner.c")).toBe("inner");
  });

  test("follow the base, and nothing that an agent writes is run or fetched", async () => {
    const { root, sh, task } = realGit(WITH_SUBMODULES);
    const { work, worktree, inside } = await task();
    await repairSubmodules(worktree);
    const saved = await work(`${ESCAPE} > $ROOT/hook; chmod +x $ROOT/hook
      git config --file .gitmodules submodule.other-name.ignore none
      git config --file .gitmodules submodule.other-name.url $ROOT/elsewhere
      cd vendor/lib; rm .git; git init -q; git commit -q --allow-empty -m Mine; git config core.fsmonitor $ROOT/hook
      cd ../..; git status; git diff HEAD`);
    expect(saved.changes).toEqual(["M .gitmodules"]);
    inside("git status; rm -r vendor/lib/.git-*");
    sh("cd vendor/lib; echo newer > lib.c; git commit -am Newer; cd ../..; git commit -am Bump");
    await worktree.bringIn(saved, sh("git rev-parse HEAD"));
    expect(inside("cat vendor/lib/lib.c; git status --porcelain")).toBe("newer");
    expect(existsSync(join(root, "escaped"))).toBe(false);
  });

  test("can be removed by the work", async () => {
    const { work } = await realGit(WITH_SUBMODULES).task();
    expect((await work("rm -r vendor .gitmodules")).changes).toEqual(["D .gitmodules", "D vendor/lib"]);
  });

  test("that the work adds or moves are named, and their files are not copied in", async () => {
    const { work, worktree, scope } = await realGit(WITH_SUBMODULES).task();
    const { changes, named, commit } = await work(`git clone -q $ROOT/inner new; mv vendor/lib moved
      git config --file .gitmodules submodule.new.path new
      git config --file .gitmodules submodule.other-name.path moved`);
    expect(changes).toEqual(["M .gitmodules", "D vendor/lib"]);
    expect(named).toEqual(expect.arrayContaining(["submodule new/inner.c", "submodule moved/lib.c"]));
    await expect(worktree.include(commit, scope, ["new/inner.c"], "Work")).rejects.toThrow("no such file");
    expect(await worktree.remove(commit)).toContain("not committed");
  });

  test("that an approved commit adds are there for its check", async () => {
    const { sh, task } = realGit(WITH_SUBMODULES);
    const { repository, tip } = await task();
    const commit = sh(`${ADD} -q add ../inner added; git commit -qm Add; git rev-parse HEAD`);
    const scratch = new ScratchWorktree(repository, "scratch");
    expect(await scratch.checkOut(commit, tip)).toEqual([]);
    expect(sh("cat added/inner.c", scratch.path)).toBe("inner");
  });

  test("and all else in a scratch worktree are put back, whatever a check left", async () => {
    const { repository, tip } = await realGit(`${WITH_SUBMODULES}; echo out > .gitignore`).task();
    const scratch = new ScratchWorktree(repository, "scratch");
    await scratch.checkOut(tip, tip);
    const { sh } = realGit();
    const snapshot = () => sh("find . -type f | sort | xargs cksum", scratch.path);
    const clean = snapshot();
    sh("git init -q vendor; echo x | tee a.txt out new vendor/lib/lib.c vendor/lib/inner/new", scratch.path);
    expect(await scratch.checkOut(tip, tip)).toEqual([]);
    expect(snapshot()).toBe(clean);
    expect(clean).toContain("inner.c");

    sh("echo secret | tee a.txt out vendor/lib/inner/new", scratch.path);
    await scratch.store();
    expect(sh("! grep -rl secret openmates", repository.common)).toBe("");
    expect(await scratch.checkOut(tip, tip)).toEqual([]);
    expect(snapshot()).toBe(clean);
  });
});
