import { readSettings as readAssistant } from "@openmates/agents";
import { driverFor } from "@openmates/agents/drivers";
import { holds, homeFolders, isInside, realPaths } from "@openmates/agents/sandbox";
import { PrivateFolder } from "@openmates/agents/system";
import { Toolbox } from "@openmates/agents/tools";
import { billed, requireTokensLeft, spendTokens } from "@openmates/automation/computer/spending";
import { type ActiveAi, fail, needsGrant, type Project } from "@openmates/sdk";
import type { RunnerConfig } from "../config/config.ts";
import { readingRules } from "../config/reading-rules.ts";
import { withoutFilters } from "../git/filters.ts";
import type { HeldLease } from "../system/leases.ts";
import { guard } from "../system/watchdog.ts";

const REPLY_CHARACTERS = 200_000;

/** Which model is asked a question, and what it may use. */
export interface ModelChoice {
  agent: ActiveAi;
  model: string | undefined;
  /** What the agent may read. */
  folder: string;
  lease?: HeldLease;
  signal: AbortSignal;
}

interface Question extends ModelChoice {
  title: string;
  instructions: string;
  prompt: string;
}

async function askAgent(config: RunnerConfig, question: Question): Promise<string> {
  const { agent, model, folder, lease, signal, title, instructions, prompt } = question;
  const { project, computer, limits } = config;
  const driver = await driverFor(project, agent, {
    env: await withoutFilters(folder, computer.env),
    timeoutMs: 60_000,
  });
  const repository = [...config.folders.values()].find((root) => isInside(folder, root));
  const session = await driver.run({
    folder,
    model,
    readOnly: true,
    title,
    repository,
    ...(await readingRules(config)),
  });
  const release = guard(lease, session.pid, session.input);
  const close = (): void => void session.close();
  signal.addEventListener("abort", close);
  try {
    signal.throwIfAborted();
    let spent = 0;
    for await (const event of session.turn(`${instructions}\n\n${prompt}`)) {
      if (event.type === "permission") event.answer(false);
      if (event.type === "usage") spent = await spendTokens(project.session, billed(event));
      // An answer that is paid for is kept, but an agent that goes on reading is stopped.
      if (event.type === "step") requireTokensLeft(spent, limits);
      if (event.type !== "end") continue;
      signal.throwIfAborted();
      return event.outcome === "completed" ? event.message : fail("AGENT_FAILED", event.message);
    }
    return "";
  } finally {
    signal.removeEventListener("abort", close);
    await session.close();
    release();
  }
}

async function askAssistant({ session, id }: Project, { instructions, prompt, signal }: Question): Promise<string> {
  const settings = (await readAssistant(session)) ?? fail("NOT_CONFIGURED", "The built-in assistant has no endpoint.");
  // It brings the model providers' libraries, which are large.
  const { converse } = await import("@openmates/agents/assistant");
  const toolbox = new Toolbox({ session, project: id, only: [] });
  const messages = [{ role: "user" as const, content: prompt }];
  const { text, tokens } = await converse({ session, settings, toolbox, system: instructions, messages, signal });
  await spendTokens(session, tokens);
  return text;
}

/** Whether an agent can be kept from changing files, which one that is asked a question must be. */
export const canOnlyRead = (agent: ActiveAi): boolean => needsGrant(agent) || agent === "gemini";

/** Puts one question to the assistant with no tools, or to an agent in a new thread that can only read. */
export function askModel(config: RunnerConfig, question: Question): Promise<string> {
  if (question.agent === "openmates") return askAssistant(config.project, question);
  // An agent can read the folder that it starts in, so it never starts in the home folder.
  return realPaths([question.folder]).some((folder) => holds(folder, homeFolders(config.computer.env)))
    ? PrivateFolder.during(({ path }) => askAgent(config, { ...question, folder: path }))
    : askAgent(config, question);
}

/** The object in a reply, whatever prose or fences surround it. */
export function jsonIn(reply: string): unknown {
  try {
    return JSON.parse(reply.slice(reply.indexOf("{"), Math.min(reply.lastIndexOf("}") + 1, REPLY_CHARACTERS)));
  } catch {
    return undefined;
  }
}
