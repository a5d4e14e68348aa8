import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { writeFile } from "../../../test/support/agents/scratch.ts";
import { IS_WINDOWS, need } from "../../../test/support/needs.ts";
import { scratchFolder } from "../../../test/support/scratch.ts";
import { Child } from "../src/drivers/child.ts";
import { Program } from "../src/drivers/program.ts";
import { appArmorRefusal } from "../src/sandbox/apparmor.ts";
import { commandFor, findProgram } from "../src/sandbox/find-program.ts";
import { isRunning } from "../src/system/process-mark.ts";
import { listProcesses, listWithPs } from "../src/system/process-table.ts";
import { ProcessTree } from "../src/system/process-tree.ts";

const NPM_SHIM = String.raw`IF EXIST "%dp0%\node.exe" (SET "_prog=%dp0%\node.exe") ELSE (SET "_prog=node")
endLocal & "%_prog%"  "%dp0%\node_modules\codex\bin\codex.js" %*`;

test("on Windows a package's batch file is found, and passed over for what it starts", () => {
  const bin = join(scratchFolder(), "my tools");
  const files = {
    codex: "#!/bin/sh",
    "codex.cmd": NPM_SHIM,
    "claude.cmd": String.raw`"%dp0%\node_modules\claude\claude.exe"   %*`,
    "gemini.cmd": String.raw`@IF EXIST "%~dp0\node.exe" ( "%~dp0\node.exe"  "%~dp0\..\gemini\index.js" %* )`,
    "cursor-agent.cmd": "powershell -File cursor-agent.ps1 %*",
    "tool.cmd": "",
    "tool.exe": "",
  };
  for (const [name, text] of Object.entries(files)) writeFile(join(bin, name), text);
  const env = { Path: `;${scratchFolder()};"${bin}"` };
  expect(findProgram("codex", env, "win32")).toBe(join(bin, "codex.cmd"));
  const names = ["codex", "claude", "gemini", "cursor-agent", "tool", "missing"];
  expect(names.map((name) => commandFor(name, env, "win32"))).toEqual([
    [process.execPath, join(bin, "node_modules/codex/bin/codex.js")],
    [join(bin, "node_modules/claude/claude.exe")],
    [process.execPath, join(bin, "../gemini/index.js")],
    [join(bin, "cursor-agent.cmd")],
    [join(bin, "tool.exe")],
    ["missing"],
  ]);
});

test.runIf(IS_WINDOWS)("text reaches an agent behind a batch file as text", async () => {
  const bin = scratchFolder();
  writeFile(join(bin, "node_modules/codex/bin/codex.js"), "console.log(JSON.stringify(process.argv.slice(2)))");
  writeFile(join(bin, "codex.cmd"), NPM_SHIM);
  writeFile(join(bin, "other.cmd"), `@"${process.execPath}" "${join(bin, "node_modules/codex/bin/codex.js")}" %*`);
  const env = { PATH: bin, SystemRoot: process.env.SystemRoot };
  const text = 'a" & echo %PATH% ^\nb';
  const passedBy = async (command) =>
    JSON.parse(await new Child(new Program({ name: command, command }, { env }), [text]).output());
  expect([await passedBy("codex"), await passedBy("other")]).toEqual([[text], [text.replace("\n", " ")]]);
});

test("with no ps on the PATH, a command in a session of its own ends with its agent", async () => {
  const agent = `const stubborn = "process.on('SIGTERM', () => {}); console.log(process.pid); setTimeout(() => {}, 120000)";
    child_process.spawn(process.execPath, ["-e", stubborn], { detached: true, stdio: "inherit" })`;
  const env = { PATH: scratchFolder(), SystemRoot: process.env.SystemRoot };
  const child = new Child(new Program({ name: "Agent", command: process.execPath }, { env }), ["-e", agent]);
  const pid = await new Promise((resolve, reject) => child.listen(resolve, reject));
  expect(isRunning(pid)).toBe(true);
  await child.close();
  await expect.poll(() => isRunning(pid), { timeout: 20_000 }).toBe(false);
});

test.skipIf(IS_WINDOWS)("a program that gets the id of an agent that has exited is sent no signal", async () => {
  const stranger = spawn("cat", { detached: true });
  onTestFinished(() => void stranger.kill("SIGKILL"));
  const closed = once(stranger, "close");
  const tree = new ProcessTree(stranger.pid);
  tree.noteExit();
  expect(await tree.suspend()).toEqual([]);
  await tree.cutShort();
  await tree.end(1000);
  stranger.stdin.end();
  expect(await closed).toEqual([0, null]);
});

test.skipIf(IS_WINDOWS)("what an agent left in its group when it exited is still ended", async () => {
  const child = new Child(new Program({ name: "Agent", command: "/bin/sh" }, { env: process.env }), [
    "-c",
    "sleep 120 >/dev/null 2>&1 & echo $!",
  ]);
  const pid = Number(await child.output());
  expect(pid).toBeGreaterThan(0);
  await expect.poll(() => isRunning(pid), { timeout: 20_000 }).toBe(false);
});

test.runIf(process.platform === "linux")("/proc and ps, which macOS uses, say the same of a process", async () => {
  need("ps");
  const script = 'process.title = "a) Z 1 (b"; console.log(); setTimeout(() => {}, 120000)';
  const child = spawn(process.execPath, ["-e", script], { detached: true });
  onTestFinished(() => void child.kill());
  await once(child.stdout, "data");
  const row = { pid: child.pid, parent: process.pid, group: child.pid, zombie: false };
  for (const rows of [await listProcesses(), await listWithPs()])
    expect(rows).toContainEqual({ ...row, started: expect.stringMatching(/\d/) });
});

test.skipIf(IS_WINDOWS).each([
  ["1", "echo 'bwrap: setting up uid map: Permission denied' >&2; exit 1", true],
  ["1", "echo 'bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted' >&2; exit 1", true],
  ["0", "echo 'bwrap: setting up uid map: Permission denied' >&2; exit 1", false],
  ["1", "exit 0", false],
  ["1", null, false],
])(
  "with AppArmor's restriction at %s and a bwrap that does `%s`, AppArmor is blamed: %s",
  (setting, script, blamed) => {
    const PATH = scratchFolder();
    writeFile(join(PATH, "setting"), `${setting}\n`);
    if (script) writeFile(join(PATH, "bwrap"), `#!/bin/sh\n${script}\n`, 0o755);
    const remedy = expect.stringContaining(`profile bwrap ${PATH}/bwrap flags=(unconfined) { userns, }`);
    expect(appArmorRefusal({ PATH }, join(PATH, "setting"))).toEqual(blamed ? remedy : undefined);
  },
);
