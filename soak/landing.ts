import { spawn, spawnSync } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { type Env, openmates, scratchFolder, serveRelay } from "../bench/harness.ts";
import { cloneOf, newRemote, SYSTEM_PATH, scriptedRunner, writeFiles } from "../bench/scripted-runner.ts";
import { type Client, openClient } from "../packages/host/src/index.ts";
import type { Landed } from "./landing-check.ts";
import { Restartable } from "./processes.ts";
import { seeded } from "./random.mjs";
import { foundTeam } from "./team.ts";

/** Each test names a library, which must be there. */
const CHECK = `${SYSTEM_PATH}; for test in tests/*; do [ -e "lib/$(cat $test)" ] || { echo "$test fails"; exit 1; }; done`;
const LOOK_MS = 400;
/** Faults follow progress and not the clock, or on a slow machine nothing would get done between two of them. */
const STEPS_FOR_A_FAULT = 3;
/** With no hand-in, approval or landing for this long, the soak ends and reports what is unfinished. */
const STALLED_MS = 90_000;

/** What the two tasks of a pair do. They can be run again on any base, as an agent that mends its work would. */
const PAIRS: Record<string, (pair: number) => [string, string]> = {
  text(pair) {
    const script = `sed -i.old -E '/^[<=>|]{7}/d' notes/${pair}; rm notes/*.old; grep -qx $id notes/${pair} || echo $id >> notes/${pair}`;
    return [script, script];
  },
  tests: (pair) => [
    `[ ! -e lib/${pair}.old ] || mv lib/${pair}.old lib/${pair}.new
for test in $(grep -lx ${pair}.old tests/*); do echo ${pair}.new > $test; done`,
    `basename lib/${pair}.* > tests/$id`,
  ],
  unrelated: () => ["", ""],
};

export interface LandingOptions {
  seed: number;
  runners: number;
  /** An even number. A third of them conflict in text, and a third only in their tests. */
  tasks: number;
  onFault?(name: string): void;
}

function startRunner({ env, folder }: { env: Env; folder: string }, onDeath: (output: string) => void): Restartable {
  const { program, args } = openmates(env, "runner", "start");
  return new Restartable(
    () => spawn(program, args, { cwd: folder, env, stdio: ["ignore", "ignore", "pipe"] }),
    onDeath,
  );
}

/** Approves all that is handed in. A pair waits until both of its tasks are, so that they do conflict. */
async function reviewAll(client: Client, ids: string[], seen: Landed, onLook: (steps: number) => void): Promise<void> {
  const handedIn = new Set<string>();
  let [progress, since] = [0, performance.now()];
  for (; performance.now() - since < STALLED_MS; await sleep(LOOK_MS)) {
    onLook(progress);
    const { tasks } = await client.tasks.list({ all: true });
    const own = ids.flatMap((id) => tasks.filter(({ short_id }) => short_id === id).map((task) => ({ ...task, id })));
    seen.tasks = own.map(({ id, status }) => ({ id, status }));
    const done = own.filter(({ status }) => status === "done").length;
    if (done === ids.length) return;
    for (const { id, status } of own) if (status === "awaiting_approval") handedIn.add(id);
    for (const [index, { id, status, merge_status }] of own.entries()) {
      // A run that is killed three times is lost.
      if (status === "failed") await client.runs.retry(id, { detach: true }).then(() => seen.retries++);
      if (status !== "awaiting_approval" || merge_status === "pending" || !handedIn.has(ids[index ^ 1] as string))
        continue;
      const commit = (await client.tasks.review(id)).commit as string;
      await client.tasks.approve(id, { commit });
      seen.approvals.push({ id, commit });
    }
    const now = done + handedIn.size + new Set(seen.approvals.map(({ commit }) => commit)).size;
    if (now > progress) [progress, since] = [now, performance.now()];
  }
}

/** Runs the check on each commit of the base, in a clone that no runner has touched. */
function readBase(remote: string): Pick<Landed, "commits" | "sharedLines"> {
  const { folder, git } = cloneOf(remote);
  const sharedLines = git("grep", "-h", "", "--", "notes").split("\n");
  const line = git("rev-list", "--first-parent", "--reverse", "main").split("\n");
  const commits = line.map((commit, index) => {
    git("checkout", "--quiet", commit);
    const changed = git("diff", "--name-only", line[index - 1] ?? commit, commit, "--", "work");
    const passes = spawnSync("/bin/sh", ["-c", CHECK], { cwd: folder }).status === 0;
    return { commit, passes, tasks: changed.match(/TASK-\d+/g) ?? [] };
  });
  return { commits, sharedLines };
}

