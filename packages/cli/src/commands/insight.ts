import { AI_NAMES } from "@openmates/host";
import { fromOperations, type OutputOf } from "../core/command.ts";
import { duration } from "../print/runs.ts";
import { table } from "../terminal/table.ts";

type Figures = OutputOf<"runs.insight">["total"];
type Row = [name: string, figures: Figures];

const number = (value: number | null): string => value?.toLocaleString("en") ?? "-";

export const insightCommands = fromOperations({
  "runs.insight": {
    examples: ["runs insight", "runs insight --days 7"],
    async print({ total, agents, skills, with_skill, without_skill }, cli) {
      if (total.runs === 0)
        return `No run has ended in that time. To start one: ${cli.command("tasks.run", { id: null })}`;
      const section = (heading: string, rows: Row[]): Promise<string> =>
        table(cli.out, rows, [
          { heading, text: ([name]) => name, least: 16 },
          { heading: "RUNS", text: ([, { runs }]) => number(runs) },
          {
            heading: "SUCCESS",
            text: ([, { success_rate: rate }]) => (rate === null ? "-" : `${Math.round(100 * rate)}%`),
          },
          { heading: "MEDIAN TIME", text: ([, { median_seconds: time }]) => (time === null ? "-" : duration(time)) },
          { heading: "MEDIAN TOKENS", text: ([, { median_tokens }]) => number(median_tokens) },
          { heading: "ALL TOKENS", text: ([, { total_tokens }]) => number(total_tokens), least: 0 },
        ]);
      const byAgent = agents.map((figures): Row => [AI_NAMES[figures.agent], figures]);
      const bySkill = skills.flatMap(({ skill, without, ...figures }): Row[] =>
        without?.runs
          ? [
              [skill, figures],
              ["  same agents, no skill", without],
            ]
          : [[skill, figures]],
      );
      const sections = [await section("AGENT", [...byAgent, ["All", total]])];
      if (skills.length > 0)
        sections.push(await section("SKILL", [...bySkill, ["Any skill", with_skill], ["No skill", without_skill]]));
      return sections.join("\n\n");
    },
  },
});
