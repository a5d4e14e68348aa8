import { readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { randomKey, toHex } from "@openmates/sdk";
import { describe, expect, test } from "vitest";
import { noKeyring, startKeyring } from "../../../test/support/keyring.ts";
import { IS_WINDOWS } from "../../../test/support/needs.ts";
import { scratchFolder } from "../../../test/support/scratch.ts";
import { NodeKeyStore } from "../src/storage/key-store.ts";

function setUp(env, hasData = () => false) {
  const stateDir = scratchFolder();
  const open = (otherEnv = env) => new NodeKeyStore(stateDir, { HOME: stateDir, ...otherEnv }, async () => hasData());
  return { stateDir, open, identityFile: join(stateDir, "identity.json") };
}

const unavailable = (pattern) => ({ code: "KEYSTORE_UNAVAILABLE", message: expect.stringMatching(pattern) });
const noBus = () => ({ DBUS_SESSION_BUS_ADDRESS: `unix:path=${join(scratchFolder(), "no-bus")}` });

describe("the file key store", () => {
  const FILE = { OPENMATES_KEYSTORE: "file" };

  test("keeps the first seed in a file that only its owner can read", async () => {
    const { open, stateDir, identityFile } = setUp(FILE);
    const seed = randomKey();
    expect(await open().load()).toBeNull();
    expect(await Promise.all([open().create(seed), open().create(randomKey())])).toEqual([seed, seed]);
    expect(await open({ OPENMATES_KEYSTORE: "keychain" }).load()).toEqual(seed);
    if (!IS_WINDOWS) expect(statSync(identityFile).mode & 0o777).toBe(0o600);
    expect(readdirSync(stateDir)).toEqual(["identity.json"]);
  });

  test.each(["", "null", "{}", '{"version":1,"keystore":"file","seed":"12"}'])("never replaces %j", async (text) => {
    const { open, identityFile } = setUp(FILE);
    writeFileSync(identityFile, text);
    await expect(open().create(randomKey())).rejects.toMatchObject(unavailable(/damaged/));
    expect(readFileSync(identityFile, "utf8")).toBe(text);
  });

  test("tells a lost identity from one that was given up", async () => {
    let hasData = false;
    const { open, identityFile } = setUp(FILE, () => hasData);
    await open().create(randomKey());
    hasData = true;
    await open().destroy();
    expect(await open().load()).toBeNull();

    await open().create(randomKey());
    rmSync(identityFile);
    await expect(open().create(randomKey())).rejects.toMatchObject(unavailable(/missing/));
  });

  test("an unknown kind is refused", async () => {
    const { open } = setUp({ OPENMATES_KEYSTORE: "vault" });
    await expect(open().create(randomKey())).rejects.toMatchObject({ code: "USAGE" });
  });
});

describe.skipIf(noKeyring)("the keychain, with gnome-keyring", () => {
  test("is the default, keeps one entry after a race, and leaves no seed in the folder", async () => {
    const keyring = await startKeyring();
    const { open, identityFile } = setUp(keyring.env);
    const seeds = await Promise.all(Array.from({ length: 6 }, () => open().create(randomKey())));
    expect(new Set([...seeds, await open().load()].map(toHex)).size).toBe(1);
    expect(open().kind).toBe("keychain");
    expect(readFileSync(identityFile, "utf8")).not.toContain(toHex(seeds[0]));
    expect(await keyring.entryCount()).toBe(1);

    await open().destroy();
    expect(await keyring.entryCount()).toBe(0);
  });

  test("locked or out of reach, it says so and the identity stands", async () => {
    const keyring = await startKeyring();
    const { open } = setUp(keyring.env);
    const seed = await open({ ...keyring.env, OPENMATES_KEYSTORE: "keychain" }).create(randomKey());
    const spared = setUp(keyring.env);
    const sparedSeed = await spared.open().create(randomKey());

    await keyring.lock();
    expect([await spared.open().load(), await spared.open(noBus()).load()]).toEqual([sparedSeed, sparedSeed]);
    await expect(open().create(randomKey())).rejects.toMatchObject(unavailable(/locked/));
    await expect(open(noBus()).create(randomKey())).rejects.toMatchObject(unavailable(/unavailable/));

    await keyring.unlock();
    expect(await open().load()).toEqual(seed);
  });

  test("where it does not work, a new folder takes the file, unless the keychain was asked for", async () => {
    const keyring = await startKeyring();
    await keyring.lock();
    for (const env of [keyring.env, noBus()]) {
      const { open } = setUp(env);
      await expect(open({ ...env, OPENMATES_KEYSTORE: "keychain" }).create(randomKey())).rejects.toMatchObject(
        unavailable(/OPENMATES_KEYSTORE=file/),
      );
      await open().create(randomKey());
      expect(open().kind).toBe("file");
    }
  });
});
