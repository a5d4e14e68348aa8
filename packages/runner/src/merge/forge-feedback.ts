import { stripVTControlCharacters } from "node:util";
import { shorten } from "@openmates/sdk";
import type { RunnerConfig } from "../config/config.ts";
import type { Check, Forge, PullRequest } from "../forge/forge.ts";
import type { Worktree } from "../git/worktree.ts";
import type { HandIn } from "./hand-in.ts";

const LOG_CHARACTERS = 6000;
const MOST_LOGS = 3;
const COMMENT_CHARACTERS = 4000;
const COMMENTS_CHARACTERS = 20_000;

export type TrustsLogin = (login: string | undefined) => boolean;

/** This computer trusts its own login on the forge, and those that its owner has named. */
export async function forgeTrust({ settings }: RunnerConfig, forge: Forge): Promise<TrustsLogin> {
  const logins = [await forge.user(), ...(settings.trust?.forgeUsers ?? [])].map((login) => login.toLowerCase());
  return (login) => !!login && logins.includes(login.toLowerCase());
}

/** The checks that decide whether it may merge: the required ones or, where none is required, all. */
export async function decidingChecks(forge: Forge, pull: PullRequest): Promise<Check[]> {
  const checks = await forge.checks(pull, pull.head);
  return checks.some(({ isRequired }) => isRequired) ? checks.filter(({ isRequired }) => isRequired) : checks;
}

/** What the agent is told of failed checks. Undefined if all that they say comes from someone who is not trusted. */
export async function failedChecksText(
  failed: Check[],
  trusts: TrustsLogin,
  { isReviewed }: { isReviewed: boolean },
): Promise<string | undefined> {
  const parts: string[] = [];
  for (const check of failed.filter(({ isOwn, reporter }) => isOwn || trusts(reporter)).slice(0, MOST_LOGS)) {
    // An agent that edits the workflow or a test could read, in the log, all that CI can reach.
    const log = isReviewed
      ? await check.log().catch(() => "Its log could not be fetched.")
      : "Its log is left out, because nobody has reviewed this commit.";
    const end = stripVTControlCharacters(log.slice(-2 * LOG_CHARACTERS)).trim();
    parts.push(`The check "${shorten(check.name, 200)}" failed on the pull request:\n\n${end.slice(-LOG_CHARACTERS)}`);
  }
  return parts.join("\n\n") || undefined;
}

/** The comments that were given out. Those in `last` count only once the try named by `by` is over. */
interface Delivered {
  by?: string;
  earlier: string[];
  last: string[];
}

/** The trusted review comments that the agent has not had yet. */
export async function newCommentsText(
  config: RunnerConfig,
  worktree: Worktree,
  { run }: HandIn,
  forge: Forge,
  pull: PullRequest,
): Promise<string | undefined> {
  const marked: Delivered = JSON.parse((await worktree.mark("comments")) ?? '{"earlier":[],"last":[]}');
  // If the send-back is cut short, the same try comes here again and must find the same comments.
  const by = `${run.id} ${run.merge?.order ?? 0}`;
  const earlier = marked.by === by ? marked.earlier : [...marked.earlier, ...marked.last];
  const unread = (await forge.comments(pull)).filter(({ id, body }) => body.trim() && !earlier.includes(id));
  if (unread.length === 0) return undefined;
  const trusts = await forgeTrust(config, forge);
  const trusted = unread.filter(({ authors }) => authors.every(trusts));
  const last: string[] = [];
  let text = "";
  for (const { id, authors, path, line, body } of trusted) {
    if (text.length > COMMENTS_CHARACTERS) break;
    const place = path ? `, on ${JSON.stringify(path)}${line ? ` line ${line}` : ""}` : "";
    text += `\n\n${authors[0]}${place}:\n${shorten(body.trim(), COMMENT_CHARACTERS)}`;
    last.push(id);
  }
  if (last.length === 0) return undefined;
  await worktree.repository.inTurn(() => worktree.setMark("comments", JSON.stringify({ by, earlier, last })));
  const withheld =
    "\n\nOther comments are left out, because this computer does not trust all who wrote or edited them.";
  return `Reviewers ask for changes on the pull request.${text}${trusted.length < unread.length ? withheld : ""}`;
}
