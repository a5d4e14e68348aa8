import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { vi } from "vitest";
import { ROOT, start, succeeded } from "./cli.ts";
import { lacks, lacksPrograms } from "./needs.ts";
import { scratchFolder } from "./scratch.ts";

export const noKeyring =
  lacksPrograms("dbus-daemon", "dbus-send", "gnome-keyring-daemon") ||
  lacks("libsecret", spawnSync(process.execPath, ["-e", 'require("keytar")'], { cwd: ROOT }).status === 0);

const SECRETS = "org.freedesktop.secrets";
const LOGIN = "/org/freedesktop/secrets/collection/login";

/** A real, unlocked gnome-keyring, on a bus of its own that can start no other service. */
export async function startKeyring() {
  const home = scratchFolder();
  const address = `unix:path=${join(home, "bus")}`;
  const env = { PATH: process.env.PATH, HOME: home, XDG_RUNTIME_DIR: home, DBUS_SESSION_BUS_ADDRESS: address };
  const policy = '<allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/>';
  const config = join(home, "bus.conf");
  writeFileSync(
    config,
    `<busconfig><type>session</type><listen>${address}</listen><policy context="default">${policy}</policy></busconfig>`,
  );
  await start("dbus-daemon", ["--config-file", config, "--nofork", "--print-address"], { env }).printed(/unix:/);

  const send = async (...message: string[]) =>
    succeeded(await start("dbus-send", ["--session", "--print-reply", `--dest=${SECRETS}`, ...message], { env }).done);
  const property = (name: string) =>
    send(LOGIN, "org.freedesktop.DBus.Properties.Get", "string:org.freedesktop.Secret.Collection", `string:${name}`);

  async function startUnlocked() {
    const args = ["--foreground", "--unlock", "--components=secrets"];
    const started = start("gnome-keyring-daemon", args, { env, input: "test password" });
    await vi.waitUntil(async () => /false/.test(await property("Locked").catch(String)), 20_000);
    return started;
  }
  let daemon = await startUnlocked();

  return {
    env: { DBUS_SESSION_BUS_ADDRESS: address },
    entryCount: async () => (await property("Items")).match(/object path/g)?.length ?? 0,
    lock: () => send("/org/freedesktop/secrets", "org.freedesktop.Secret.Service.Lock", `array:objpath:${LOGIN}`),
    /** As a new login does it, since there is no prompt to type the password into. */
    async unlock() {
      await daemon.stop("SIGKILL");
      daemon = await startUnlocked();
    },
    /** It takes calls and never answers, as while its prompt waits on a screen that nobody sees. */
    freeze: () => daemon.child.kill("SIGSTOP"),
  };
}
