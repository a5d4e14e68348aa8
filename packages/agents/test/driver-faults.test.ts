import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { AGENTS, writeFile } from "../../../test/support/agents/index.ts";
import { IS_WINDOWS } from "../../../test/support/needs.ts";
import { TOOLS_PATH } from "../../../test/support/programs.ts";
import { scratchFolder } from "../../../test/support/scratch.ts";
import { loadDriver } from "../src/registry/load.ts";
import { currentThread } from "../src/system/environment.ts";
import { commandLinesWith, UNKNOWN_THREAD } from "./driver-helpers.ts";

describe.skipIf(IS_WINDOWS).each(Object.keys(AGENTS))("a broken %s", (agent) => {
  async function driverOf(script, timeoutMs) {
    const folder = scratchFolder();
    if (script) writeFile(join(folder, AGENTS[agent].command), `#!/bin/sh\nPATH=${TOOLS_PATH}\n${script}\n`, 0o755);
    const env = { HOME: folder, PATH: script ? `${folder}:${TOOLS_PATH}` : folder };
    return { folder, driver: await loadDriver(agent, { env, timeoutMs }) };
  }

  test.each([
    ["missing", null, "AGENT_UNAVAILABLE", "npm install -g"],
    ["talking nonsense", "echo Hello", "AGENT_FAILED", "unexpected reply"],
    ["answering in another shape", "echo '[1]'", "AGENT_FAILED", "unexpected reply"],
    ["crashing", "echo 'bad config' >&2; exit 7", "AGENT_FAILED", "(status 7). bad config"],
  ])("is reported when %s", async (_fault, script, code, message) => {
    const { driver, folder } = await driverOf(script);
    const error = { code, message: expect.stringContaining(message) };
    await expect(driver.verifyThread(UNKNOWN_THREAD)).rejects.toMatchObject(error);
    await expect(driver.run({ folder })).rejects.toMatchObject(error);
  });

  test("that hangs, ignores SIGTERM and has a child in another session is reported, and both are ended", async () => {
    const child = `"${process.execPath}" -e 'child_process.spawn("sh", [process.argv[1]], { detached: true })' "$HOME/child.sh"`;
    const { driver, folder } = await driverOf(`trap '' TERM; ${child}`, 1500);
    writeFile(join(folder, "child.sh"), `trap '' TERM; touch "$HOME/started"; sleep 30; true`);
    await expect(driver.readStatus(UNKNOWN_THREAD)).rejects.toMatchObject({ code: "AGENT_UNAVAILABLE" });
    expect(existsSync(join(folder, "started"))).toBe(true);
    expect(commandLinesWith(folder)).toEqual([]);
  });

  test("is never started for a bad id, a missing folder or without a terminal", async () => {
    const { driver, folder } = await driverOf('touch "$HOME/started"');
    const invalid = { code: "INVALID_INPUT" };
    for (const threadId of ["", "--last", "../x", `${UNKNOWN_THREAD}\n`]) {
      for (const method of ["verifyThread", "readStatus", "resume"])
        await expect(driver[method](threadId)).rejects.toMatchObject(invalid);
      await expect(driver.run({ folder, threadId })).rejects.toMatchObject(invalid);
    }
    await expect(driver.run({ folder: join(folder, "gone") })).rejects.toMatchObject(invalid);
    await expect(driver.resume(UNKNOWN_THREAD)).rejects.toMatchObject({ code: "NO_TERMINAL" });
    await expect(driver.open({ folder, prompt: "Go" })).rejects.toMatchObject({ code: "NO_TERMINAL" });
    expect(existsSync(join(folder, "started"))).toBe(false);
  });
});

test("a legacy identity has no driver", async () => {
  await expect(loadDriver("opencode", { env: {} })).rejects.toThrow("OpenCode threads cannot be opened");
});

test("the current thread comes from either agent's variable", () => {
  expect(currentThread({ CODEX_THREAD_ID: "a" })).toEqual({ identity: "codex", id: "a" });
  expect(currentThread({ CLAUDE_CODE_SESSION_ID: "b" })).toEqual({ identity: "claude_code", id: "b" });
  expect(currentThread({})).toBeNull();
});
