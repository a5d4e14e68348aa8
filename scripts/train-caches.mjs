import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const EVERYDAY_COMMANDS = [
  "tasks create Second --description Text --label a --priority high --assign user --due 2030-01-01 --depends-on 1",
  "tasks create Third --criterion Works --parent 1",
  "tasks edit 2 --add-label b --json",
  "tasks undo",
  "tasks activity add 2 --message @build",
  "tasks activity list 2",
  "tasks show 2",
  "tasks history 2",
  "tasks dependencies add 2 --target 3",
  "tasks reorder 2 --before 1",
  "tasks list",
  "tasks list --json",
  "tasks list --label a --assign user",
  "tasks ready",
  "tasks done 1 --keep-subtasks",
  "tasks waves",
  "tasks search text",
  "tasks claim",
  "tasks criteria check 3 1",
  "tasks submit 3 --message Text",
  "tasks review 3",
  "tasks approve 3",
  "runs list",
  "inbox",
  "feed",
  "tasks delete 3 --confirm",
  "prime",
];
/** What a colleague does, so that the inbox and the feed have news to tell. */
const COLLEAGUE_COMMANDS = ["tasks edit 1 --title Renamed --assign build", "tasks activity add 2 --message @build"];
const TEAM_COMMANDS = ["inbox", "inbox", "feed --since yesterday", "tasks show 2", "tasks done 2"];
const SIGN_UP_TOKEN = "for-the-scratch-relay-of-a-build";

/**
 * Runs the everyday commands in a scratch state folder, so that the code caches hold what they need and no more.
 * A command that fails here leaves the program slower to start, and no less right.
 */
export async function trainCodeCaches(loader, program) {
  const home = mkdtempSync(join(tmpdir(), "openmates-build-"));
  const env = {
    HOME: home,
    USER: "build",
    OPENMATES_STATE_DIR: join(home, "state"),
    OPENMATES_KEYSTORE: "file",
    OPENMATES_SIGNUP_TOKEN: SIGN_UP_TOKEN,
  };
  const invocation = (command, learn, token) => {
    const code = `require(process.argv[1]).runChunks(${JSON.stringify(program)}, ${learn})`;
    return [
      process.execPath,
      ["-e", code, loader, ...command.split(" ")],
      { cwd: home, env: { ...env, OPENMATES_TOKEN: token } },
    ];
  };
  const run = (...call) => spawnSync(...invocation(...call));

  const relay = spawn(...invocation("relay serve --port 0 --database scratch.db", false));
  const relayEnded = once(relay, "exit");
  const relayStarted = Promise.race([once(relay.stdout, "data"), relayEnded]);
  // The first command makes keys, which no later one does.
  run("tasks create First", false);
  for (const command of EVERYDAY_COMMANDS) run(command, true);

  const url = /http:\/\/[\d.]+:\d+/.exec(await relayStarted)?.[0];
  if (url && run(`relay use ${url} --token ${SIGN_UP_TOKEN}`, false).status === 0) {
    const token = /"token":"([^"]+)"/.exec(run("tokens create --role member --json", false).stdout)?.[1];
    for (const command of COLLEAGUE_COMMANDS) run(command, false, token);
    for (const command of TEAM_COMMANDS) run(command, true);
  }
  relay.kill();
  await relayEnded;
  rmSync(home, { recursive: true, force: true });
}
