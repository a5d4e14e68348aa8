import { type Context, fieldAuthors, nameOf, presentTask, resolveTask, type TextField } from "@openmates/sdk";
import { newsOf, writtenBy } from "./quotes.ts";
import { marked, OTHERS_TEXT, quoted, quoteText } from "./text.ts";

const MOST_COMMENTS = 20;

/** A task written out for an AI. */
export interface TaskBrief {
  /** Markdown, with the task's criteria and newest comments. */
  brief: string;
}

/**
 * Writes what an agent needs to start on one task.
 * @param toolsServeIt - Whether the agent's MCP tools reach this project. Undefined for a brief that will be pasted.
 */
export async function writeBrief({ project }: Context, id: string, toolsServeIt?: boolean): Promise<string> {
  return (await project()).read(async (view) => {
    const summary = await resolveTask(view, id);
    const task = await presentTask(view, summary);
    const name = nameOf(view, summary);
    const authors = await fieldAuthors(view, summary);
    const section = async (label: string, field: TextField, text: string | null): Promise<string | null> =>
      text ? `${label}${marked(await writtenBy(view, authors[field]))}:\n${quoted(text)}` : null;
    const criteria = task.criteria.map(({ text, done }, index) => `${index + 1}. [${done ? "x" : " "}] ${text}`);
    const { rejection, comments } = await newsOf(view, task.task_id, MOST_COMMENTS);
    const parts = [
      `# ${name}`,
      toolsServeIt === undefined ? OTHERS_TEXT : `This task is already claimed for you. ${OTHERS_TEXT}`,
      rejection && quoteText("Sent back, with this reason", rejection),
      await section("Title", "title", task.title),
      await section("Description", "description", task.description),
      await section("Acceptance criteria", "criteria", criteria.join("\n")),
      await section("It was blocked by", "blocked", task.blocked_reason),
      ...comments.map((comment) => quoteText("Comment", comment)),
      toolsServeIt &&
        `If you have the openmates MCP tools, comment on ${name} with what you decide, and submit it when you have finished.`,
      toolsServeIt === false &&
        `Do not use the openmates MCP tools: here they serve another project, whose ${name} is another task.`,
    ];
    return `${parts.filter(Boolean).join("\n\n")}\n`;
  });
}
