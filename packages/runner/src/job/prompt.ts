import { quoted } from "@openmates/agents/tools";
import { memoryForAgent } from "@openmates/automation/memory/document";
import type { Job } from "./job.ts";
import { type Background, relatedTasks } from "./related-tasks.ts";
import { offerSkills } from "./skills.ts";
import type { Workspace } from "./workspace.ts";

const INSTRUCTION_FILES = ["AGENTS.md", "CLAUDE.md"];
const INSTRUCTION_CHARACTERS = 32_000;

export const HOW_TO_END =
  "When the work is finished, call submit_task, or end your last message with a line that holds only TASK_COMPLETE. " +
  "Say what you did and how you checked it. If you cannot go on without an answer, call block_task, or end with a " +
  'line that starts with "BLOCKED: " and holds your question.';

/** Reads them from the base branch, since what is in the worktree may be an agent's. */
async function repositoryInstructions({ worktree, baseTip }: Workspace): Promise<string[]> {
  const texts = await Promise.all(
    INSTRUCTION_FILES.map((name) => worktree.repository.ask(["show", `${baseTip}:${name}`])),
  );
  return [...new Set(texts)].flatMap((text) =>
    text ? `## The repository's instructions\n${quoted(text.slice(0, INSTRUCTION_CHARACTERS))}` : [],
  );
}

async function projectMemory({ runtime }: Job): Promise<string[]> {
  const memory = await memoryForAgent(runtime.project);
  return memory ? [`## The project's memory\n${quoted(memory)}`] : [];
}

/** All that a new thread is told before the task's own text. This computer's owner trusts every part of it. */
export async function introduction(job: Job, workspace: Workspace): Promise<Background> {
  const { check, allow = [], reach = [] } = job.runtime.settings;
  const granted = [...(check ? [check] : []), ...allow];
  const background = await Promise.all([
    repositoryInstructions(workspace),
    projectMemory(job),
    offerSkills(job, workspace),
  ]);
  const related = await job.runtime.project.readLocal((view) => relatedTasks(view, job));
  const sections = [
    `You are working unattended on ${job.taskName} from the openmates board, in a git worktree of its own. ` +
      "Leave your changes in the worktree: they are committed for you, and a person reviews them. Git can only be read, so do not commit, push or change branches.",
    ...(check ? [`Before the review, this check must pass:\n${quoted(check)}`] : []),
    ...(granted.length > 0
      ? [
          `If your sandbox is in the way of one of these commands, ask to run it outside, which needs nobody's approval:\n${quoted(granted.join("\n"))}`,
        ]
      : []),
    "Other runs share this computer, so a server that you start must listen on the port in $OPENMATES_PORT.",
    ...(reach.length > 0
      ? [`The services on these ports of localhost are open to this run: ${reach.join(", ")}.`]
      : []),
    "If you find work that this task does not need, record it with create_task, and leave it undone.",
    HOW_TO_END,
    ...background.flat(),
    ...related.sections,
    `## ${job.taskName}`,
  ];
  return { sections, pieces: related.pieces };
}
