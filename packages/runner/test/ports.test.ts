import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { buffer } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { describeEachAgent } from "../../../test/support/agents/index.ts";
import { runnerComputer, until } from "../../../test/support/runner.ts";
import { freePort } from "../../agents/src/sandbox.ts";
import { runInSandbox } from "../src/runs/sandbox.ts";
import { toolComputer } from "./tool-computer.ts";

/** Sends back what it is sent. */
async function echoServer() {
  const server = createServer({ allowHalfOpen: true }, (socket) => socket.on("error", () => {}).pipe(socket));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return server.address().port;
}

/** Sends a megabyte to each port that it is given, and to its own. Codex's sandbox needs the plain write. */
const PROBE = `const net = require("net");
const sent = require("crypto").randomBytes(1e6);
const ask = (port) =>
  require("stream/consumers").buffer(net.connect(port, "localhost").end(sent)).then((got) => (got.equals(sent) ? "open" : "cut"), () => "shut");
const own = process.env.OPENMATES_PORT;
net.createServer({ allowHalfOpen: true }, (socket) => socket.pipe(socket)).listen(own, "127.0.0.1", async () => {
  const states = await Promise.all([...process.argv.slice(2), own].map(Number).map(ask));
  require("fs").writeSync(1, "ports " + states.join(" ") + " on " + own + "\\n");
  process.exit();
});`;

/** On macOS sandboxes share the computer's loopback, and the agents' own open no port. */
const withTunnels = test.runIf(process.platform === "linux");

describeEachAgent("the ports of a run", (agent) => {
  withTunnels("are those that are named and its own, for its commands and its check alike", async () => {
    const computer = await runnerComputer();
    const [named, other] = [await echoServer(), await echoServer()];
    computer.commit("probe.cjs", PROBE);
    const command = `node probe.cjs ${named} ${named} ${other}`;
    await computer.client.runner.configure({ agent, check: `${command} `, reach: [named] });
    await computer.client.tasks.create({ title: "Use the database" });
    computer.script(
      { command: `sh -c '${command}'` },
      { text: "BLOCKED: Go on?" },
      { command: `touch used; ${command}` },
    );
    expect((await computer.client.tasks.run("1")).run.state).toBe("waiting");
    expect(computer.model.requests.at(-1).toolResults.at(-1)).toContain("ports open open shut open");
    await computer.client.runs.answer("1", "Yes");
    expect((await computer.client.tasks.run("1")).run.state).toBe("succeeded");

    const { output } = (await computer.client.tasks.review("1")).check;
    expect(output).toMatch(/^ports open open shut open on \d+$/);
    expect(computer.model.requests.at(-1).toolResults.at(-1)).toContain(output);
  });
});

withTunnels("runs that work at once have different ports, and reach no other unless it is named", async () => {
  const computer = await toolComputer();
  const { client } = computer;
  computer.commit("probe.cjs", PROBE);
  await client.runner.configure({
    setup: "echo $OPENMATES_PORT > port",
    check: `[ $(cat port) = $OPENMATES_PORT ] && node probe.cjs ${await echoServer()}`,
  });
  await computer.serve();
  for (const name of ["a", "b"]) await client.tasks.create({ title: `[write ${name}] [hold]` });
  await client.tasks.run(["1", "2"]);
  await until(() => computer.starts().length === 2);
  computer.release();
  const outputs = new Set();
  for (const id of ["1", "2"]) {
    await computer.reaches(id, "succeeded");
    outputs.add((await client.tasks.review(id)).check.output);
  }
  expect([...outputs]).toEqual(Array(2).fill(expect.stringMatching(/^ports shut open on \d+$/)));
});

test("a sandbox's own port can be opened to this computer, for as long as its command runs", async () => {
  const { env, folder, root } = await runnerComputer();
  const config = { computer: { env, stateDir: `${root}/state` }, settings: {}, folders: new Map() };
  const { port, release } = await freePort();
  onTestFinished(release);
  const stop = new AbortController();
  let printed = "";
  const onText = (text) => (printed += text);
  const server = `require("net").createServer({ allowHalfOpen: true }, (s) => s.pipe(s)).listen(process.env.OPENMATES_PORT, "localhost", () => console.log("up"))`;
  const where = { folder, repository: folder, port, expose: true, signal: stop.signal, onText };
  const running = runInSandbox(config, `node -e '${server}'`, where).catch(() => "stopped");
  expect(await until(() => printed)).toBe("up\n");

  const echoes = (sent) => buffer(connect(port, "127.0.0.1").end(sent)).then((got) => got.equals(sent));
  expect(await Promise.all(Array.from({ length: 20 }, () => echoes(randomBytes(200_000))))).not.toContain(false);
  stop.abort();
  expect(await running).toBe("stopped");
  await expect(echoes(randomBytes(1))).rejects.toThrow("ECONNREFUSED");
});

withTunnels(
  "a command that starts a tunnel of its own reaches no further port, and one that is down does not hang",
  async () => {
    const { env, folder, root, commit } = await runnerComputer();
    const [named, other] = [await echoServer(), await echoServer()];
    commit("probe.cjs", PROBE);
    const down = await freePort();
    onTestFinished(down.release);
    const config = {
      computer: { env, stateDir: `${root}/state` },
      settings: { reach: [named, down.port] },
      folders: new Map(),
    };
    const script = `at=$(echo /var/tmp/openmates-*)
    : "$(node $at/tunnel.cjs '{"folder":"'$at'/pipes","reach":[${other}]}' </dev/null 2>/dev/null &)"
    node probe.cjs ${named} ${other} ${down.port}`;
    const { output } = await runInSandbox(config, script, { folder, repository: folder });
    // Its own end accepts the connection, and this computer's end drops it.
    expect(output).toMatch(/^ports open (cut|shut) (cut|shut) open/);
  },
);
