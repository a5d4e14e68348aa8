import { fail } from "@openmates/host";
import type { Cli } from "../core/cli.ts";
import { fromOperations, type Values } from "../core/command.ts";
import { milestoneDetails, milestoneLine, milestonesText, taskCount } from "../print/milestones.ts";
import { line } from "../terminal/text.ts";

const MOST_OFFERED = 9;

/** Asks what becomes of a milestone's open tasks, and gives the input that says so. */
async function askCarryOver({ milestone, project }: Values, cli: Cli): Promise<Values> {
  const closing = await cli.call("milestones.show", { milestone, project });
  const { tasks } = closing.progress.open;
  if (tasks === 0) return {};
  const { milestones } = await cli.call("milestones.list", { project });
  const others = milestones.filter(({ milestone_id }) => milestone_id !== closing.milestone_id).slice(0, MOST_OFFERED);
  const choices: [label: string, input: Values][] = [
    ...others.map(({ name, milestone_id }): [string, Values] => [
      `Carry over to ${line(name)}`,
      { carryTo: milestone_id },
    ]),
    ["Move to no milestone", { carryTo: "none" }],
    ["Leave them in it", { keepTasks: true }],
  ];
  cli.print(`${line(closing.name)} has ${taskCount(tasks)} open.`);
  cli.print(choices.map(([label], index) => `  ${index + 1}. ${label}`).join("\n"));
  const chosen = choices[Number(await cli.ask(`Which? [1-${choices.length}]`)) - 1];
  return { ...(chosen ?? fail("USAGE", "Nothing was chosen, so it stays open."))[1], milestone: closing.milestone_id };
}

export const milestoneCommands = fromOperations({
  "milestones.create": {
    examples: [
      "milestones create v1.0 --due 2027-03-14",
      'milestones create "Sprint 4" --start monday --due "in 2 weeks"',
    ],
    print: milestoneLine,
  },
  "milestones.list": { examples: ["milestones list --all"], print: milestonesText },
  "milestones.show": { examples: ["milestones show v1.0", "milestones show current"], print: milestoneDetails },
  "milestones.edit": { examples: ["milestones edit v1.0 --due friday"], print: milestoneLine },
  "milestones.close": {
    examples: ["milestones close v1.0", "milestones close current --carry-to next"],
    async run(values, cli) {
      const asks = cli.interactive && values.carryTo === undefined && !values.keepTasks;
      return cli.call("milestones.close", { ...values, ...(asks && (await askCarryOver(values, cli))) });
    },
    print(closed, cli) {
      const { carried, carried_to, progress } = closed;
      return [
        milestoneLine(closed, cli),
        carried > 0 && `Moved ${taskCount(carried)} to ${carried_to === null ? "no milestone" : line(carried_to)}.`,
        progress.open.tasks > 0 && `It keeps ${taskCount(progress.open.tasks)} open.`,
      ]
        .filter(Boolean)
        .join("\n");
    },
  },
  "milestones.reopen": { print: milestoneLine },
  "milestones.delete": { print: ({ deleted }) => `Erased ${line(deleted)}.` },
});
