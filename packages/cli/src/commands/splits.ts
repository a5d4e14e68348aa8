import { displayId, fail, optional } from "@openmates/host";
import * as z from "zod/mini";
import type { Cli } from "../core/cli.ts";
import { fromOperations, type OutputOf } from "../core/command.ts";
import { readTextFile } from "../input/text-file.ts";
import { block, line } from "../terminal/exact.ts";
import { table } from "../terminal/table.ts";

type Split = OutputOf<"splits.list">["splits"][number];

async function splitText({ title, subtasks, ...task }: Split, cli: Cli): Promise<string> {
  const byWave = subtasks.toSorted((a, b) => a.wave - b.wave);
  const rows = await table(cli.out, byWave, [
    { heading: "WAVE", text: ({ wave }) => String(wave) },
    { heading: "ID", text: displayId },
    { heading: "STATUS", text: ({ status }) => status.replace("_", " ") },
    { heading: "EFFORT", text: ({ effort }) => effort ?? "a person" },
    { heading: "FAILED", text: ({ failed_tries }) => (failed_tries ? String(failed_tries) : null) },
    { heading: "SKILL", text: ({ skill }) => skill, least: 0 },
    { heading: "TITLE", text: ({ title }) => title, least: 20 },
  ]);
  return `${displayId(task)}  ${line(title)}\n${rows}`;
}

function planText(plan: OutputOf<"tasks.split">["plan"]): string[] {
  return plan.flatMap(({ title, description, criteria = [], after = [], skill }, index) => {
    const notes = [after.length > 0 && `after ${after.join(", ")}`, skill && `skill ${skill}`].filter(Boolean);
    return [
      line(`${index + 1}. ${title}${notes.length > 0 ? ` (${notes.join("; ")})` : ""}`),
      ...(description ? [block(description, "   ")] : []),
      ...criteria.map((criterion) => `   - ${line(criterion)}`),
    ];
  });
}

/** Takes a list of subtasks, or what a dry run printed with --json. */
async function readPlan(file: string): Promise<unknown> {
  const text = await readTextFile(file);
  try {
    const parsed = JSON.parse(text);
    return parsed?.plan ?? parsed?.subtasks ?? parsed;
  } catch (error) {
    return fail("INVALID_INPUT", `The plan is not JSON: ${(error as Error).message}`);
  }
}

export const splitCommands = fromOperations({
  "tasks.split": {
    hidden: ["subtasks"],
    fields: () => ({ file: optional(z.string(), "Read the subtasks as JSON from a file, or with - from stdin") }),
    placeholders: { subtasks: "--file FILE" },
    examples: ["tasks split 12", "tasks split 12 --dry-run --json > plan.json", "tasks split 12 --file plan.json"],
    run: async ({ file, ...values }, cli) =>
      cli.call("tasks.split", { ...values, subtasks: file === undefined ? undefined : await readPlan(String(file)) }),
    async print({ plan, split }, cli, { hold }) {
      if (!split) return [...planText(plan), "", "Nothing was created."].join("\n");
      const next = hold
        ? `No runner takes these by itself. To start one: ${cli.command("tasks.run", { id: null })}`
        : `A runner takes each when it is ready. To follow them: ${cli.command("splits.list")}`;
      return `${await splitText(split, cli)}\n\n${next}`;
    },
  },
  "splits.list": {
    async print({ splits }, cli) {
      const texts = await Promise.all(splits.map((split) => splitText(split, cli)));
      return texts.join("\n\n") || `No task is split. To split one: ${cli.command("tasks.split", { id: null })}`;
    },
  },
});
