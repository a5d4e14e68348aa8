import type { OneOrMany, Preview, Review, Run, RunResult } from "@openmates/host";
import type { Cli } from "../core/cli.ts";
import { fromOperations, type Values } from "../core/command.ts";
import { annotatedText } from "../print/line-comments.ts";
import { commitText, publishedText, reviewText } from "../print/review.ts";
import { limitsText, runnerSettingsText, runnerStatusText } from "../print/runner.ts";
import { acknowledge, insightText, requestsOf, runDetails, runTable, sentRun } from "../print/runs.ts";
import { block, line, plural } from "../terminal/text.ts";

/** Lets Ctrl-C end the call in good order, and prints its text as it comes. With `--json` that goes to stderr. */
function watched(cli: Cli, { evenAsJson = false } = {}) {
  const print = (text: string): void => (cli.json ? cli.err : cli.out).write(block(text));
  return { signal: cli.interruption(), onText: cli.json && !evenAsJson ? undefined : print };
}

/** With a person to ask, a run in the foreground puts its requests to them and goes on. */
async function attend(
  { run }: RunResult,
  values: Values,
  cli: Cli,
  options: ReturnType<typeof watched>,
): Promise<RunResult> {
  const { project } = values;
  while (cli.interactive && run.can_approve && !values.detach && !run.computer.online) {
    const [request] = requestsOf(run, cli);
    if (!request) break;
    const id = run.run_id;
    cli.print(request.text);
    if (request.decides) {
      const verdict = (await cli.confirm("Allow it?")) ? "runs.approve" : "runs.deny";
      await cli.call(verdict, { id, hash: request.hash, project });
    } else {
      const message = await cli.ask("Your answer, or nothing to leave it waiting:");
      if (!message.trim()) break;
      await cli.call("runs.answer", { id, message, project });
    }
    ({ run } = (await cli.call("tasks.run", { id: run.task_id, project }, options)) as RunResult);
  }
  if (["failed", "timed_out", "lost"].includes(run.state)) process.exitCode = 1;
  return { run };
}

async function send(values: Values, cli: Cli): Promise<OneOrMany<RunResult>> {
  const options = watched(cli);
  const sent = await cli.call("tasks.run", values, options);
  if (!Array.isArray(sent)) return attend(sent, values, cli, options);
  const results: RunResult[] = [];
  for (const one of sent) results.push(await attend(one, values, cli, options));
  return results;
}

async function retry(values: Values, cli: Cli): Promise<RunResult> {
  const options = watched(cli);
  return attend(await cli.call("runs.retry", values, options), values, cli, options);
}

/** On a terminal nobody approves what they have not been shown. */
async function approve(values: Values, cli: Cli): Promise<{ run: Run } | undefined> {
  if (values.hash !== undefined || !cli.interactive) return cli.call("runs.approve", values);
  const { run } = await cli.call("runs.show", { id: values.id, project: values.project });
  const request = run.can_approve ? requestsOf(run, cli).find(({ decides }) => decides) : undefined;
  if (request) cli.print(request.text);
  if (request && !(await cli.confirm("Allow it?"))) return undefined;
  return cli.call("runs.approve", { ...values, hash: request?.hash });
}

/** On a terminal nobody publishes text that they have not been shown. */
async function publish(values: Values, cli: Cli): Promise<Review | undefined> {
  if (values.commit !== undefined || !cli.interactive) return cli.call("tasks.publish", values);
  // Only the title and summary are shown, so this must not count as having read the commit.
  const review = await cli.call("tasks.review", { id: values.id, project: values.project }, { refreshing: true });
  if (review.publication && !review.publication.local) {
    cli.print(commitText(review, cli) ?? "");
    if (!(await cli.confirm("Push it before it is approved?"))) return undefined;
  }
  return cli.call("tasks.publish", values);
}

/** A preview belongs to the process that started it, so the command lasts as long as it does. */
async function preview(values: Values, cli: Cli): Promise<Preview> {
  const options = watched(cli, { evenAsJson: true });
  const started = await cli.call("tasks.preview", values, options);
  if (!started.url) return started;
  options.onText?.(`\nThe preview is at ${started.url} until the review ends. Ctrl-C stops it.\n`);
  const last = await cli.call("tasks.preview", { ...values, follow: true }, options);
  if (last.failed) process.exitCode = 1;
  return last.ended ? last : cli.call("tasks.preview", { ...values, stop: true });
}

