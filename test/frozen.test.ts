import { join } from "node:path";
import { describe, test } from "vitest";
import { newUser, ROOT, start } from "./support/cli.ts";
import { noKeyring, startKeyring } from "./support/keyring.ts";
import { IS_WINDOWS } from "./support/needs.ts";

const HOLD_THE_LOCK = `
globalThis.database = new (require("@photostructure/sqlite").DatabaseSync)(process.argv[1]);
database.exec("BEGIN IMMEDIATE");
process.stdout.write("held", () => process.kill(process.pid, "SIGSTOP"));
`;

// These mostly wait, so they wait together.
describe.skipIf(IS_WINDOWS).concurrent("a live but frozen process", () => {
  test.for(["replica.db", "relay.db"])("holds %s: a write gives up and says why", async (name, { expect }) => {
    const user = newUser();
    await user.json(["tasks", "create", "--title", "Before"]);
    const file = join(user.stateDir, name);
    const holder = start(process.execPath, ["-e", HOLD_THE_LOCK, file], { cwd: ROOT, env: user.env });
    await holder.printed(/held/);

    expect((await user.json(["tasks", "list"])).tasks).toHaveLength(1);
    expect(await user.error(["tasks", "create", "--title", "During"])).toMatchObject({
      status: 1,
      code: "LOCK_TIMEOUT",
      message: expect.stringContaining(file),
    });

    await holder.stop("SIGKILL");
    expect((await user.json(["tasks", "create", "--title", "After"])).task.short_id).toBe("TASK-2");
  });

  test.skipIf(noKeyring)("is the keyring: a command ends, and all is there once it is back", async ({ expect }) => {
    const keyring = await startKeyring();
    const user = newUser({ ...keyring.env, OPENMATES_KEYSTORE: "keychain" });
    await user.json(["tasks", "create", "--title", "Before"]);

    keyring.freeze();
    expect(await user.text(["--help"])).toContain("tasks");
    expect(await user.error(["tasks", "list"])).toMatchObject({
      status: 1,
      code: "KEYSTORE_UNAVAILABLE",
      message: expect.stringMatching(/locked.*no answer/),
    });

    await keyring.unlock();
    expect((await user.json(["tasks", "list"])).tasks).toMatchObject([{ title: "Before" }]);
  });
});
