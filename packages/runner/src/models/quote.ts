import { quoted } from "@openmates/agents/tools";
import type { Piece } from "@openmates/automation/consent/pieces";
import { describeAuthors, type ProjectView } from "@openmates/sdk";

const DISCUSSION_CHARACTERS = 100_000;
const LABELS: Partial<Record<Piece["kind"], string>> = {
  title: "Title",
  description: "Description",
  criteria: "Acceptance criteria",
  comment: "Comment",
};

/** A task's text as sections of a prompt, each with its authors. The oldest comments go first if there is no room. */
export async function quotePieces(view: ProjectView, pieces: Piece[]): Promise<string[]> {
  const sections: string[] = [];
  let room = DISCUSSION_CHARACTERS;
  let leftOut = 0;
  for (const { kind, text, authors } of pieces.toReversed()) {
    if (kind === "comment" && room <= 0) leftOut++;
    else {
      const names = await describeAuthors({ view, unattended: true }, authors);
      sections.unshift(`${LABELS[kind]}, from ${names.join("; ")}:\n${quoted(text)}`);
      room -= kind === "comment" ? text.length : 0;
    }
  }
  return leftOut > 0 ? [...sections, `${leftOut} older comments are left out. read_activity has them.`] : sections;
}
