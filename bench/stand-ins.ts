import { execFileSync } from "node:child_process";
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { newUserEnv, scratchFolder } from "./harness.ts";

export const PRINTED_MEGABYTES = 100;
/** For a task with this title, the agent adds `new.txt`, and a `.env` that is left out. */
export const ADDS_FILES = "Add two files";

/** Speaks Claude Code's protocol and does next to no work, so that the figures are the runner's own. */
const STAND_IN = `
const say = (message) => process.stdout.write(JSON.stringify(message) + "\\n");
require("readline").createInterface({ input: process.stdin }).on("line", async (line) => {
  const { type, request_id } = JSON.parse(line);
  if (type === "control_request") return say({ type: "control_response", response: { subtype: "success", request_id, response: {} } });
  if (line.includes("${ADDS_FILES}")) for (const name of ["new.txt", ".env"]) require("fs").writeFileSync(name, name);
  const text = "0123456789".repeat(1000);
  for (let left = line.includes("Print a lot") ? ${PRINTED_MEGABYTES} * 100 : 0; left > 0; left--)
    if (!say({ type: "stream_event", event: { type: "content_block_delta", delta: { text } } })) await require("events").once(process.stdout, "drain");
  say({ type: "result", is_error: false, result: "TASK_COMPLETE" });
});`;

/**
 * A PATH that holds git and little else, so that no real agent or service manager is ever started.
 * The agent touches `launched` when it is launched.
 */
export function standInPrograms(): { PATH: string; launched: string } {
  const bin = scratchFolder();
  const launched = join(bin, "launched");
  const script = (name: string, text: string): void =>
    writeFileSync(join(bin, name), `#!/bin/sh\n${text}\n`, { mode: 0o755 });
  writeFileSync(join(bin, "agent.cjs"), STAND_IN);
  script(
    "claude",
    `case "$1" in --version) echo "2.1.0 (Claude Code)"; exit;; agents) echo "[]"; exit;; esac
: > "${launched}"
exec "${process.execPath}" "${bin}/agent.cjs"`,
  );
  for (const manager of ["systemctl", "loginctl", "launchctl"]) script(manager, "");
  for (const tool of ["git", "ps", "sh"]) {
    symlinkSync(execFileSync("sh", ["-c", `command -v ${tool}`], { encoding: "utf8" }).trim(), join(bin, tool));
  }
  return { PATH: bin, launched };
}

/** A git repository of 100 files. */
export function newRepository(): string {
  const [cwd, env] = [scratchFolder(), newUserEnv()];
  mkdirSync(join(cwd, "src"));
  for (let file = 0; file < 100; file++) writeFileSync(join(cwd, "src", `${file}.txt`), `${file}\n`.repeat(500));
  const git = (...args: string[]) => execFileSync("git", args, { cwd, env });
  git("init", "--quiet", "--initial-branch=main");
  git("config", "user.name", "Bench");
  git("config", "user.email", "bench@example.invalid");
  git("add", ".");
  git("commit", "--quiet", "-m", "Start");
  return cwd;
}
