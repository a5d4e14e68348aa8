import { fail, RULES_VERSION } from "@openmates/protocol";
import { findAccountLog } from "../account/account-log.ts";
import { roleOf } from "../people/roster.ts";
import type { Context } from "../project/context.ts";
import { raiseRules, rulesOf } from "../repair/rules-version.ts";

/** What an upgrade did. */
export interface Upgrade {
  /** The project's name, or "your account". */
  name: string;
  /** The version of the rules that it is at now. */
  rules_version: number;
  /** False if it was at that version already. */
  upgraded: boolean;
}

/**
 * Raises the call's project to this build's rules. The account's log is raised only when asked for, because that shuts
 * an older release on another of the user's computers out of their list of projects and devices.
 */
export async function upgrade({ session, project }: Context, account = false): Promise<Upgrade> {
  const log = account
    ? ((await findAccountLog(session)) ??
      fail("NOT_CONFIGURED", "There is nothing to upgrade: your account has one computer, and no recovery phrase."))
    : await project();
  const { name } = log;
  await log.sync();
  const isBehind = (await log.local.read(rulesOf)) < RULES_VERSION;
  if (isBehind && (await log.local.read(roleOf)) !== "owner") fail("FORBIDDEN", `Only an owner can upgrade ${name}.`);
  const upgraded = isBehind && (await raiseRules(log, RULES_VERSION));
  return { name, rules_version: await log.local.read(rulesOf), upgraded };
}
