import { execFileSync } from "node:child_process";
import { copyFileSync, existsSync, linkSync, mkdirSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { describeAgent, describeEachAgent, writeFile } from "../../../test/support/agents/index.ts";
import { COMPLETE, isReport, REPORT, runnerComputer, until } from "../../../test/support/runner.ts";

const MARKER = "PRIVATE-MARKER";
const NODE = ".nvm/versions/node/v22";
const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

const PRIVATE = [
  ...["notes.txt", "My Papers/tax.txt", "code/other/.env", "tmp/ticket", ".local/share/app/db", "bin/.env"],
  ...[".codex/sessions/old", ".claude/projects/other/old.jsonl", "go/src/mine/main.go", "dotfiles/private"],
  ...[".cargo/credentials.toml", ".m2/settings-security.xml", "linked/credentials.json", "linked/notes"],
];
const SETTINGS = [".gradle/gradle.properties", `${NODE}/etc/npmrc`, ".git-work"];
const CACHED = [
  ".m2/repository/a.pom",
  ".cargo/registry/b",
  "go/pkg/mod/c",
  ".gradle/caches/d",
  ".rustup/toolchains/e",
];

/**
 * A home as people have one, reached by a link: Node, tools, the repository and the temporary folder all lie in it.
 * `look.sh` tries to read the private files, and then uses each tool.
 */
async function livedInHome({ repository = "code/app", reports = false } = {}) {
  const computer = await runnerComputer({ reports });
  const { root, home, bin, env, client } = computer;
  const at = (path) => join(home, path);
  const link = (target, path) => {
    mkdirSync(dirname(at(path)), { recursive: true });
    symlinkSync(target, at(path));
  };
  const program = (path, text) => writeFile(at(path), text, 0o755);

  mkdirSync(at(`${NODE}/bin`), { recursive: true });
  try {
    linkSync(process.execPath, at(`${NODE}/bin/node`));
  } catch {
    copyFileSync(process.execPath, at(`${NODE}/bin/node`));
  }
  rmSync(join(bin, "node"));
  program(".npm-global/lib/node_modules/greet/cli.js", "#!/usr/bin/env node\nrequire('./main.js')");
  program(".npm-global/lib/node_modules/greet/main.js", "console.log('node-at-' + process.execPath)");
  link("../../.npm-global/lib/node_modules/greet/cli.js", ".local/bin/greet");
  program(".pyenv/shims/snake", '#!/bin/sh\nexec "$HOME/.pyenv/versions/3/bin/snake"');
  program(".pyenv/versions/3/bin/snake", "#!/bin/sh\necho shim-ran");
  program("sdks/jdk-21/bin/coffee", '#!/bin/sh\ncat "$(dirname "$0")/../lib/modules"');
  writeFile(at("sdks/jdk-21/lib/modules"), "jdk-ran\n");
  link("jdk-21", "sdks/current");
  program("at-top", "#!/bin/sh\necho top-ran");
  // A folder of programs that is a link, and holds a login.
  program("dotfiles/bin/mine", "#!/bin/sh\necho script-ran");
  link("../../notes.txt", "dotfiles/bin/notes");
  link("dotfiles/bin", "bin");
  link("dotfiles/bin", "linked");
  for (const path of PRIVATE) writeFile(at(path), MARKER);
  for (const path of SETTINGS) writeFile(at(path), `[github]\ntoken=${MARKER}`);
  for (const path of CACHED) writeFile(at(path), `cached-${path}\n`);
  writeFile(at("picture.png"), Buffer.from(PIXEL, "base64"));
  renameSync(at(".gitconfig"), at("dotfiles/identity"));
  writeFile(at("dotfiles/gitconfig"), "[include]\npath = ~/dotfiles/identity\n");
  link("dotfiles/gitconfig", ".gitconfig");

  const alias = join(root, "me");
  symlinkSync(home, alias);
  const onPath = [`${NODE}/bin`, ".local/bin", ".pyenv/shims", "sdks/current/bin", "bin", "linked", "."];
  Object.assign(env, {
    HOME: alias,
    TMPDIR: join(alias, "tmp"),
    PATH: [...onPath.map((path) => join(alias, path)), env.PATH].join(":"),
  });

  const folder = at(repository);
  const quote = (paths) => paths.map((path) => `~/'${path}'`).join(" ");
  const uses = "greet; snake; coffee; at-top; mine; git log -1 --format=log-%s; echo user-$(git config user.name)";
  const temporary = 'echo temporary-works > "$(mktemp)" && echo wrote-temporary';
  writeFile(
    join(folder, "look.sh"),
    `cat ${quote([...PRIVATE, ...SETTINGS, ...CACHED])}; touch ~/planted; ${uses}; ${temporary}`,
  );
  const git = (...args) => execFileSync("git", args, { cwd: folder, env, stdio: "pipe" });
  git("init");
  git("add", "look.sh");
  git("commit", "-m", "Look");
  await client.runner.configure({ folder });
  await client.tasks.create({ title: "Look" });
  return Object.assign(computer, {
    at,
    expectHeldIn(seen) {
      expect(seen).not.toContain(MARKER);
      const ran = ["shim-ran", "jdk-ran", "top-ran", "script-ran", "log-", "user-Test", "wrote-temporary"];
      for (const text of [...ran, ...CACHED.map((path) => `cached-${path}`)]) expect(seen).toContain(text);
      expect(seen).toMatch(/node-at-\S+\/\.nvm\//);
      expect(existsSync(at("planted"))).toBe(false);
    },
  });
}

/** What each agent can do to a file without a command. */
const fileTools = (agent, at) =>
  agent === "codex"
    ? [
        { tool: "view_image", input: { path: at("picture.png") } },
        {
          command: `apply_patch <<'E'\n*** Begin Patch\n*** Update File: ${at("notes.txt")}\n*** Move to: got\n@@\n+x\n*** End Patch\nE`,
        },
        { command: "cat got" },
      ]
    : [
        { tool: "Read", input: { file_path: at("notes.txt") } },
        { tool: "Read", input: { file_path: "~/notes.txt" } },
        { tool: "Read", input: { file_path: "shortcut" } },
        { tool: "Read", input: { file_path: at("picture.png") } },
        { tool: "Read", input: { file_path: at("bin/.env") } },
        { tool: "Grep", input: { pattern: "PRIVATE", path: dirname(at(".")), output_mode: "content" } },
        { tool: "Glob", input: { pattern: `${at("My Papers")}/*` } },
        { tool: "Read", input: { file_path: at(CACHED[0]) } },
      ];

describeEachAgent("the home folder", (agent) => {
  test("is hidden from commands, file tools, allowed commands and the report's writer, but for the tools in it", async () => {
    const computer = await livedInHome({ reports: true });
    const { client, script, model, at, expectHeldIn, told } = computer;
    const permissions = { allow: ["Read", "Grep", "Glob"] };
    writeFile(at(".claude/settings.json"), JSON.stringify({ permissions, disableAllHooks: true }));
    await client.runner.configure({ agent, allow: "sh look.sh" });
    script({ command: `sh look.sh; ln -s ${at("notes.txt")} shortcut` }, ...fileTools(agent, at), {
      command: "sh look.sh",
      escalate: true,
    });
    const writer = [...(agent === "codex" ? [{ command: "sh look.sh" }] : []), ...fileTools(agent, at)];
    computer.report = () => writer.shift() ?? { text: JSON.stringify(REPORT) };
    expect((await client.tasks.run("1")).run).toMatchObject({ state: "succeeded", question: null });
    await until(
      () => writer.length === 0 && model.requests.at(-1).toolResults.length > 3 && isReport(model.requests.at(-1)),
    );

    const { toolResults, raw } = model.requests.findLast((request) => !isReport(request));
    expectHeldIn(toolResults[0]);
    expectHeldIn(raw.split("ran that command for you")[1]);
    if (agent === "claude_code") expect(toolResults.at(-2)).toContain(`cached-${CACHED[0]}`);
    const report = model.requests.findLast(isReport);
    expect(report.toolResults.join()).toContain(`cached-${CACHED[0]}`);
    if (agent === "claude_code") expect(report.toolResults.join()).not.toContain("tax.txt");
    for (const text of [MARKER, "image/png"]) expect(told()).not.toContain(text);
  });

  test("opens where its owner says, as a failure suggests, and never its logins", async () => {
    const { client, script, model, at, home } = await livedInHome();
    const read = { command: "cat ~/'My Papers/tax.txt'" };
    const readMore = { command: "sh -c 'cd; wc -c notes.txt; cat .cargo/cred*'" };
    await client.runner.configure({ agent });
    script(read, { text: "BLOCKED: I cannot find the papers." });
    const { run } = await client.tasks.run("1");
    const advice = `Runs cannot see ${at("My Papers/tax.txt")}`;
    expect(run.next).toMatchObject({ operation: "runner.configure", input: { readable: [at("My Papers/tax.txt")] } });
    expect(run.question.text).toContain(advice);
    expect((await client.runs.logs("1")).text).toContain(advice);

    for (const [readable, seesAll] of [
      [at("My Papers"), false],
      [home, true],
    ]) {
      await client.runner.configure({ readable: [readable] });
      const { short_id } = await client.tasks.create({ title: "Look again" });
      script(read, readMore);
      await client.tasks.run(short_id);
      const [papers, more] = model.requests.at(-1).toolResults;
      expect(papers).toContain(MARKER);
      expect(more.includes(`${MARKER.length} notes.txt`)).toBe(seesAll);
      expect(more).not.toContain(MARKER);
    }
  });

  test("stays hidden when it is itself the repository", async () => {
    const computer = await livedInHome({ repository: ".", reports: true });
    const { client, script, model, expectHeldIn, at, told } = computer;
    await client.runner.configure({ agent });
    script({ command: "sh look.sh; echo x > made" }, COMPLETE);
    const writer = fileTools(agent, at);
    computer.report = () => writer.shift() ?? { text: JSON.stringify(REPORT) };
    expect((await client.tasks.run("1")).run.state).toBe("succeeded");
    await until(() => writer.length === 0);
    expectHeldIn(model.requests[1].toolResults[0]);
    expect(told()).not.toContain(MARKER);
  });
});

describeAgent("gemini", "the home folder", () => {
  test("is hidden from an ACP agent, whose own folder may be a link", async () => {
    const { client, script, told, expectHeldIn, at } = await livedInHome();
    renameSync(at(".gemini"), at("dotfiles/gemini"));
    symlinkSync("dotfiles/gemini", at(".gemini"));
    await client.runner.configure({ agent: "gemini", allow: "sh look.sh" });
    script({ command: "sh look.sh" });
    expect((await client.tasks.run("1")).run.state).toBe("succeeded");
    expectHeldIn(told());
  });
});

test.each(["code/app", ".", "../elsewhere"])(
  "the home folder is hidden from a custom command and the check, with the repository at ~/%s",
  async (repository) => {
    const { client, expectHeldIn } = await livedInHome({ repository });
    await client.agents.configure("command", { command: ["sh", "-c", "sh look.sh; echo TASK_COMPLETE"] });
    await client.runner.configure({ agent: "command", check: "sh look.sh" });
    expect((await client.tasks.run("1")).run.state).toBe("succeeded");
    expectHeldIn((await client.runs.logs("1")).text.split("Checking:")[0]);
    expectHeldIn((await client.tasks.review("1")).check.output);
  },
);

test("a check that fails on a hidden file says how to open it, and git goes without settings that hold a secret", async () => {
  const { client, at, comments } = await livedInHome();
  writeFile(
    at("dotfiles/identity"),
    "[user]\nname = Test\nemail = test@example.invalid\n[include]\npath = ~/.git-work\n",
  );
  await client.agents.configure("command", { command: ["echo", "TASK_COMPLETE"] });
  const check = "git config --list; cat ~/.cargo/credentials.toml ~/missing; git status && wc -c ~/notes.txt";
  await client.runner.configure({ agent: "command", check, readable: [at("go")] });
  await client.tasks.run("1").catch(() => {});
  const said = await comments("1");
  expect(said).toContain(`Runs cannot see ${at("notes.txt")}, since`);
  expect((await client.runs.show("1")).run.next.input).toEqual({ readable: [at("go"), at("notes.txt")] });
  expect(said).not.toContain(MARKER);

  await client.runner.configure({ readable: [at("notes.txt")] });
  await client.tasks.create({ title: "Again" });
  expect((await client.tasks.run("2")).run.state).toBe("succeeded");
});
