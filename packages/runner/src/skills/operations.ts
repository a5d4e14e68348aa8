import { existsSync, realpathSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { computerOf } from "@openmates/agents/system";
import type { SkillFile } from "@openmates/automation/computer/local-runner";
import { skillsHere } from "@openmates/automation/records/skill";
import { MANIFEST } from "@openmates/automation/records/skill-layout";
import type { SkillSync } from "@openmates/automation/results/skills";
import { type Context, fail, type Session } from "@openmates/sdk";
import { laySkills, readFolder } from "../files/skill-folders.ts";

export function readSkillFolder(session: Session, source: string): { manifest: string; files?: SkillFile[] } {
  const path = resolve(computerOf(session).cwd, source);
  const folder = basename(path) === MANIFEST ? dirname(path) : path;
  const manifest = join(folder, MANIFEST);
  return { manifest, files: existsSync(manifest) ? readFolder(realpathSync(folder)) : undefined };
}

export async function syncSkills({ force = false }: { force?: boolean }, context: Context): Promise<SkillSync> {
  const root =
    context.session.services.folder?.().root ?? fail("USAGE", "There is no folder here for skills. Use the CLI.");
  const project = await context.project();
  await project.read(async () => {});
  const { usable, waiting } = await skillsHere(project);
  return { ...laySkills(root, usable, force), needs_approval: waiting };
}
