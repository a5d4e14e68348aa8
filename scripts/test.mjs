import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { install } from "./setup.mjs";
import { root } from "./workspace.mjs";

await install();

const vitest = [join(root, "node_modules", "vitest", "vitest.mjs"), "run", ...process.argv.slice(2)];
process.exitCode = spawnSync(process.execPath, vitest, { cwd: root, stdio: "inherit" }).status ?? 1;
