import { randomUUID } from "node:crypto";
import { type Intent, openClient } from "../packages/host/src/index.ts";
import { SEARCH_WORD, sampleTasks } from "./corpus.ts";
import { SINGLE_TASK_LIMIT } from "./every/grid.ts";
import {
  type BenchOptions,
  type BenchRelay,
  EMPTY_NODE,
  type Env,
  measure,
  milliseconds,
  newUserEnv,
  openmates,
  printTable,
  race,
  run,
  serveRelay,
} from "./harness.ts";
import { seedHistory } from "./history.ts";
import { createIntents, seedTasks, writeIntents } from "./seed.ts";

/** Fills a user's default project, and returns the number of the task that is the most awkward in it. */
type Shape = (env: Env, relay: BenchRelay) => Promise<number>;

const SHAPES: Record<string, Shape> = {
  async "10,000 plain tasks"(env) {
    await seedTasks(env, sampleTasks(10_000, 2));
    return 5000;
  },
  async "500 descriptions of 100 KB"(env) {
    const tasks = sampleTasks(500, 3).map((task) => ({
      ...task,
      description: "".padEnd(100_000, `${task.description}\n`),
    }));
    await writeIntents(env, createIntents(tasks), 100);
    return 250;
  },
  async "10,000 comments on a task"(env) {
    const creations = createIntents(sampleTasks(100, 4));
    const task = creations[49]?.task as string;
    const comments = sampleTasks(10_000, 5).map(
      ({ description: message }): Intent => ({ type: "comment", task, comment: randomUUID(), content: { message } }),
    );
    await writeIntents(env, [...creations, ...comments]);
    return 50;
  },
  async "a chain of 5,000"(env) {
    await seedTasks(
      env,
      sampleTasks(5000, 6).map((task, index) => ({ ...task, dependsOn: index ? index - 1 : undefined })),
    );
    return 2500;
  },
  async "200 projects"(env) {
    await seedTasks(env, sampleTasks(100, 7));
    const client = await openClient({ env, cwd: env.HOME });
    for (const [index, { title }] of sampleTasks(199, 8).entries()) {
      await client.projects.create(`project-${index}`);
      await client.tasks.create({ title, project: `project-${index}` });
    }
    await client.close();
    return 50;
  },
  async "50 members, over HTTP"(env, relay) {
    await seedTasks(env, sampleTasks(1000, 9));
    const client = await openClient({ env });
    await client.relay.use(relay.url, { token: relay.token });
    for (let member = 1; member < 50; member++) {
      await client.tokens.create({ name: `member-${member}`, role: "member" });
      await client.tasks.edit(String(member), { assign: `member-${member}` });
    }
    await client.close();
    return 500;
  },
};

/** Takes many minutes to make, so it runs only when `ROWS` names it. */
const LONG_SHAPES: Record<string, Shape> = {
  async million(env, relay) {
    await seedHistory(env, relay, sampleTasks(333_334, 10));
    for (const command of ["sync", `tasks search ${SEARCH_WORD}`]) {
      const { seconds, megabytes } = measure(openmates(env, ...command.split(" ")));
      console.log(`\nThe first \`${command}\` took ${Math.round(seconds)} s and ${Math.round(megabytes)} MB.`);
    }
    return 150_001;
  },
};

/** `@` is the awkward task, `+` another one on each turn, and `#` the turn. */
const SINGLE_TASK_COMMANDS = [
  "tasks create Check",
  "tasks show @",
  "tasks edit @ --title Title-#",
  "tasks dependencies add @ --target +",
  "tasks activity add @ --message Checked",
  "tasks activity list @ --limit 20",
  "tasks history @",
  "tasks undo",
  "tasks reorder + --before @",
  "tasks block + --reason-text Waiting",
  "tasks done +",
  "tasks claim",
  "tasks delete + --confirm",
];
const OTHER_COMMANDS = [
  "tasks activity list @",
  "tasks list --limit 50",
  "tasks list --label bug --sort updated --limit 50",
  "tasks board",
  "tasks ready --limit 50",
  "tasks waves",
  "tasks tree",
  `tasks search ${SEARCH_WORD}`,
  "tasks export",
  "inbox",
  "prime",
  "projects list",
  "projects members",
  "whoami",
  "sync",
  "verify",
];
/** Each turn of five commands uses up a task, and the smallest shapes have 49 before the awkward one. */
const MOST_TURNS = 7;

/** Most commands, on boards of shapes that none of them was tuned to. */
export async function benchShapes({ runs }: BenchOptions): Promise<void> {
  const only = process.env.ROWS?.split(";");
  const shapes = Object.entries(only ? { ...SHAPES, ...LONG_SHAPES } : SHAPES).filter(
    ([name]) => only?.includes(name) ?? true,
  );
  const commands = [...SINGLE_TASK_COMMANDS, ...OTHER_COMMANDS];
  const rows = commands.map((command) => [`\`${command}\``]);
  for (const [, shape] of shapes) {
    const [env, relay] = [newUserEnv(), await serveRelay()];
    const awkward = await shape(env, relay);
    let other = 0;
    for (const [index, command] of commands.entries()) {
      const invocation = (turn: number) => {
        // Each undo needs a change of its own to take back.
        if (command === "tasks undo")
          run(openmates(env, "tasks", "edit", String(awkward), "--title", `Undone ${turn}`));
        const text = command
          .replace("@", String(awkward))
          .replace("+", () => String(++other))
          .replace("#", String(turn));
        return openmates(env, ...text.split(" "));
      };
      const single = SINGLE_TASK_COMMANDS.includes(command);
      const [ms = 0, node = 0] = await race(Math.min(runs, single ? MOST_TURNS : 2), [invocation, () => EMPTY_NODE]);
      const figure = single ? `${milliseconds(ms)} (${(ms / node).toFixed(1)}×)` : milliseconds(ms);
      rows[index]?.push(single && ms / node > SINGLE_TASK_LIMIT ? `**${figure}**` : figure);
    }
    await relay.stop();
  }
  printTable("Awkward shapes, in ms (and times `node -e 0`)", ["command", ...shapes.map(([name]) => name)], rows);
}