export const runnerCommands = fromOperations({
  "runs.insight": { examples: ["runs insight", "runs insight --days 7"], print: insightText },
  "tasks.run": {
    examples: ["tasks run 12", "tasks run 12 13 14 --agent claude-code --on build-box"],
    run: send,
    print: (sent, cli) =>
      [sent as RunResult | RunResult[]]
        .flat()
        .map((one) => sentRun(one, cli))
        .join("\n\n"),
  },
  "tasks.review": { examples: ["tasks review 12 --diff"], print: reviewText },
  "tasks.annotate": {
    placeholders: { place: "PATH:LINE", message: "--message TEXT" },
    examples: ['tasks annotate 12 src/app.ts:14 --message "This can be null."'],
    print: annotatedText,
  },
  "tasks.preview": {
    examples: ["tasks preview 12"],
    hidden: ["follow", "stop"],
    run: preview,
    print: ({ ended }) => line(ended ?? ""),
  },
  "tasks.publish": { examples: ["tasks publish 12"], run: publish, print: publishedText },
  "tasks.include": {
    placeholders: { file: "PATH" },
    examples: ["tasks include 12 package-lock.json"],
    print: reviewText,
  },
  "runs.list": { examples: ["runs list --open", "runs list --state failed --search login --by me"], print: runTable },
  "runs.show": { examples: ["runs show 12", "runs show TASK-12.1"], print: runDetails },
  "runs.logs": {
    examples: ["runs logs 12 --follow"],
    bare: true,
    run: (values, cli) => cli.call("runs.logs", values, values.follow ? watched(cli) : {}),
    print: ({ text }) => block(text.trimEnd()),
  },
  "runs.approve": { examples: ["runs approve 12 --hash 3f2a9c1e"], run: approve, print: acknowledge("Approved.") },
  "runs.deny": { examples: ["runs deny 12"], print: acknowledge("Denied.") },
  "runs.steer": {
    examples: ['runs steer 12 --message "Use the existing helper." --queue'],
    print: acknowledge("Sent."),
  },
  "runs.answer": {
    placeholders: { message: "--message TEXT" },
    examples: ['runs answer 12 --message "Use Postgres."'],
    print: acknowledge("Answered."),
  },
  "runs.snooze": { examples: ["runs snooze 12 --until monday"], print: runDetails },
  "runs.finish": { examples: ["runs finish 12"], print: acknowledge("It will hand in what it has.") },
  "runs.stop": { examples: ["runs stop 12"], print: acknowledge("Stopped. Any worktree stays.") },
  "runs.retry": {
    examples: ["runs retry 12", 'runs retry 12 --continue --message "Try the other way."'],
    run: retry,
    print: sentRun,
  },
  "runs.delete": { examples: ["runs delete TASK-12.1"], print: () => "Erased the run." },
  "runs.clear": { examples: ["runs clear --confirm"], print: ({ deleted }) => `Erased ${plural(deleted, "run")}.` },
  "runner.start": {
    examples: ["runner start", "runner start --stack --background"],
    bare: true,
    async run(values, cli) {
      // An agent's output is garbage at once, and V8 would grow its young heap by 30 MB to hold it.
      (await import("node:v8")).setFlagsFromString("--semi-space-growth-factor=1");
      return cli.call("runner.start", values, watched(cli, { evenAsJson: true }));
    },
    print: ({ pid }, cli) =>
      pid
        ? `The runner is up (process ${pid}). To end it: ${cli.command("runner.stop", { project: undefined })}`
        : "The runner has stopped.",
  },
  "runner.stop": {
    bare: true,
    print: ({ stopped }) => (stopped ? "The runner has stopped." : "No runner is up on this computer."),
  },
  "runner.status": { print: runnerStatusText },
  "runner.install": {
    examples: ["runner install", "runner install --remove"],
    bare: true,
    exitStatus: ({ todo }) => (todo ? 1 : 0),
    print({ path, installed, todo }) {
      const done = `${installed ? "Wrote" : "Removed"} ${line(path)}.`;
      if (todo)
        return `${done}\nThe service manager refused: ${line(todo.error)}\nTo finish, run: ${line(todo.command)}`;
      return installed ? `${done} The runner is starting.` : done;
    },
  },
  "runner.configure": {
    examples: ['runner configure --check "npm test" --setup "npm ci"', "runner configure --folder docs=../docs"],
    print: runnerSettingsText,
  },
  "runner.trust": {
    examples: ["runner trust sam", "runner trust sam --merge", "runner trust --all", "runner trust --device phone"],
    print: runnerSettingsText,
  },
  "runner.untrust": { examples: ["runner untrust sam"], print: runnerSettingsText },
  "runner.limits": { examples: ["runner limits --runs 4 --minutes 30"], bare: true, print: limitsText },
});