/** Runners that share a base land conflicting work, while they are killed and a person pushes. */
export async function soakLanding({ seed, runners, tasks, onFault }: LandingOptions): Promise<Landed> {
  const random = seeded(`landing ${seed}`);
  const pairs = Array.from({ length: tasks / 2 }, (_, pair) => pair);
  const files = pairs.flatMap((pair) => [
    [`notes/${pair}`, "Notes\n"],
    [`lib/${pair}.old`, `Library ${pair}\n`],
    [`tests/${pair}`, `${pair}.old\n`],
  ]);
  const [remote, scripts, relay] = [newRemote(Object.fromEntries(files)), scratchFolder(), await serveRelay()];
  const seen: Landed = {
    tasks: [],
    approvals: [],
    commits: [],
    sharedLines: [],
    sharing: [],
    pushes: 0,
    kills: 0,
    retries: 0,
  };
  const running: Restartable[] = [];
  const ending = new AbortController();
  const team = await foundTeam(relay.url, relay.token, runners, 0);
  const reviewer = await openClient({ env: team.newcomer });

  const person = cloneOf(remote);
  async function push(): Promise<void> {
    person.git("fetch", "--quiet");
    person.git("reset", "--quiet", "--hard", "origin/main");
    writeFiles(person.folder, { [`person/${seen.pushes}`]: "By hand\n" });
    person.git("add", ".");
    person.git("commit", "--quiet", "-m", "By hand");
    try {
      person.git("push", "--quiet");
      seen.pushes++;
    } catch {
      // A runner was quicker.
    }
  }
  async function kill(): Promise<void> {
    const runner = running[random(runners)] as Restartable;
    await runner.kill();
    runner.start();
    seen.kills++;
  }
  let steps = 0;
  async function makeFaults(): Promise<void> {
    for (let turn = 0; !ending.signal.aborted; turn++) {
      const [name, fault] = turn % 2 ? ["A runner is killed", kill] : ["A person pushes", push];
      onFault?.(name);
      await fault();
      const due = steps + STEPS_FOR_A_FAULT;
      while (steps < due && !ending.signal.aborted) await sleep(LOOK_MS);
      await sleep(random(1500), undefined, { signal: ending.signal }).catch(() => {});
    }
  }

  let faults: Promise<void> | undefined;
  try {
    for (const user of team.clients.values()) {
      const computer = await scriptedRunner(user, { remote, scripts, check: CHECK });
      await computer.client.runner.trust({ all: true });
      await computer.client.close();
      running.push(startRunner(computer, (output) => ending.abort(new Error(`A runner ended by itself. ${output}`))));
    }
    let computers: { computer_id: string; online: boolean }[] = [];
    while (computers.filter(({ online }) => online).length < runners) {
      ending.signal.throwIfAborted();
      await sleep(LOOK_MS);
      ({ computers } = await reviewer.runner.status());
    }
    const ids: string[] = [];
    for (const pair of pairs) {
      const [kind, scriptsOf] = Object.entries(PAIRS)[pair % 3] as [string, (pair: number) => string[]];
      const first = random(runners);
      for (const [side, script] of (random(2) ? scriptsOf(pair) : scriptsOf(pair).reverse()).entries()) {
        const id = (await reviewer.tasks.create({ title: `Pair ${pair}: ${kind}` })).short_id as string;
        writeFiles(scripts, { [id]: `id=${id}; mkdir -p work; echo $id > work/$id\n${script}\n` });
        await reviewer.tasks.run(id, { on: computers[(first + side) % runners]?.computer_id });
        ids.push(id);
        if (kind === "text") seen.sharing.push(id);
      }
    }
    faults = makeFaults().catch((error) => ending.abort(error));
    await reviewAll(reviewer, ids, seen, (taken) => {
      ending.signal.throwIfAborted();
      steps = taken;
    });
  } finally {
    ending.abort();
    await faults;
    await Promise.all(running.map((runner) => runner.kill()));
    await reviewer.close();
    await relay.stop();
  }
  return { ...seen, ...readBase(remote) };
}
