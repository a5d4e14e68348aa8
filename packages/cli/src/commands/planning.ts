import type { Task } from "@openmates/host";
import type { Cli } from "../core/cli.ts";
import { fromOperations } from "../core/command.ts";
import { historyText, undoText } from "../print/history.ts";
import { claimsText, statsText, treeText } from "../print/planning.ts";
import { changedTasks, criteriaLines, cycleLine, taskLine, taskSection } from "../print/tasks.ts";
import { line, lines } from "../terminal/text.ts";

const withCriteria = (task: Task, cli: Cli): string =>
  [changedTasks(task, cli), ...criteriaLines(task.criteria)].join("\n");

function withDependencies(output: Task | Task[], cli: Cli): string {
  return [output]
    .flat()
    .flatMap((task) => {
      const dependencies = task.related?.filter(({ task_id }) => task.depends_on.includes(task_id)) ?? [];
      return [changedTasks(task, cli), ...taskSection("Depends on", dependencies, cli, "Depends on nothing.")];
    })
    .join("\n");
}

export const planningCommands = fromOperations({
  "tasks.tree": { examples: ["tasks tree", "tasks tree 12"], print: treeText },
  "tasks.reorder": { examples: ["tasks reorder 14 --before 13"], print: changedTasks },
  "tasks.move": {
    examples: ["tasks move 12 --to website"],
    print: ({ project, moved, warnings }, cli) =>
      lines(
        moved.map((task) => `${task.from_display_id ?? task.from} is now in ${line(project)}: ${taskLine(task, cli)}`),
        warnings.map(line),
      ),
  },
  "tasks.claims": { examples: ["tasks claims --quiet"], print: claimsText },
  "tasks.dependencies.list": {
    examples: ["tasks dependencies list 12"],
    print: ({ dependencies, dependants, cycle }, cli) =>
      lines(
        taskSection("Depends on", dependencies, cli, "Depends on nothing."),
        taskSection("Needed by", dependants, cli),
        cycle && cycleLine(cycle),
      ),
  },
  "tasks.dependencies.add": { examples: ["tasks dependencies add 12 --target 11"], print: withDependencies },
  "tasks.dependencies.remove": { examples: ["tasks dependencies remove 12 --target 11"], print: withDependencies },
  "tasks.criteria.list": {
    examples: ["tasks criteria list 12"],
    print: ({ criteria }) => criteriaLines(criteria).join("\n") || "It has no acceptance criteria.",
  },
  "tasks.criteria.add": { examples: ['tasks criteria add 12 "The tests pass"'], print: withCriteria },
  "tasks.criteria.edit": { examples: ['tasks criteria edit 12 2 "The tests pass on Linux"'], print: withCriteria },
  "tasks.criteria.check": { examples: ["tasks criteria check 12 1 3"], print: withCriteria },
  "tasks.criteria.uncheck": { examples: ["tasks criteria uncheck 12 1"], print: withCriteria },
  "tasks.criteria.remove": { examples: ["tasks criteria remove 12 2"], print: withCriteria },
  "tasks.history": { examples: ["tasks history 12 --limit 5"], print: historyText },
  "tasks.restore": {
    examples: ["tasks restore 12 --to-version 3", "tasks restore 12 --to-version 3 --only description"],
    print: changedTasks,
  },
  "tasks.undo": { examples: ["tasks undo", "tasks undo 12"], hidden: ["write"], print: undoText },
  "tasks.stats": { examples: ["tasks stats", "tasks stats --days 30"], print: statsText },
});
