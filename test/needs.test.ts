import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { writeFile } from "./support/agents/scratch.ts";
import { withoutAgents } from "./support/hide-agents.ts";
import { IS_WINDOWS } from "./support/needs.ts";
import { scratchFolder } from "./support/scratch.ts";

function folderWith(scripts) {
  const folder = scratchFolder();
  for (const [name, script] of Object.entries(scripts)) writeFile(join(folder, name), `#!/bin/sh\n${script}\n`, 0o755);
  return folder;
}

test.skipIf(IS_WINDOWS).each([
  ["git", "echo git version 2.38.0", true],
  ["git", "echo git version 2.100.1", true],
  ["git", "echo git version 2.9.5", false],
  ["bwrap", "exit 1", false],
  ["gh", "echo --squash", false],
])("a %s that does `%s` will do: %s", async (program, script, verdict) => {
  vi.stubEnv("PATH", folderWith({ [program]: script }));
  onTestFinished(() => void vi.unstubAllEnvs());
  vi.resetModules();
  const { works } = await import("./support/programs.ts");
  expect([works(program), works("socat")]).toEqual([verdict, false]);
});

test.skipIf(IS_WINDOWS)("the user's agents are off the PATH, and the programs beside them stay", () => {
  const PATH = withoutAgents(folderWith({ codex: "echo agent", tool: "echo tool" }), scratchFolder());
  const run = (program) => execFileSync(program, { env: { PATH }, encoding: "utf8" });
  expect(run("tool")).toBe("tool\n");
  expect(() => run("codex")).toThrow("ENOENT");
});
