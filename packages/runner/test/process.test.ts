import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { writeFile } from "../../../test/support/agents/index.ts";
import { start } from "../../../test/support/cli.ts";
import { filesUnder, placesHolding } from "../../../test/support/leaks.ts";
import { processesIn, runnerComputer, until } from "../../../test/support/runner.ts";
import { openSession } from "../../host/src/index.ts";

/** Stands in for a Claude Code that misbehaves: it ignores SIGTERM and the end of its input, and leaves a child. */
const STUBBORN = `#!/usr/bin/env node
if (process.argv[2] === "agents") process.exit(console.log("[]"));
process.on("SIGTERM", () => {});
setInterval(() => {}, 1000);
require("child_process").spawn("sh", ["-c", "trap '' TERM; sleep 602"], { stdio: "ignore" });
const say = (message) => console.log(JSON.stringify(message));
require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { type, request_id } = JSON.parse(line);
  if (type === "control_request") return say({ type: "control_response", response: { subtype: "success", request_id, response: {} } });
  say({ type: "stream_event", event: { type: "content_block_delta", delta: { text: "PRIVATE-OUTPUT" } } });
  if (line.includes("Hang")) process.stdin.on("end", () => require("fs").writeFileSync(__filename + ".saw-end", ""));
  if (line.includes("Ask")) say({ type: "result", is_error: false, result: "BLOCKED: PRIVATE-QUESTION" });
  else if (!line.includes("Hang")) say({ type: "result", is_error: false, result: "The result.\\nTASK_COMPLETE" });
});`;

async function stubbornComputer() {
  const computer = await runnerComputer();
  writeFile(join(computer.bin, "claude"), STUBBORN, 0o755);
  await computer.client.runner.configure({ agent: "claude-code" });
  return computer;
}

test("an agent that will not exit keeps its result, loses its processes and frees its slot", async () => {
  const computer = await stubbornComputer();
  const { client, reaches, root, env } = computer;
  await client.runner.limits({ runs: 1, waitHours: 0.0002 });
  await computer.serve();
  for (const title of ["First", "Ask"]) await client.tasks.create({ title, autoClaim: true });
  expect(await reaches("1", "succeeded")).toMatchObject({ summary: "The result." });
  expect(await reaches("2", "timed_out")).toMatchObject({ summary: expect.stringContaining("Nobody answered") });
  expect(processesIn(root)).toEqual([]);
  expect((await client.runs.logs("1")).text).toContain("PRIVATE-OUTPUT");
  for (const secret of ["PRIVATE-OUTPUT", "PRIVATE-QUESTION"])
    expect(placesHolding(secret, filesUnder(env.OPENMATES_STATE_DIR))).toEqual([]);

  await client.tasks.delete("1", { confirm: true });
  const session = await openSession({ env });
  onTestFinished(() => session.close());
  const left = await (await session.project()).read(async (view) => [
    ...(await view.recordIds("run")),
    ...(await view.recordIds("run-log")),
  ]);
  expect(new Set(left.map(([id]) => id))).toEqual(new Set([(await client.runs.show("2")).run.run_id]));
});

test("a killed runner leaves no agent and no lock, and a run that keeps dying is lost", async () => {
  const computer = await stubbornComputer();
  const { client, root, startCli } = computer;
  await client.tasks.create({ title: "Hang", autoClaim: true });
  for (let life = 1; life <= 3; life++) {
    const runner = startCli("runner", "start");
    await until(
      async () =>
        (await client.runs.list()).runs[0]?.step === "Thinking" &&
        processesIn(root).some((line) => line.includes("sleep 602")),
    );
    if (life === 1) await expect(client.runner.start()).rejects.toMatchObject({ code: "ALREADY_EXISTS" });
    await runner.stop("SIGKILL");
    await until(() => processesIn(root).length === 0, 10_000);
  }
  // A real agent takes the end of its input for a refusal, and works on.
  expect(existsSync(join(computer.bin, "claude.saw-end"))).toBe(false);
  await computer.cli("runner", "start", "--background");
  onTestFinished(() => client.runner.stop());
  expect(await computer.reaches("1", "lost")).toMatchObject({ short_id: "TASK-1.1" });
  expect(await client.tasks.show("1")).toMatchObject({ status: "failed" });
});

test("a lock that names another program's pid neither blocks a start nor gets that program a signal", async () => {
  const { env, folder, client, serve } = await runnerComputer();
  const bystander = start("sleep", ["603"], { env: { PATH: env.PATH } });
  const session = await openSession({ env, cwd: folder });
  const lease = JSON.stringify({ holder: { pid: bystander.child.pid, started: "long ago" }, token: "old" });
  await session.services.store.write((transaction) => transaction.write([["runner/lease/runner", lease]]));
  await session.close();
  expect(await client.runner.stop()).toEqual({ stopped: false });
  await serve();
  expect(await client.runner.stop()).toEqual({ stopped: true });
  expect(await bystander.stop("SIGINT")).toMatchObject({ signal: "SIGINT" });
});
