import { fail, optional } from "@openmates/host";
import * as z from "zod/mini";
import type { Cli } from "../core/cli.ts";
import { fromOperations, type OutputOf } from "../core/command.ts";
import { approving, shortHash } from "../input/approval.ts";
import { readTextFile } from "../input/text-file.ts";
import * as exact from "../terminal/exact.ts";
import { block, line, lines } from "../terminal/text.ts";

type Memory = OutputOf<"memory.show">["memory"];

function waiting({ needs_approval, authors }: Memory, cli: Cli, next?: string): string[] {
  if (!needs_approval) return [];
  const note = `This computer's agents and files do not get this version yet. Written by: ${line(authors.join("; "))}.`;
  return [note, next ?? `To read and approve it: ${cli.command("memory.approve")}`];
}

function toApprove({ text, approved_text }: Memory): string {
  return exact.block(text || !approved_text ? text : `The memory was emptied. It said:\n${approved_text}`);
}

export const memoryCommands = fromOperations({
  "memory.show": {
    bare: true,
    flagNames: { version: "at" },
    print({ memory }, cli) {
      const notes = waiting(
        memory,
        cli,
        `To let them: ${cli.command("memory.approve", { hash: shortHash(memory.hash) })}`,
      );
      if (!memory.text) notes.push(`The memory is empty. To write it: ${cli.command("memory.edit")}`);
      if (notes.length > 0) cli.notify({ kind: "info", message: notes.join("\n") });
      return (memory.needs_approval ? exact.block : block)(memory.text);
    },
  },
  "memory.edit": {
    examples: ["memory edit", 'memory edit --append "- Run the tests with pnpm test"', "memory edit --file notes.md"],
    fields: () => ({ file: optional(z.string(), "Read the whole new text from a file, or with - from stdin") }),
    async run({ file, ...values }, cli) {
      if (file !== undefined && values.text !== undefined) fail("USAGE", "Give --text or --file, not both.");
      if (file !== undefined) values.text = await readTextFile(String(file), 'To empty the memory, give --text "".');
      if (values.text !== undefined || values.append !== undefined) return cli.call("memory.edit", values);
      if (!cli.interactive) fail("USAGE", "With no terminal for an editor, give --text, --file or --append.");
      const { memory } = await cli.call("memory.show", { project: values.project });
      return (await import("../input/editor.ts")).editText(cli, {
        key: `memory ${cli.projectName}`,
        name: "memory.md",
        text: memory.text,
        base: memory.version,
        save: (text, fromVersion) => cli.call("memory.edit", { ...values, text, fromVersion }),
      });
    },
    print: ({ memory }, cli) => lines(`The memory is at version ${memory.version}.`, waiting(memory, cli)),
  },
  "memory.approve": {
    ...approving("memory.approve", async (values, cli) => {
      const { memory } = await cli.call("memory.show", values);
      return { text: toApprove(memory), hash: memory.hash };
    }),
    print: ({ memory }) => `Approved version ${memory.version} of the memory on this computer.`,
  },
  "memory.sync": {
    print: ({ memory, read, written, conflicts }, cli) =>
      lines(
        read.map((path) => `Took in the edits in ${line(path)}.`),
        conflicts.map(
          (path) =>
            `A line of ${line(path)} had also changed elsewhere. The file's stands; to see the other: ${cli.command("memory.show", { version: memory.version - 1 })}`,
        ),
        written.map((path) => `Wrote ${line(path)}.`),
        waiting(memory, cli),
      ) || "The memory and the files are in step.",
  },
});
