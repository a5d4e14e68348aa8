import { fail, RULES_VERSION, suggest } from "@openmates/protocol";
import type { Project } from "../project/project.ts";
import { EMBEDDED } from "../transport/address.ts";

/** The version of the rules that a log is at, as far as this device has verified it. */
export async function rulesOf({ local }: Project): Promise<number> {
  return (await local.read((view) => view.state())).rules;
}

/** The newest rules that both this build and the log's relay can judge. */
export async function sharedRules(project: Project): Promise<number> {
  return Math.min(RULES_VERSION, await (await project.transport()).rulesVersion());
}

export function refuseOldRelay(url: string, name: string, version: number): never {
  const relay = url === EMBEDDED ? "This computer's own relay" : `The relay at ${url}`;
  fail(
    "UPGRADE_REQUIRED",
    `${relay} is too old for version ${version} of the rules, which ${name} needs. ` +
      "Whoever runs it must upgrade openmates-tasks there. Nothing was changed.",
  );
}

/** Lands the raise, alone in its commit. Says whether the log was below `version`. */
export async function raiseRules(project: Project, version: number): Promise<boolean> {
  const { url } = project.relay;
  // A relay of 0.1.0 would take the raise, and then refuse every commit.
  if ((await sharedRules(project)) < version) refuseOldRelay(url, project.name, version);
  return project.write({
    queue: false,
    async plan(view) {
      if ((await view.state()).rules >= version) return [];
      if (project.relay.url !== url)
        fail("INVALID_STATE", `${project.name} has just moved to another relay. Try again.`);
      return [{ type: "change", change: { type: "log.rules", version } }];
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
