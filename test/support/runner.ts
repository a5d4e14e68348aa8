import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { onTestFinished, vi } from "vitest";
import { openClient } from "../../packages/host/src/index.ts";
import { type Reply, scratchAgents, writeFile } from "./agents/index.ts";
import { PROGRAM, start, succeeded } from "./cli.ts";
import { need, SANDBOX } from "./needs.ts";

export const REPORT = { summary: "It greets.", changes: ["Adds a file"], criteria: [], how_to_verify: ["Read it"] };
export const COMPLETE = { text: "All done.\nTASK_COMPLETE" };
export const isReport = ({ raw }) => raw.includes("Write a verification report");

export const until = <T>(look: () => T | Promise<T>, timeout = 40_000, interval = 100) =>
  vi.waitUntil(look, { timeout, interval });

/**
 * For the running test: a computer with real agents on a scripted model, a repository, a state folder and a client.
 * @param options.remote - Gives the repository a bare `origin`.
 */
export async function runnerComputer({ remote = false, reports = false, name = "Tester" } = {}) {
  need("git", "ps", ...SANDBOX);
  const scratch = await scratchAgents();
  const { root, folder, env, git, model } = scratch;
  Object.assign(env, { OPENMATES_STATE_DIR: join(root, "state"), OPENMATES_KEYSTORE: "file", USER: name });
  delete env.OPENMATES_NO_BACKGROUND;
  const bare = join(root, "remote.git");
  if (remote) {
    git("init", "--bare", bare);
    git("remote", "add", "origin", bare);
    git("push", "origin", "main");
  }
  const client = await openClient({ env, cwd: folder });
  onTestFinished(() => client.close());
  const configure = () => client.runner.configure({ folder, reports, name: `${name}-pc` });
  await configure();

  // Reports are written beside other work, so they must not take a step of the script.
  const steps = [];
  model.fallback = (request) => {
    const step = isReport(request) ? computer.report : (steps.shift() ?? computer.otherwise);
    return typeof step === "function" ? step(request) : step;
  };
  function startCli(...args: string[]) {
    const running = start(process.execPath, [PROGRAM, ...args], { cwd: folder, env });
    onTestFinished(() => running.stop());
    return running;
  }
  const computer = {
    ...scratch,
    bare,
    client,
    configure,
    startCli,
    report: { text: JSON.stringify(REPORT) } as Reply,
    otherwise: COMPLETE,
    script: (...more) => void steps.push(...more),
    cli: async (...args: string[]) => succeeded(await startCli(...args).done),
    inRemote: (...args: string[]) => execFileSync("git", args, { cwd: bare, env, encoding: "utf8" }).trim(),
    worktree: (task: string, ...path: string[]) => join(folder, ".worktrees", task, ...path),
    /** All that has been sent to the model. */
    told: () => model.requests.map(({ raw }) => raw).join("\n"),
    commit(path: string, content: string) {
      writeFile(join(folder, path), content);
      git("add", path);
      git("commit", "-m", `Change ${path}`);
    },
    /** A runner in this process, which closing the client stops. */
    async serve(options = {}) {
      const stopping = new AbortController();
      const running = client.runner.start({ ...options, signal: stopping.signal });
      await Promise.race([running, until(async () => (await client.runner.status()).runner.running)]);
      return () => {
        stopping.abort();
        return running;
      };
    },
    /** Waits for a task's newest run to be in `state`, and fails at once if it ends in another. */
    reaches: (id: string, state: string, more = (_run) => true) =>
      until(async () => {
        const [run] = (await client.runs.list({ task: id, limit: 1 })).runs;
        if (run?.state === "failed" && state !== "failed") throw new Error(run.summary);
        return run?.state === state && more(run) && (await client.runs.show(run.run_id)).run;
      }),
    becomes: (id: string, status: string) => until(async () => (await client.tasks.show(id)).status === status),
    comments: async (id: string) =>
      (await client.tasks.activity.list(id)).entries.flatMap(({ message }) => message ?? []).join("\n"),
  };
  return computer;
}

/** The processes whose environment or command line names `folder`. Nothing is signalled. */
export function processesIn(folder: string) {
  const listed = execFileSync("ps", ["axeww", "-o", "stat=,command="], { encoding: "utf8", maxBuffer: 2 ** 28 });
  return listed.split("\n").filter((line) => line.includes(folder) && !line.startsWith("Z"));
}
