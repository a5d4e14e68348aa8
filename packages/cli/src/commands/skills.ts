import type { Cli } from "../core/cli.ts";
import { fromOperations, type OutputOf } from "../core/command.ts";
import { approving, shortHash } from "../input/approval.ts";
import { block, line } from "../terminal/exact.ts";
import { table } from "../terminal/table.ts";
import { details, fileSize, localTime, paragraphs } from "../terminal/text.ts";

function skillText({ skill, texts }: OutputOf<"skills.show">, cli: Cli): string {
  const files = skill.files.map(({ path, size, executable }) => {
    const text = texts[path];
    const heading = `${line(path)} (${fileSize(size)}${executable ? ", executable" : ""})`;
    return `${heading}\n${block(text?.trimEnd() ?? "(not text)", "  │ ")}`;
  });
  const approve = cli.command("skills.approve", { name: skill.name, hash: shortHash(skill.hash) });
  const facts = details([
    ["Skill", skill.name],
    ["Written by", `${line(skill.author)}, ${localTime(skill.updated_at)}`],
    ["Runs", skill.script && `${line(skill.script)}, with no model`],
    ["Approval", skill.needs_approval && `Not used here until: ${approve}`],
  ]);
  return [...files, facts].join("\n\n");
}

export const skillCommands = fromOperations({
  "skills.add": {
    placeholders: { source: "FOLDER" },
    examples: ["skills add ./skills/release-notes", "skills add fix-bug"],
    print: ({ skill: { name, needs_approval } }, cli) =>
      needs_approval
        ? `Added ${name}. Each computer's owner must approve it before it is used there: ${cli.command("skills.approve", { name })}`
        : `Added ${name}. To use it: ${cli.command("tasks.run", { id: null, skill: name })}`,
  },
  "skills.list": {
    async print({ skills, ready_made }, cli) {
      const own = await table(cli.out, skills, [
        { heading: "NAME", text: (skill) => skill.name },
        { heading: "KIND", text: (skill) => (skill.script ? "script" : "instructions") },
        { heading: "HERE", text: (skill) => (skill.needs_approval ? "needs approval" : "ready") },
        { heading: "DESCRIPTION", text: (skill) => skill.description, least: 20 },
      ]);
      const others =
        ready_made.length > 0 &&
        `Ready-made: ${ready_made.map(({ name }) => name).join(", ")}\nTo add one: ${cli.command("skills.add", { source: null })}`;
      return paragraphs(skills.length > 0 ? own : "No skills.", others);
    },
  },
  "skills.show": { print: skillText },
  "skills.approve": {
    ...approving("skills.approve", async (values, cli) => {
      const content = await cli.call("skills.show", values);
      return { text: skillText(content, cli), hash: content.skill.hash };
    }),
    print: ({ skill }) => `Approved ${skill.name} on this computer.`,
  },
  "skills.delete": { print: ({ deleted }) => `Erased ${line(deleted)}.` },
  "skills.sync": {
    print: ({ written, removed, kept, needs_approval }, cli) =>
      [
        ...written.map((path) => `Wrote ${line(path)}.`),
        ...removed.map((path) => `Removed ${line(path)}.`),
        ...kept.map(({ path, reason }) => `Left ${line(path)} alone: ${reason}.`),
        ...(kept.length > 0
          ? [`To share an edited copy: ${cli.command("skills.add", { source: null })}\nTo drop the edits, add --force.`]
          : []),
        ...needs_approval.map((name) => `${name} waits for: ${cli.command("skills.approve", { name })}`),
      ].join("\n") || "This folder's skills are up to date.",
  },
});
