import { AI_NAMES, primeText, type Task } from "@openmates/host";
import type { Cli } from "../core/cli.ts";
import { fromOperations, type OutputOf, type Values } from "../core/command.ts";
import { KEY_FROM_FILE, readSecret } from "../input/secrets.ts";
import { connectionText, doctorText, setupOutcome, setupPlan } from "../print/agents.ts";
import { queueText } from "../print/landing.ts";
import { changedTasks, idOf } from "../print/tasks.ts";
import { table } from "../terminal/table.ts";
import { block, details, line, paragraphs } from "../terminal/text.ts";

async function work(values: Values, cli: Cli): Promise<OutputOf<"tasks.work">> {
  const result = await cli.call("tasks.work", values);
  const { task, agent, thread_id: thread, exit_status } = result;
  process.exitCode = exit_status;
  if (!thread || task.status !== "in_progress" || !(await cli.confirm(`Submit ${idOf(task)} for approval?`))) {
    return result;
  }
  const caller = { ai: agent, thread, certain: true };
  const submitted = await cli.call("tasks.submit", { id: task.task_id, project: values.project }, { caller });
  return { ...result, task: submitted as Task };
}

function nextStep({ task, agent, thread_id }: OutputOf<"tasks.work">, cli: Cli): string {
  const id = idOf(task);
  if (!thread_id) return `${AI_NAMES[agent]} closed before a thread began, so the task is free again.`;
  if (task.status === "awaiting_approval") return `To accept it: ${cli.command("tasks.approve", { id })}`;
  return `To go on: ${cli.command("tasks.resume", { id })}`;
}

/** With a person to ask, it shows the changes and asks before it makes them, and then offers the first task. */
async function setUp(values: Values, cli: Cli): Promise<OutputOf<"setup"> | undefined> {
  if (values.yes || !cli.interactive) return cli.call("setup", values);
  const plan = await cli.call("setup", values);
  const hasChanges = plan.changes.length > 0 || plan.link !== null;
  if (hasChanges) cli.print(setupPlan(plan, cli));
  if (hasChanges && !(await cli.confirm("Make these changes?"))) return void cli.print("Nothing was changed.");
  let result = await cli.call("setup", { ...values, yes: true });
  const name = AI_NAMES[plan.agent];
  const offer = `Create a first task from a new ${name} thread, so that you can assign to it? It costs one model call.`;
  if (!values.remove && !result.eligible && (await cli.confirm(offer))) {
    const { eligible, first_task } = await cli.call("setup", { ...values, yes: true, firstTask: true });
    result = { ...result, eligible, first_task };
  }
  cli.print(setupOutcome(result, cli, values.remove === true));
}

const CONFINEMENT = {
  sandbox: "its own sandbox",
  files: "a sandbox for files, with the network open",
  prompts: "no sandbox, only its permission prompts",
  none: "nothing: it can do all that you can",
  cloud: "Cursor's machines, which see the task",
};

const NO_FOLDER =
  "only the worktree. If it keeps settings or a login in a folder, it may not start without: --writable PATH";

function agentText({ agent }: OutputOf<"agents.configure">, cli: Cli): string {
  const words = agent.command?.map((word) => (/^\S+$/.test(word) ? word : `"${word}"`));
  return details([
    ["Agent", agent.name],
    ["Command", words && line(words.join(" "))],
    ["Secrets", line(agent.env.join(", "))],
    ["Writable", agent.writable.map(line).join("\n") || (agent.command && agent.confinement === "files" && NO_FOLDER)],
    ["Address", agent.url && line(agent.url)],
    ["Held in by", CONFINEMENT[agent.confinement]],
    ["Ready", agent.problem ? `no. ${cli.explain({ message: agent.problem, next: agent.next })}` : "yes"],
  ]);
}

