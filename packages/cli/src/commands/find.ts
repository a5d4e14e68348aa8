import { about, several } from "@openmates/host";
import * as z from "zod/mini";
import { type Commands, fromOperation } from "../command.ts";
import { searchText, wavesText } from "../print/planning.ts";
import { taskTable } from "../print/tasks.ts";
import { unattendedLines } from "../print/unattended.ts";

/** Loaded at every start, as the everyday commands are. */
export const findCommands: Commands = {
  "tasks ready": fromOperation("tasks.ready", {
    examples: ["tasks ready --limit 5", "tasks ready --label backend --assign unassigned"],
    print: async (list, cli) =>
      [
        await taskTable(list, cli, ["Nothing is ready.", ...(list.reasons ?? [])].join("\n")),
        ...unattendedLines(list.unattended ?? [], cli),
      ].join("\n"),
  }),
  "tasks waves": fromOperation("tasks.waves", { examples: ["tasks waves --label release"], print: wavesText }),
  "tasks search": fromOperation("tasks.search", {
    examples: ["tasks search login timeout", `tasks search '"rate limit" relay' --all --label bug`],
    fields: () => ({ text: about(several(z.string()), 'Words or "quoted phrases", all of which a task must hold') }),
    run: ({ text, ...values }, cli) => cli.call("tasks.search", { ...values, text: [text].flat().join(" ") }),
    print: searchText,
  }),
};
