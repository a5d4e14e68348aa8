import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { writeFile } from "../../../test/support/agents/scratch.ts";
import { newUser } from "../../../test/support/cli.ts";
import { openClient } from "../../host/src/index.ts";
import { runInSandbox } from "../src/runs/sandbox.ts";

test("on Windows nothing is queued or started, and the refusal points to WSL", async () => {
  const { env, cwd } = newUser();
  const client = await openClient({ env, cwd });
  onTestFinished(() => client.close());
  await client.tasks.create({ title: "Work" });
  // Libraries look at the platform as they load.
  await Promise.all([import("../src/service/runner.ts"), import("../src/service/install.ts")]);
  const real = process.platform;
  Object.defineProperty(process, "platform", { value: "win32" });
  try {
    const refusal = { code: "NOT_CONFIGURED", message: expect.stringContaining("WSL") };
    await expect(client.tasks.run("1", { detach: true })).rejects.toMatchObject(refusal);
    await expect(client.runner.start({ background: true })).rejects.toMatchObject(refusal);
    await expect(client.runner.install()).rejects.toMatchObject(refusal);
    await expect(client.tasks.run("1", { on: "desk" })).rejects.toThrow(
      'No runner has been on a computer called "desk"',
    );
  } finally {
    Object.defineProperty(process, "platform", { value: real });
  }
  expect((await client.runs.list()).runs).toEqual([]);
});

test.runIf(process.platform === "linux")("only a missing bubblewrap is told to be installed", async () => {
  const { home, cwd, stateDir } = newUser();
  const config = { computer: { env: { HOME: home, PATH: home }, stateDir }, settings: {}, folders: new Map() };
  const check = () => runInSandbox(config, "true", { folder: cwd, repository: cwd });
  await expect(check()).rejects.toThrow(/did not start\. Install bubblewrap\.$/);
  writeFile(join(home, "bwrap"), "#!/bin/sh\necho 'bwrap: No space left on device' >&2; exit 1\n", 0o755);
  await expect(check()).rejects.toThrow(/did not start\. bwrap: No space left on device$/);
});