export const agentCommands = fromOperations({
  "tasks.submit": { examples: ['tasks submit 12 --message "Tests pass." --as-assignee'], print: changedTasks },
  "tasks.approve": {
    examples: ["tasks approve 12", "tasks approve 12 --commit 3f2a9c1e77b0"],
    async run(values, cli) {
      const approved = await cli.call("tasks.approve", values);
      for (const task of [approved].flat()) {
        if (!task.not_merged) continue;
        const { failed, message, next } = task.not_merged;
        const lead = `${idOf(task)} ${failed ? "was not merged" : "is not merged yet"}.`;
        cli.notify({
          kind: failed ? "warning" : "info",
          message: `${lead} ${message}`,
          next: next ? { ...next, input: { project: values.project, ...next.input } } : undefined,
        });
        if (failed) process.exitCode = 1;
      }
      return approved;
    },
    print: changedTasks,
  },
  "tasks.queue": { examples: ["tasks queue", "tasks queue --retry"], print: queueText },
  "tasks.reject": {
    placeholders: { message: "--message WHY" },
    examples: ['tasks reject 12 --message "It needs a test."'],
    print: changedTasks,
  },
  "tasks.connect": {
    examples: ["tasks connect 12 --thread THREAD-UUID", "tasks connect 12 --agent claude-code --thread SESSION-UUID"],
    print: connectionText,
  },
  "tasks.connection": { examples: ["tasks connection 12"], print: connectionText },
  "tasks.disconnect": { examples: ["tasks disconnect 12"], print: (task) => `${idOf(task)} has no linked thread now.` },
  "tasks.resume": {
    examples: ["tasks resume 12"],
    bare: true,
    exitStatus: ({ exit_status }) => exit_status,
    print: () => "",
  },
  "tasks.work": {
    examples: ["tasks work 12", "tasks work 12 --agent claude-code"],
    run: work,
    print: (result, cli) => `${changedTasks(result.task, cli)}\n${nextStep(result, cli)}`,
  },
  "tasks.brief": { examples: ["tasks brief 12"], bare: true, print: ({ brief }) => block(brief.trimEnd()) },
  setup: {
    examples: ["setup codex", "setup claude-code --yes --first-task", "setup codex --remove"],
    bare: true,
    run: setUp,
    print: (result, cli, { remove }) => paragraphs(setupPlan(result, cli), setupOutcome(result, cli, remove === true)),
  },
  prime: { examples: ["prime", "prime --agent codex"], bare: true, print: (priming) => block(primeText(priming)) },
  doctor: {
    bare: true,
    async run({ tryModel }, cli) {
      // It opens a session of its own, since failing to is one of the faults that it reports.
      const report = await (await import("@openmates/host/doctor/index")).examineComputer({
        tryModel: tryModel === true,
      });
      // A step names its project only if a bare command would use another.
      if (report.checks.some(({ next }) => next?.input?.project)) await cli.readProjects();
      if (!report.ok) process.exitCode = 1;
      return report;
    },
    print: doctorText,
  },
  "agents.list": {
    async print({ agents }, cli) {
      const rows = await table(cli.out, agents, [
        { heading: "AGENT", text: ({ agent }) => agent.replace("_", "-") },
        { heading: "READY", text: ({ ready }) => (ready ? "yes" : "no") },
        { heading: "HELD IN BY", text: ({ confinement }) => CONFINEMENT[confinement], least: 20 },
      ]);
      const problems = agents.map(
        ({ name, problem, next }) => problem && `${name}: ${cli.explain({ message: problem, next })}`,
      );
      return [rows, "", ...problems.filter(Boolean)].join("\n");
    },
  },
  "agents.configure": {
    ...KEY_FROM_FILE,
    args: ["agent", "command"],
    placeholders: { ...KEY_FROM_FILE.placeholders, command: "-- PROGRAM ARGUMENTS" },
    examples: [
      "agents configure acp --writable ~/.local/share/goose -- goose acp",
      "agents configure command --env OPENAI_API_KEY -- aider --yes-always --message-file {prompt_file}",
      "agents configure cursor-cloud --api-key-file -",
    ],
    run: async ({ apiKeyFile, ...values }, cli) =>
      cli.call("agents.configure", { ...values, apiKey: await readSecret(cli, apiKeyFile) }),
    print: agentText,
  },
  "agents.remove": { print: ({ agent }) => `${agent.name} is no longer set up on this computer.` },
  "agents.enable": { print: agentText },
  "agents.disable": { print: ({ agent }) => `${agent.name} is off in this project.` },
});
