import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const EVERYDAY_COMMANDS = [
  "create Second --description Text --label a --priority high --assign user --due 2030-01-01 --depends-on 1",
  "edit 2 --add-label b --json",
  "activity add 2 --message Text",
  "activity list 2",
  "show 2",
  "list",
  "list --json",
  "ready",
  "waves",
  "search text",
  "claim",
  "done 1",
];

/**
 * Runs the everyday commands in a scratch state folder, so that the code caches hold what they need and no more.
 * A command that fails here leaves the program slower to start, and no less right.
 */
export function trainCodeCaches(loader, program) {
  const home = mkdtempSync(join(tmpdir(), "openmates-build-"));
  const env = { HOME: home, USER: "build", OPENMATES_STATE_DIR: join(home, "state"), OPENMATES_KEYSTORE: "file" };
  const run = (command, learn) => {
    const code = `require(process.argv[1]).useCodeCaches(require.extensions, ${learn}); require(${JSON.stringify(program)})`;
    spawnSync(process.execPath, ["-e", code, loader, "tasks", ...command.split(" ")], { cwd: home, env });
  };
  // The first command makes keys, which no later one does.
  run("create First", false);
  for (const command of EVERYDAY_COMMANDS) run(command, true);
  rmSync(home, { recursive: true, force: true });
}
