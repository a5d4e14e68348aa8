import { fail, RULES_VERSION, rowKey, suggest } from "@openmates/protocol";
import type { Intent } from "../model/intents.ts";
import type { Project } from "../project/project.ts";
import type { ProjectView } from "../replica/view.ts";

/** The version of the rules that a log is at, as far as this device has verified it. */
export async function rulesOf({ log }: ProjectView): Promise<number> {
  return (await log.row(rowKey.log))?.rules ?? 1;
}

/** The newest rules that both this build and the log's relay can judge. */
export async function sharedRules(project: Project): Promise<number> {
  return Math.min(RULES_VERSION, await (await project.transport()).rulesVersion());
}

/**
 * A relay of 0.1.0 would take a raise, and then refuse every commit, so no raise may reach one.
 * @param relayRules - What the relay says that it can judge.
 */
export function requireRelayRules(relayRules: number, version: number, name: string): void {
  if (relayRules >= version) return;
  fail(
    "UPGRADE_REQUIRED",
    `That relay is too old for ${name}: it does not know version ${version} of the rules. ` +
      "Whoever runs it must upgrade openmates-tasks there.",
  );
}

export function raiseTo(version: number): Intent {
  return { type: "change", change: { type: "log.rules", version } };
}

/** Lands the raise, alone in its commit. Says whether the log was below `version`. */
export async function raiseRules(project: Project, version: number): Promise<boolean> {
  const { url } = project.relay;
  requireRelayRules(await sharedRules(project), version, project.name);
  return project.write({
    queue: false,
    async plan(view) {
      if ((await view.state()).rules >= version) return [];
      if (project.relay.url !== url)
        fail("INVALID_STATE", `${project.name} has just moved to another relay. Try again.`);
      return [raiseTo(version)];
    },
    result: async (_view, changes) => changes.length > 0,
  });
}

/** See `Project.requireRules`. */
export async function requireRules(project: Project, version: number, feature: string): Promise<void> {
  // An owner may have raised it since this device last looked.
  await project.catchUp();
  const { rules, kind } = await project.local.read((view) => view.state());
  if (rules >= version) return;
  const { name, session } = project;
  const need = `${feature} needs version ${version} of the rules`;
  if (!project.isEmbedded) {
    const advice =
      kind === "account"
        ? suggest("Once all your computers have this release, run", "projects.upgrade", { account: true })
        : suggest("Once all members have this release, an owner runs", "projects.upgrade", { project: project.id });
    fail("UPGRADE_REQUIRED", `${need}, and ${name} is at version ${rules}.`, advice);
  }
  if (await raiseRules(project, version)) {
    session.notify("info", `${need}, so ${name} was upgraded. Older releases and their relays can no longer use it.`);
  }
}
