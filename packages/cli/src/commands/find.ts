import { about, several } from "@openmates/host";
import * as z from "zod/mini";
import { type Commands, fromOperation } from "../core/command.ts";
import { searchText } from "../print/planning.ts";
import { unattendedLines } from "../print/unattended.ts";
import { listing, wavesListing } from "./listing.ts";

/** Loaded at every start, as the everyday commands are. */
export const findCommands: Commands = {
  "tasks ready": listing("tasks.ready", {
    examples: ["tasks ready --limit 5", "tasks ready --label backend --assign unassigned"],
    whenEmpty: ({ reasons = [] }) => ["Nothing is ready.", ...reasons].join("\n"),
    linesBelow: ({ unattended = [] }, cli) => unattendedLines(unattended, cli),
  }),
  "tasks waves": wavesListing(),
  "tasks search": fromOperation("tasks.search", {
    examples: ["tasks search login timeout", `tasks search '"rate limit" relay' --all --label bug`],
    fields: () => ({ text: about(several(z.string()), 'Words or "quoted phrases", all of which a task must hold') }),
    run: ({ text, ...values }, cli) => cli.call("tasks.search", { ...values, text: [text].flat().join(" ") }),
    print: searchText,
  }),
};
