import { about, choice, flag, operation, optional, shortText } from "@openmates/sdk";
import * as z from "zod/mini";
import type { ExportResult } from "../export/export-tasks.ts";
import type { ImportResult } from "../import/import-tasks.ts";
import { FORMATS, type ImportFormat } from "../source/record.ts";

function format() {
  const words = FORMATS.map((name) => name.replace("-", "_"));
  const asFormat = z.transform((word: string) => word.replace("_", "-") as ImportFormat);
  return z.pipe(choice("format", words), asFormat);
}

export const bridgeOperations = {
  "tasks.import": operation({
    description: "Import tasks from another tracker, a CSV file or an export",
    agentShell: ["path", "from", "dryRun", "dateOrder", "timeZone", "source"],
    args: ["path"],
    input: () => ({
      path: about(shortText("path", 4096), "The exported file, a repository's folder, or - for stdin"),
      from: optional(format(), "The format, if it is not recognised"),
      trust: flag("Vouch for the text as your own, so that agents may run on it without approval"),
      dryRun: flag("Check the source and count, but write nothing"),
      dateOrder: optional(choice("date order", ["dmy", "mdy"]), "How to read a date such as 03/04/2027"),
      timeZone: optional(z.string(), "The zone of times that name none (default: this computer's)"),
      source: optional(shortText("source name"), "A name of your own for the source: the same name, the same tasks"),
    }),
    async run({ path, ...options }, { session, project, signal }): Promise<ImportResult> {
      if (!options.dryRun) await session.requireSettledProject(options.project);
      return (await import("../import/import-tasks.ts")).importTasks(project, path, { ...options, signal });
    },
  }),
  "tasks.export": operation({
    description: "Export every task, unencrypted",
    agentShell: ["format", "output"],
    input: () => ({
      format: optional(
        choice("format", ["json", "csv", "markdown"], { md: "markdown" }),
        "The format (default: by the file's name, else json)",
      ),
      output: optional(shortText("file name", 4096), "Write to this file"),
    }),
    run: async (options, context): Promise<ExportResult> =>
      (await import("../export/export-tasks.ts")).exportTasks(options, context),
  }),
};
