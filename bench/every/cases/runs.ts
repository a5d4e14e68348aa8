import { resolveRun, runIntent } from "../../../packages/automation/src/records/run.ts";
import type { RunValue } from "../../../packages/automation/src/records/run-schema.ts";
import { type Client, hashFields, openSession } from "../../../packages/host/src/index.ts";
import { scratchFolder } from "../../harness.ts";
import { gitIn } from "../../scripted-runner.ts";
import { ADDS_FILES } from "../../stand-ins.ts";
import type { Case, Cases, NoInput } from "../case.ts";
import { type Scene, TEXT } from "../scene.ts";

export function configureRunner(scene: Scene, { runner }: Client): Promise<unknown> {
  return scene.once("runner", () =>
    runner.configure({ folder: scene.owner.cwd, reports: false, agent: "claude-code" }),
  );
}

/** A new task whose run stands as `state` says. It is written as a runner would, so that no turn waits for one. */
export async function taskWithRun(scene: Scene, client: Client, state: Partial<RunValue>): Promise<string> {
  await configureRunner(scene, client);
  const id = await scene.newTask();
  await client.tasks.run(id, { detach: true });
  const session = await openSession({ env: scene.owner.env });
  await (await session.project()).write({
    plan: async (view) => [runIntent((await resolveRun(view, id)).run, state)],
    result: async () => {},
  });
  await session.close();
  return id;
}

async function runToReview(scene: Scene, client: Client, fields?: { title: string }): Promise<string> {
  await configureRunner(scene, client);
  const id = await scene.newTask(fields);
  const { run } = await client.tasks.run(id);
  if (run.state !== "succeeded") throw new Error(`The run is ${run.state}: ${run.summary}`);
  return id;
}

/** A task that the stand-in agent has really worked on, so that its run has output. */
export function workedTask(scene: Scene, client: Client): Promise<string> {
  return scene.once("worked task", async () => scene.keep(await runToReview(scene, client)));
}

const taskWithDiff = (scene: Scene, client: Client): Promise<string> =>
  runToReview(scene, client, { title: ADDS_FILES });

export function asking(kind: "question" | "permission"): Partial<RunValue> {
  const [hash, askedAt] = [hashFields("question", TEXT), Math.floor(Date.now() / 1000)];
  return {
    state: "waiting",
    question: { kind, text: TEXT, hash, subject: hash, askedAt, expiresAt: askedAt + 86_400 },
  };
}

export const WORKING: Partial<RunValue> = {
  state: "running",
  work: { name: "TASK-1", base: "main", start: "0".repeat(40), stackedOn: [], included: [], fixtures: [] },
};
export const FAILED: Partial<RunValue> = { state: "failed" };

function onRun<Input>(state: Partial<RunValue>, input: Input): Case<Input & { id: string }> {
  return { job: "task", input: async (...call) => ({ id: await taskWithRun(...call, state), ...input }) };
}

const onWorkedTask: Case<{ id: string }> = {
  job: "task",
  input: async (...call) => ({ id: await workedTask(...call) }),
};
const withRuns: Case<NoInput> = { job: "fixed", input: (...call) => workedTask(...call).then(() => ({})) };

export const runCases: Cases = {
  "runner.configure": { job: "fixed", input: (scene) => ({ folder: scene.owner.cwd, model: scene.name("model") }) },
  "tasks.linkCommits": {
    job: "task",
    async input(scene, { tasks }) {
      gitIn(scene.owner.cwd)(
        "commit",
        "--quiet",
        "--allow-empty",
        "-m",
        `Fixes ${(await tasks.show(await scene.newTask())).short_id}`,
      );
      return { range: "HEAD~1..HEAD" };
    },
  },
  "runner.limits": { job: "fixed", input: () => ({ runs: 3 }) },
  "runner.trust": { job: "fixed", input: () => ({ origin: "import" }) },
  "runner.untrust": { job: "fixed", input: () => ({ origin: "import" }) },
  "runner.install": { job: "fixed", after: (_, { runner }) => runner.install({ remove: true }) },
  // Only the queueing. The `runner` suite times the rest of the way to the agent.
  "tasks.run": {
    job: "task",
    input: (scene, client) =>
      configureRunner(scene, client).then(async () => ({ id: await scene.newTask(), detach: true })),
  },
  "tasks.annotate": {
    job: "task",
    input: async (...call) => ({ id: await taskWithDiff(...call), place: "new.txt:1", message: TEXT }),
  },
  "tasks.include": { job: "fixed", input: async (...call) => ({ id: await taskWithDiff(...call), file: ".env" }) },
  // To a plain remote on the same disk.
  "tasks.publish": {
    job: "fixed",
    async input(scene, client) {
      const [git, remote] = [gitIn(scene.owner.cwd), scratchFolder()];
      git("clone", "--quiet", "--bare", ".", remote);
      git("remote", "add", "origin", remote);
      return { id: await taskWithDiff(scene, client) };
    },
    after: ({ owner }) => gitIn(owner.cwd)("remote", "remove", "origin"),
  },
  "runs.show": onWorkedTask,
  "runs.logs": onWorkedTask,
  "runs.list": withRuns,
  "runs.insight": withRuns,
  "runner.status": withRuns,
  "runs.steer": onRun(WORKING, { message: TEXT }),
  "runs.finish": onRun(WORKING, {}),
  "runs.stop": onRun(WORKING, {}),
  "runs.answer": onRun(asking("question"), { message: TEXT }),
  "runs.snooze": onRun(asking("question"), {}),
  "runs.approve": onRun(asking("permission"), {}),
  "runs.deny": onRun(asking("permission"), {}),
  "runs.retry": onRun(FAILED, { detach: true }),
  "runs.delete": onRun(FAILED, {}),
  "runs.clear": { job: "fixed", input: (...call) => taskWithRun(...call, FAILED).then(() => ({ confirm: true })) },
  "runner.start": {
    job: "fixed",
    input: (...call) => configureRunner(...call).then(() => ({ background: true })),
    after: (_, { runner }) => runner.stop(),
  },
  "runner.stop": {
    job: "fixed",
    async input(scene, client) {
      await configureRunner(scene, client);
      await client.runner.start({ background: true });
      return {};
    },
  },
};
