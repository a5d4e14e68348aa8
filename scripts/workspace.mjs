import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("..", import.meta.url));
export const dist = join(root, "dist");

/** Runs a tool in the workspace. All that it prints goes to stderr, since stdout belongs to the user's command. */
export async function runTool(command, args, options = {}) {
  const [status] = await once(spawn(command, args, { cwd: root, stdio: ["ignore", 2, 2], ...options }), "exit");
  if (status !== 0) throw new Error(`This failed: ${[command, ...args].join(" ")}`);
}
