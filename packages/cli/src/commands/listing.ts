import { fail, flag, type TaskListItem } from "@openmates/host";
import type { Cli } from "../core/cli.ts";
import type { OperationCommand, OutputOf, Values } from "../core/command.ts";
import { cycleLine, idOf, TASK_COLUMNS, TRASH_COLUMNS } from "../print/tasks.ts";
import { Table } from "../terminal/table.ts";

type Listing = "tasks.list" | "tasks.ready";

const MORE = "There are more. Raise --limit to see them.";

interface Wording<Output> {
  examples: string[];
  whenEmpty(output: Output, cli: Cli, values: Values): string;
  linesBelow?(output: Output, cli: Cli): string[];
}

function* followed(parts: Iterable<string>, below: string[]): Iterable<string> {
  yield* parts;
  yield below.join("\n");
}

async function printAsJson(name: Listing, values: Values, cli: Cli): Promise<undefined> {
  // They are written once the read has ended, so that a slow reader holds up no other process.
  const pieces: Uint8Array[] = [];
  const onTasks = (batch: TaskListItem[]): void => {
    if (batch.length === 0) return;
    const bytes = Buffer.from(JSON.stringify(batch));
    // A later batch's opening bracket becomes the comma before it.
    if (pieces.length > 0) bytes.write(",");
    pieces.push(bytes.subarray(0, -1));
  };
  const { tasks: _, ...rest } = await cli.call(name, values, { onTasks });
  cli.out.write(pieces.length > 0 ? '{"tasks":' : '{"tasks":[');
  for (const piece of pieces) cli.out.write(piece);
  cli.print(`],${JSON.stringify(rest).slice(1)}`);
}

async function printIds(name: Listing, values: Values, cli: Cli): Promise<undefined> {
  if (cli.json) fail("USAGE", "Give --ids or --json, not both.");
  // The next command may use another project, where a short id would name another task and a UUID names none.
  const isElsewhere = (values.project ?? (await cli.session()).services.project) !== undefined || values.allProjects;
  const ids: string[] = [];
  const onTasks = (batch: TaskListItem[]): void => {
    for (const task of batch) ids.push(isElsewhere ? task.task_id : idOf(task));
  };
  const { tasks, complete } = await cli.call(name, values, { onTasks });
  onTasks(tasks);
  cli.print(ids.join("\n"));
  if (!complete) cli.notify({ kind: "info", message: MORE });
}

/** A command that turns a list of tasks into text a batch at a time, which spares most of the garbage collection. */
export function listing<Name extends Listing>(name: Name, wording: Wording<OutputOf<Name>>): OperationCommand<Name> {
  let table: Table<TaskListItem>;
  return {
    examples: wording.examples,
    fields: () => ({ ids: flag("Print only the ids, one a line, for a command that reads them with -") }),
    run({ ids, ...values }, cli) {
      if (ids) return printIds(name, values, cli);
      if (cli.json) return cli.out.isTerminal ? cli.call(name, values) : printAsJson(name, values, cli);
      table = new Table(cli.out, values.deleted ? TRASH_COLUMNS : TASK_COLUMNS);
      return cli.call(name, values, { onTasks: (batch) => table.add(batch) });
    },
    async print(output, cli, values) {
      if (table.rowCount === 0) return wording.whenEmpty(output, cli, values);
      const { complete } = output as OutputOf<Listing>;
      const more = complete ? [] : [cli.out.paint("dim", MORE)];
      return followed(await table.parts(), [...more, ...(wording.linesBelow?.(output, cli) ?? [])]);
    },
  };
}

export function wavesListing(): OperationCommand<"tasks.waves"> {
  let table: Table<TaskListItem>;
  return {
    examples: ["tasks waves --label release"],
    run(values, cli) {
      if (cli.json) return cli.call("tasks.waves", values);
      let wave: string | undefined;
      table = new Table(cli.out, [{ heading: "WAVE", text: () => wave }, ...TASK_COLUMNS]);
      return cli.call("tasks.waves", values, {
        onTasks(batch, group) {
          wave = group;
          table.add(batch);
        },
      });
    },
    print: async ({ cycles }) =>
      table.rowCount === 0 ? "No open tasks match." : followed(await table.parts(), cycles.map(cycleLine)),
  };
}
