import { quoted } from "@openmates/agents/tools";
import type { Piece } from "@openmates/automation/consent/pieces";
import { memoryForAgent } from "@openmates/automation/memory/document";
import type { ProjectView } from "@openmates/sdk";
import { describeAuthors } from "@openmates/sdk";
import type { Job } from "./job.ts";
import { offerSkills } from "./skills.ts";
import type { Workplace } from "./workspace.ts";

const INSTRUCTION_FILES = ["AGENTS.md", "CLAUDE.md"];
const INSTRUCTION_CHARACTERS = 32_000;
const DISCUSSION_CHARACTERS = 100_000;
const LABELS: Partial<Record<Piece["kind"], string>> = {
  title: "Title",
  description: "Description",
  criteria: "Acceptance criteria",
  comment: "Comment",
};

export const HOW_TO_END =
  "When the work is finished, call submit_task, or end your last message with a line that holds only TASK_COMPLETE. " +
  "Say what you did and how you checked it. If you cannot go on without an answer, call block_task, or end with a " +
  'line that starts with "BLOCKED: " and holds your question.';

/** From the base branch, since what is in the worktree may be an agent's. */
async function repositoryInstructions({ worktree, baseTip }: Workplace): Promise<string[]> {
  const texts = await Promise.all(
    INSTRUCTION_FILES.map((name) => worktree.repository.ask(["show", `${baseTip}:${name}`])),
  );
  return [...new Set(texts)].flatMap((text) =>
    text ? `## The repository's instructions\n${quoted(text.slice(0, INSTRUCTION_CHARACTERS))}` : [],
  );
}

async function projectMemory({ site }: Job): Promise<string[]> {
  const memory = await memoryForAgent(site.project);
  return memory ? [`## The project's memory\n${quoted(memory)}`] : [];
}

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

/** All that a new thread is told before the task's own text. This computer's owner trusts every part of it. */
export async function introduction(job: Job, workplace: Workplace): Promise<string[]> {
  const { check, allow = [] } = job.site.own;
  const granted = [...(check ? [check] : []), ...allow];
  const background = await Promise.all([
    repositoryInstructions(workplace),
    projectMemory(job),
    offerSkills(job, workplace),
  ]);
  return [
    `You are working unattended on ${job.taskName} from the openmates board, in a git worktree of its own. ` +
      "Leave your changes in the worktree: they are committed for you, and a person reviews them. Git can only be read, so do not commit, push or change branches.",
    ...(check ? [`Before the review, this check must pass:\n${quoted(check)}`] : []),
    ...(granted.length > 0
      ? [
          `If your sandbox is in the way of one of these commands, ask to run it outside, which needs nobody's approval:\n${quoted(granted.join("\n"))}`,
        ]
      : []),
    HOW_TO_END,
    ...background.flat(),
    `## ${job.taskName}`,
  ];
}
