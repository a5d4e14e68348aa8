import { fromOperations } from "../core/command.ts";
import { idOf } from "../print/tasks.ts";
import { line, lines, plural } from "../terminal/text.ts";

export const commitCommands = fromOperations({
  "tasks.linkCommits": {
    examples: ["tasks link-commits", "tasks link-commits v1.2..HEAD --base main"],
    print({ base, commits, links, warnings }, cli) {
      for (const message of warnings) cli.notify({ kind: "warning", message });
      const rows = links.map(({ commit, outcome, reason, ...task }) => {
        const why = reason ? cli.out.paint("dim", `  (${reason})`) : "";
        return `${cli.out.paint("cyan", idOf(task))}  ${outcome}  ${commit.slice(0, 7)}  ${line(task.title)}${why}`;
      });
      return lines(
        rows,
        `Looked at ${plural(commits, "commit")} on ${line(base)}, and made ${plural(links.length, "link")}.`,
      );
    },
  },
});
