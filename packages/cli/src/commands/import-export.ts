import { fromOperations } from "../core/command.ts";
import { block, line, plural, terminalJson } from "../terminal/text.ts";

export const importExportCommands = fromOperations({
  "tasks.import": {
    examples: ["tasks import . --dry-run", "tasks import Jira.csv --time-zone Europe/Berlin"],
    print: ({ created, updated, unchanged, warnings, format, dry_run }, { out }) =>
      [
        `${dry_run ? "Would import" : "Imported"} from ${format}: ${created} created, ${updated} updated, ${unchanged} unchanged.`,
        ...warnings.map((warning) => out.paint("yellow", `- ${line(warning)}`)),
      ].join("\n"),
  },
  "tasks.export": {
    examples: ["tasks export --output tasks.json", "tasks export --format csv"],
    async run(values, cli) {
      const isBare = !cli.out.isTerminal && (!cli.json || (values.format ?? "json") === "json");
      const result = await cli.call("tasks.export", values, isBare ? { onText: (text) => cli.out.write(text) } : {});
      const { text, output, format, warnings } = result;
      for (const message of warnings) cli.notify({ kind: "warning", message });
      if (output !== null || (cli.json && format !== "json")) return result;
      if (text) cli.out.write(cli.out.isTerminal ? (format === "json" ? terminalJson : block)(text) : text);
      return undefined;
    },
    print: ({ exported, output }) =>
      `Wrote ${plural(exported, "task")} to ${line(output ?? "")}. The file is not encrypted.`,
  },
});
