// The pull request and the branch that people name for their own work. Nothing is fetched, pushed or merged by them.

import { fail } from "@openmates/protocol";
import type { CardPatch } from "../model/intents.ts";

/** What git refuses in a branch's name, and a leading dash, which a command would take for a flag. */
const BAD_BRANCH = /[\s\p{C}~^:?*[\\]|\.\.|@\{|\/\/|^[-/]|[/.]$|(^|\/)\.|\.lock(\/|$)|^@$/u;

function pullRequestUrl(typed: string): string {
  const url = URL.canParse(typed) ? new URL(typed) : undefined;
  const field = "pullRequest";
  if (!url || !/^https?:$/.test(url.protocol)) fail("USAGE", `${field} must be an http or https address.`, { field });
  if (url.username || url.password) fail("USAGE", `${field} must not hold a user name or a password.`, { field });
  return url.href;
}

function branchName(typed: string): string {
  if (BAD_BRANCH.test(typed)) fail("USAGE", "branch is not a name that git allows.", { field: "branch" });
  return typed.replace(/^refs\/heads\//, "");
}

type Typed = string | null | undefined;

function stored(typed: Typed, parse: (text: string) => string): Typed {
  if (typeof typed !== "string") return typed;
  return typed.trim().toLowerCase() === "none" ? null : parse(typed.trim());
}

export function codeLinks({ pullRequest, branch }: { pullRequest?: Typed; branch?: Typed }): CardPatch {
  return { pullRequestUrl: stored(pullRequest, pullRequestUrl), gitBranch: stored(branch, branchName) };
}
