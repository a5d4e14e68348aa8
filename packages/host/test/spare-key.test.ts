import { cpSync, existsSync, readdirSync, renameSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { newUser, serveRelay } from "../../../test/support/cli.ts";
import { noKeyring, startKeyring } from "../../../test/support/keyring.ts";
import { IS_WINDOWS } from "../../../test/support/needs.ts";
import { credentialPaths } from "../../agents/src/sandbox/credentials.ts";

const sparesOf = ({ home }) => join(home, ".local/share/openmates-spare-keys");
const spares = (user) => (existsSync(sparesOf(user)) ? readdirSync(sparesOf(user)) : []);
const withKeyring = (keyring) => newUser({ ...keyring.env, OPENMATES_KEYSTORE: undefined });
const titles = async (user) => (await user.json(["tasks", "list"])).tasks.map(({ title }) => title);

/** The same home folder on another computer, whose keychain is `keyring`. */
function restored(user, keyring) {
  const other = withKeyring(keyring);
  cpSync(user.home, other.home, { recursive: true });
  return other;
}

test("a folder whose key was replaced still opens with an older replica moved aside, or with only its relay", async () => {
  const user = newUser();
  await user.text(["tasks", "create", "--title", "Kept"]);
  const [replica, older] = [join(user.stateDir, "replica.db"), join(user.home, "older.db")];
  cpSync(replica, older);
  await user.text(["devices", "renew"]);
  cpSync(older, replica);
  expect((await user.error(["tasks", "list"])).message).toMatch(/replica.db is the older part/);
  for (const lost of [["replica.db"], ["replica.db", "catalog.sealed"]]) {
    for (const file of lost) rmSync(join(user.stateDir, file));
    await user.text(["tasks", "activity", "add", "1", "--message", "Still writable"]);
  }
  expect(await titles(user)).toEqual(["Kept"]);
});

describe.skipIf(noKeyring)("the spare key, with gnome-keyring", () => {
  test("opens a restored home folder, until a recovery phrase takes over", async () => {
    const [first, second, third] = await Promise.all([startKeyring(), startKeyring(), startKeyring()]);
    const original = withKeyring(first);
    const { stderr } = await original.run(["tasks", "create", "--title", "Kept"]);
    const [name] = spares(original);
    const spare = join(sparesOf(original), name);
    expect(stderr).toContain(spare);
    if (!IS_WINDOWS)
      expect([statSync(spare).mode & 0o777, statSync(sparesOf(original)).mode & 0o777]).toEqual([0o600, 0o700]);
    expect(credentialPaths(original.env)).toContain(sparesOf(original));
    expect((await original.run(["tasks", "list"])).stderr).toBe("");

    const user = restored(original, second);
    renameSync(spare, `${spare}.elsewhere`);
    expect((await user.run(["tasks", "list"])).stderr).toMatch(/had lost your key/);
    expect(await user.run(["tasks", "list"])).toMatchObject({ stdout: expect.stringContaining("Kept"), stderr: "" });

    const made = await user.run(["recovery", "create"]);
    expect(made.stderr).toMatch(/spare .* is erased, and the key is replaced/);
    expect([spares(user), await second.entryCount(), await titles(user)]).toEqual([[], 1, ["Kept"]]);
    const thief = restored(user, first);
    cpSync(join(original.stateDir, "identity.json"), join(thief.stateDir, "identity.json"));
    expect(await thief.error(["tasks", "list"])).toMatchObject({ code: "KEYSTORE_UNAVAILABLE" });

    const last = restored(user, third);
    expect((await last.error(["tasks", "list"])).message).toMatch(/recovery phrase/);
    const aside = join(last.home, "old");
    renameSync(last.stateDir, aside);
    await last.text(["login", "--backup", aside], { input: made.stdout });
    expect([await titles(last), spares(last)]).toEqual([["Kept"], []]);
  });

  test("on a computer with no keychain, says so, and gives way to a private file when asked", async () => {
    const original = withKeyring(await startKeyring());
    await original.text(["tasks", "create", "--title", "Kept"]);
    const user = restored(original, {
      env: { DBUS_SESSION_BUS_ADDRESS: `unix:path=${join(original.home, "no-bus")}` },
    });
    rmSync(sparesOf(original), { recursive: true });
    expect(await user.text(["doctor"])).toMatch(/key came from its spare/);

    await user.text(["recovery", "create"]);
    expect((await user.run(["tasks", "list"])).stderr).toMatch(/its spare stay.*OPENMATES_KEYSTORE=file/);
    await user.text(["devices", "renew"], { env: { OPENMATES_KEYSTORE: "file" } });

    expect(await user.run(["tasks", "list"])).toMatchObject({ stdout: expect.stringContaining("Kept"), stderr: "" });
    expect([spares(user), (await user.json(["whoami"])).key_store]).toEqual([[], "file"]);
  });

  test("goes from both computers after a pairing, but not while an invitation is open", async () => {
    const [keyring, relay] = await Promise.all([startKeyring(), serveRelay()]);
    const [user, laptop] = [withKeyring(keyring), withKeyring(keyring)];
    await user.text(["tasks", "create", "--title", "Kept"]);
    expect((await user.run(["relay", "use", relay.url, "--token", relay.token])).stderr).toMatch(/recovery create/);
    const { invite_id } = await user.json(["projects", "invite"]);
    await laptop.text(["login", (await user.json(["devices", "pair"])).code]);
    await user.text(["sync"]);
    expect([await titles(laptop), spares(laptop), spares(user).length]).toEqual([["Kept"], [], 1]);

    await user.text(["projects", "invites", "--revoke", invite_id]);
    await user.text(["tasks", "create", "--title", "Later"]);
    expect([await titles(laptop), spares(user), await keyring.entryCount()]).toEqual([["Kept", "Later"], [], 2]);
  });

  test("is not made where the keychain was asked for, then or later, and goes at a logout", async () => {
    const keyring = await startKeyring();
    const user = withKeyring(keyring);
    await user.text(["whoami"], { env: { OPENMATES_KEYSTORE: "keychain" } });
    await user.text(["devices", "renew"]);
    expect(spares(user)).toEqual([]);

    await user.text(["logout", "--force"]);
    await user.text(["devices", "renew"]);
    expect([spares(user).length, await keyring.entryCount()]).toEqual([1, 1]);
    await user.text(["logout", "--force"]);
    expect([spares(user), await keyring.entryCount()]).toEqual([[], 0]);
  });
});
