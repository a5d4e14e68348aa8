import { createRequire } from "node:module";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { newUser, PROGRAM, ROOT, serveRelay } from "../support/cli.ts";
import { RELEASED_PROGRAM, releasedSdk } from "../support/released.ts";

const SDKS = { old: releasedSdk, new: () => createRequire(import.meta.url)(join(ROOT, "dist", "index.cjs")) };
const PROGRAMS = { old: RELEASED_PROGRAM, new: PROGRAM };

/** Someone whose `client` is the `old` or the `new` SDK, on one state folder. `install` swaps it. */
export async function person(name, build, env = {}) {
  const user = newUser({ USER: name, ...env });
  const self = {
    ...user,
    client: undefined,
    notices: [],
    async install(next) {
      await self.client?.close();
      const onNotice = ({ message }) => self.notices.push(message);
      self.client = await SDKS[next]().openClient({ env: user.env, cwd: user.cwd, onNotice });
    },
  };
  await self.install(build);
  onTestFinished(() => self.client.close());
  return self;
}

/** A relay whose operator can stop it, and start either build on the same database and port. */
export async function operatedRelay(build, database = undefined) {
  let running = await serveRelay({ program: PROGRAMS[build], database });
  const { url, token } = running;
  onTestFinished(() => running.stop());
  return {
    url,
    token,
    stop: () => running.stop(),
    async install(next) {
      await running.stop();
      running = await serveRelay({ program: PROGRAMS[next], database: running.database, port: new URL(url).port });
    },
  };
}

export const use = ({ client }, { url, token }, options = {}) => client.relay.use(url, { token, ...options });

export async function admit(inviter, newcomer, code = undefined) {
  const invitation = code ?? (await inviter.client.projects.invite()).code;
  await newcomer.client.projects.join(invitation);
  await inviter.client.projects.members();
  await newcomer.client.projects.join(invitation);
}

export async function pair(device, newcomer) {
  const { code } = await device.client.devices.pair();
  await newcomer.client.login(code, { name: "laptop" });
  await device.client.devices.list();
  await newcomer.client.login(code, { name: "laptop" });
}

export const versionOf = async ({ client }, project = undefined) =>
  (await client.whoami({ project })).project.rules_version;

/** Each call fails by asking for an upgrade, and nothing that the user is told speaks of tampering. */
export async function expectAskedToUpgrade({ client, notices }, calls) {
  for (const call of calls) {
    await expect(call(client), String(call)).rejects.toMatchObject({
      code: "UPGRADE_REQUIRED",
      message: expect.stringContaining("Upgrade openmates-tasks"),
    });
  }
  expect(notices.join("\n")).not.toMatch(/verification|history|malformed|not applied/);
}
