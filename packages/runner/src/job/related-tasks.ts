import { judgeConsent } from "@openmates/automation/consent/consent";
import { isPromptText, type Piece, piecesOf } from "@openmates/automation/consent/pieces";
import { type Related, relatedTo } from "@openmates/automation/consent/related";
import { nameOf, type ProjectView, shorten } from "@openmates/sdk";
import { quotePieces } from "../models/quote.ts";
import type { Job } from "./job.ts";

const ALL_CHARACTERS = 60_000;
const TEXT_CHARACTERS = 6000;
const RELATIONS: Record<Related["relation"], string> = {
  parent: "your task's parent",
  ancestor: "further above your task",
  dependency: "which your task depends on",
};

/** Sections of a prompt, and the texts that they hold. */
export interface Background {
  sections: string[];
  pieces: Piece[];
}

/** The fields and as many of the newest comments as fit, since the last word is most often the decision. */
function fitting(pieces: Piece[], room: number): Piece[] {
  const most = Math.min(TEXT_CHARACTERS, Math.floor(room / 3));
  const cut = pieces.map((piece) => ({ ...piece, text: shorten(piece.text, most) }));
  const fields = cut.filter(({ kind }) => kind !== "comment");
  let left = room - fields.reduce((sum, { text }) => sum + text.length, 0);
  const comments: Piece[] = [];
  for (const comment of cut.filter(({ kind }) => kind === "comment").reverse()) {
    left -= comment.text.length;
    if (left < 0) break;
    comments.unshift(comment);
  }
  return [...fields, ...comments];
}

/** What was asked and decided in the tasks around a job's. Whatever would need approval is left out. */
export async function relatedTasks(view: ProjectView, { run, runtime }: Job): Promise<Background> {
  const own = await view.task(run.task);
  const related = own ? await relatedTo(view, own) : [];
  const background: Background = { sections: [], pieces: [] };
  for (const { task, relation } of related) {
    const all = await piecesOf(view, task);
    const { allowed, pending, denied } = await judgeConsent(view, task, all, runtime.settings.trust);
    // Taking text away changes what the rest says.
    const isIntact = ![...pending, ...denied].some(({ kind }) => kind === "removal");
    const texts = isIntact ? allowed.filter(isPromptText) : [];
    const given = fitting(texts, ALL_CHARACTERS / related.length);
    background.pieces.push(...given);
    background.sections.push(
      `## For background: ${nameOf(view, task)} (${task.status}), ${RELATIONS[relation]}`,
      ...(await quotePieces(view, given)),
      ...(given.length < texts.length ? [`${texts.length - given.length} older comments are left out.`] : []),
      ...(texts.length < all.filter(isPromptText).length ? ["Text of it that has not been approved is left out."] : []),
    );
  }
  return background;
}
