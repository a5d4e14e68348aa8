import { readdirSync } from "node:fs";
import { join } from "node:path";
import { createClient } from "@openmates/sdk";
import { expect, onTestFinished, test } from "vitest";
import { writeFile } from "../../../test/support/agents/scratch.ts";
import { need, SANDBOX } from "../../../test/support/needs.ts";
import { TOOLS_PATH } from "../../../test/support/programs.ts";
import { scratchFolder } from "../../../test/support/scratch.ts";
import { testTeam } from "../../../test/support/team.ts";
import { driverFor } from "../src/registry/available.ts";
import { agentOperations } from "../src/registry/operations.ts";
import { collect, commandLinesWith } from "./driver-helpers.ts";

const HOSTILE = "$(touch pwned); `touch pwned` {model} \"'";
const REPORTER = `const fs = require("fs");
const args = process.argv.slice(2);
const file = args.find((arg) => arg.startsWith("--from="))?.slice(7);
console.log(JSON.stringify({ args, stdin: fs.readFileSync(0, "utf8"), file: file && fs.readFileSync(file, "utf8"), env: process.env }));`;

async function scratchCommand(script, ...args) {
  need("ps", ...SANDBOX);
  const [root, folder] = [scratchFolder(), scratchFolder()];
  const env = { PATH: TOOLS_PATH, HOME: root, TOOL_KEY: "mine", DEPLOY_TOKEN: "other" };
  const computer = { stateDir: root, cwd: root, env, program: [] };
  const { alice } = await testTeam({ alice: "owner" }, { services: () => ({ computer }) });
  const { agents } = createClient(alice.session, agentOperations);
  writeFile(join(root, "tool.cjs"), script);
  await agents.configure("command", { command: [process.execPath, join(root, "tool.cjs"), ...args], env: "TOOL_KEY" });
  const driver = async () => driverFor(await alice.session.project(), "command", { env });
  const session = await (await driver()).run({ folder, effort: "low" });
  onTestFinished(() => session.close());
  const ask = async (prompt) => (await collect(session.turn(prompt))).at(-1);
  return { agents, driver, session, ask, folder, root };
}

test("the prompt goes on stdin as it is, with the conversation so far and no secret but its own", async () => {
  const { ask, folder } = await scratchCommand(REPORTER, "--model={model}", "--effort={effort}", "$HOME");
  const seen = JSON.parse((await ask(HOSTILE)).message);
  expect(seen).toMatchObject({ stdin: HOSTILE, args: ["--effort=low", "$HOME"], env: { TOOL_KEY: "mine" } });
  expect(seen.env.DEPLOY_TOKEN).toBeUndefined();
  expect(JSON.parse((await ask("And then?")).message).stdin).toMatch(/^\$\(touch.*You answered.*And then\?$/s);
  expect(readdirSync(folder)).toEqual([]);
});

test("or in a file that is gone afterwards", async () => {
  const { ask } = await scratchCommand(REPORTER, "--from={prompt_file}");
  const seen = JSON.parse((await ask(HOSTILE)).message);
  expect(seen).toMatchObject({ stdin: "", file: HOSTILE });
  expect(() => readdirSync(join(seen.args[0].slice(7), ".."))).toThrow("ENOENT");
});

test("a failure says what the program said", async () => {
  const { ask } = await scratchCommand("console.error('No credit left'); process.exit(4)");
  expect(await ask("Go")).toMatchObject({ outcome: "failed", message: expect.stringContaining("4). No credit left") });
});

test("an interruption ends a program that ignores SIGTERM, and its child", async () => {
  const { session, root } = await scratchCommand(`process.on("SIGTERM", () => {});
require("child_process").spawn(process.execPath, ["-e", "setInterval(() => {}, 1000)", __filename]);
console.log("working");`);
  const events = await collect(session.turn("Go"), (event) => event.type === "text" && session.interrupt());
  expect(events.at(-1).outcome).toBe("interrupted");
  expect(commandLinesWith(root)).toEqual([]);
});

test("a command that would need a shell, or show the prompt to other users, is refused", async () => {
  const { agents, driver } = await scratchCommand("");
  await expect(agents.configure("command", { command: "tool --print" })).rejects.toThrow("No shell");
  await expect(agents.configure("command", { command: ["tool", "{prompt}"] })).rejects.toThrow("stdin");
  await agents.remove("command");
  await expect(driver()).rejects.toMatchObject({
    next: { operation: "agents.configure", input: { agent: "command" } },
  });
});
