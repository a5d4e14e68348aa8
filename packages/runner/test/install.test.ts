import { existsSync, mkdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { writeFile } from "../../../test/support/agents/index.ts";
import { runnerComputer } from "../../../test/support/runner.ts";
import { scratchFolder } from "../../../test/support/scratch.ts";
import { openClient } from "../../host/src/index.ts";
import { lastingNode, serviceVariables } from "../src/service/service-environment.ts";
import { launchAgent } from "../src/service/service-files.ts";

test.runIf(process.platform === "linux")(
  "install writes a private unit with no key, which outlives a logout",
  async () => {
    const { env, folder, bin, root } = await runnerComputer();
    const manager = (name, more = "") =>
      writeFile(join(bin, name), `#!/bin/sh\necho ${name} "$@" >> ${root}/asked\n${more}`, 0o755);
    manager("systemctl");
    manager("loginctl");
    const office = {
      HTTPS_PROXY: "http://me:p%40ss@127.0.0.1:3128",
      no_proxy: "*",
      GH_HOST: "localhost",
      GH_CONFIG_DIR: join(root, "gh"),
      SSH_AUTH_SOCK: join(root, "agent.sock"),
    };
    const stateDir = join(root, "100% state");
    const client = await openClient({
      env: { ...env, ...office, NODE_EXTRA_CA_CERTS: "ca.pem" },
      cwd: folder,
      stateDir,
    });
    onTestFinished(() => client.close());
    const asked = () => readFileSync(join(root, "asked"), "utf8").trim().split("\n");

    const { path, todo } = await client.runner.install({ stack: true });
    const unit = readFileSync(path, "utf8");
    expect(unit).toMatch(/"runner" "start" "--stack"[\s\S]*100%% state/);
    expect(unit).not.toContain(env.ANTHROPIC_API_KEY);
    for (const [name, value] of Object.entries({ ...office, NODE_EXTRA_CA_CERTS: join(folder, "ca.pem") }))
      expect(unit).toContain(`Environment="${name}=${value.replace("%", "%%")}"`);
    expect(statSync(path).mode & 0o777).toBe(0o600);
    const starting = ["systemctl --user enable --now openmates-runner.service", "loginctl enable-linger"];
    expect([todo, asked()]).toEqual([null, starting]);

    manager("loginctl", "echo Access denied >&2; exit 1");
    const again = await client.runner.install();
    expect(asked().slice(2)).toEqual(["systemctl --user disable --now openmates-runner.service", ...starting]);
    expect(again.todo).toEqual({ command: "loginctl enable-linger", error: expect.stringContaining("Access denied") });
    expect(readFileSync(path, "utf8")).not.toContain("--stack");

    await client.runner.install({ remove: true });
    expect(existsSync(path)).toBe(false);
  },
);

test("a launch agent has a log, and leaves launchd's own SSH socket to launchd", () => {
  const env = serviceVariables({ SSH_AUTH_SOCK: "/private/tmp/com.apple.launchd.AbC/Listeners", GH_HOST: "a&b" }, "/");
  const plist = launchAgent({ command: ["node"], env, log: "/state/runner.log" });
  expect(plist).toContain("<dict><key>GH_HOST</key><string>a&amp;b</string></dict>");
  for (const key of ["StandardOutPath", "StandardErrorPath"])
    expect(plist).toContain(`<key>${key}</key><string>/state/runner.log</string>`);
});

test.skipIf(process.platform === "win32")("Node is recorded by a link that an upgrade keeps", () => {
  const root = scratchFolder();
  const [shell, other, bin] = ["fnm_multishells/1", "other", "bin"].map((name) => join(root, name));
  for (const folder of [shell, bin]) {
    mkdirSync(folder, { recursive: true });
    symlinkSync(process.execPath, join(folder, "node"));
  }
  writeFile(join(other, "node"), "");
  expect(lastingNode(process.execPath, { PATH: `${shell}:${other}:${bin}` })).toBe(join(bin, "node"));
  expect(lastingNode(process.execPath, { PATH: `${shell}:${other}` })).toBe(process.execPath);
  const passing = join(root, "fnm_multishells/2");
  symlinkSync(bin, passing);
  expect(serviceVariables({ PATH: `${passing}:${other}` }, root)).toEqual([["PATH", `${bin}:${other}`]]);
});
