import { computerOf } from "@openmates/agents/system";
import { type Session, shorten } from "@openmates/sdk";
import { shell } from "./exec.ts";

const NOTIFY_MS = 30_000;
const TEXT_CHARACTERS = 300;

export interface Notification {
  event: string;
  project: string;
  task: string;
  title: string;
  message: string;
}

/** Runs the user's notify command. The text travels in variables, so no shell ever reads it as a command. */
export async function runNotifyCommand(session: Session, command: string, about: Notification): Promise<void> {
  const { cwd, env } = computerOf(session);
  const text = (value: string): string =>
    shorten(value.replaceAll("\0", "").trim().replace(/\s+/g, " "), TEXT_CHARACTERS);
  const variables = {
    OPENMATES_EVENT: about.event,
    OPENMATES_PROJECT: text(about.project),
    OPENMATES_TASK: about.task,
    OPENMATES_TITLE: text(about.title),
    OPENMATES_MESSAGE: text(about.message),
  };
  const { ok, tail } = await shell(command, { cwd, env: { ...env, ...variables }, timeoutMs: NOTIFY_MS });
  if (!ok) session.notify("warning", `The notify command failed. ${tail}`);
}
