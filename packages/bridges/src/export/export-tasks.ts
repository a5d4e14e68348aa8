import { writeFile } from "node:fs/promises";
import { fail, type Project } from "@openmates/sdk";
import { memberName } from "@openmates/sdk/tasks/people";
import { Warnings } from "../import/warnings.ts";
import { collectTasks, type ExportedTask } from "./collect.ts";
import { EXPORT_VERSION } from "./version.ts";

export type ExportFormat = "json" | "csv" | "markdown";

export interface ExportResult {
  format: ExportFormat;
  exported: number;
  /** The file that was written. */
  output: string | null;
  /** The export itself, when no file was named. */
  text: string | null;
  warnings: string[];
}

const TASKS_PER_PIECE = 250;

/** One task to a line, so that two exports can be compared. */
function* toJson(project: string, exporter: string, tasks: ExportedTask[]): Generator<string> {
  const head = JSON.stringify({ format: "openmates", version: EXPORT_VERSION, project, exported_by: exporter });
  yield `${head.slice(0, -1)},"tasks":[`;
  for (let start = 0; start < tasks.length; start += TASKS_PER_PIECE) {
    const lines = tasks.slice(start, start + TASKS_PER_PIECE).map((task) => JSON.stringify(task));
    yield `${start > 0 ? "," : ""}\n${lines.join(",\n")}`;
  }
  yield "\n]}\n";
}

function formatOf(file = ""): ExportFormat {
  return /\.csv$/i.test(file) ? "csv" : /\.(md|markdown)$/i.test(file) ? "markdown" : "json";
}

export async function exportTasks(
  project: Project,
  options: { format?: ExportFormat; output?: string },
): Promise<ExportResult> {
  const { output, format = formatOf(output) } = options;
  const { tasks, exporter } = await project.read(async (view) => {
    const tasks: ExportedTask[] = [];
    for await (const task of collectTasks(view, { withActivity: format !== "csv" })) tasks.push(task);
    return { tasks, exporter: await memberName(view, view.account) };
  });
  const warnings = new Warnings();
  if (format === "json") await (await import("./files.ts")).embedFiles(project, tasks, warnings);
  const result = { format, exported: tasks.length, warnings: warnings.list() };
  let pieces: Iterable<string>;
  if (format === "csv") pieces = [(await import("./csv.ts")).toCsv(tasks)];
  else if (format === "markdown") pieces = [(await import("./markdown.ts")).toMarkdown(project.name, tasks)];
  else pieces = toJson(project.name, exporter, tasks);
  if (output === undefined || output === "-") return { ...result, output: null, text: [...pieces].join("") };
  // The export is not encrypted, so only its owner may read it.
  await writeFile(output, pieces, { mode: 0o600 }).catch((error: Error) =>
    fail("INVALID_INPUT", `${output} cannot be written: ${error.message}`),
  );
  return { ...result, output, text: null };
}
