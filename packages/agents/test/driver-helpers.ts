import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";
import { scratchAgents } from "../../../test/support/agents/index.ts";
import { need } from "../../../test/support/needs.ts";
import { loadDriver } from "../src/registry/load.ts";

export const UNKNOWN_THREAD = "0198c0de-0000-7000-8000-000000000000";

export function noteServer(root, name = "board") {
  const script = fileURLToPath(new URL("../../../test/support/agents/note-server.mjs", import.meta.url));
  return { name, command: process.execPath, args: [script], env: { NOTES_FILE: join(root, "notes") } };
}

export async function scratchDriver(agent) {
  const scratch = await scratchAgents();
  const driver = await loadDriver(agent, { env: scratch.env, timeoutMs: 30_000 });
  const run = async (options = {}) => {
    const session = await driver.run({ folder: scratch.folder, ...options });
    onTestFinished(() => session.close());
    return session;
  };
  return { ...scratch, driver, run };
}

export async function collect(turn, onEvent = (_event) => {}) {
  const events = [];
  for await (const event of turn) {
    events.push(event);
    await onEvent(event);
  }
  return events;
}

export const ofType = (events, type) => events.filter((event) => event.type === type);

export function commandLinesWith(text) {
  need("ps");
  return execFileSync("ps", ["-A", "-ww", "-o", "args="], { encoding: "utf8" })
    .split("\n")
    .filter((line) => line.includes(text));
}
