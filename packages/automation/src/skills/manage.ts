import { isUtf8 } from "node:buffer";
import { existsSync, realpathSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { computerOf } from "@openmates/agents/system";
import { describeAuthor } from "@openmates/agents/tools/marking";
import { laySkills, readFolder } from "@openmates/runner/skills/folder";
import { type Context, fail, type ProjectView } from "@openmates/sdk";
import type { ProjectSettings } from "../computer/settings.ts";
import {
  encodeFiles,
  findSkill,
  isUsable,
  readSkills,
  requireSkill,
  SKILL,
  type StoredSkill,
  skillId,
  skillsHere,
} from "../records/skill.ts";
import { MANIFEST, parseLayout, type SkillFile } from "../records/skill-layout.ts";
import type { Skill, SkillContent, SkillList, SkillSync } from "../results/skills.ts";
import { approveHash, hashOf, judgeOf, originOf, projectSettings } from "../trust/shared-records.ts";
import { READY_MADE, readyMadeFiles } from "./ready-made.ts";

async function present(view: ProjectView, stored: StoredSkill, own: ProjectSettings): Promise<Skill> {
  const { value, author, time, version, hash } = stored;
  return {
    name: value.name,
    description: value.description,
    script: value.script,
    has_code: value.hasCode,
    files: value.files.map(({ path, bytes, executable }) => ({ path, size: bytes.length, executable })),
    author: await describeAuthor({ view }, author),
    updated_at: time,
    version,
    hash,
    needs_approval: !isUsable(stored, await judgeOf(view, own)),
  };
}

interface Source {
  source?: string;
  readyMade?: string;
}

function filesFrom({ source, readyMade }: Source, context: Context): SkillFile[] {
  const refuse = (why: string): never =>
    fail("NOT_FOUND", `${why}. Name a skill's folder, or one of: ${Object.keys(READY_MADE).join(", ")}.`);
  if (source === undefined) return readyMadeFiles(readyMade ?? "") ?? refuse("There is no such skill");
  const path = resolve(computerOf(context.session).cwd, source);
  const folder = basename(path) === MANIFEST ? dirname(path) : path;
  if (existsSync(join(folder, MANIFEST))) return readFolder(realpathSync(folder));
  return readyMadeFiles(source) ?? refuse(`There is no ${join(folder, MANIFEST)}`);
}

export async function addSkill(input: Source, context: Context): Promise<{ skill: Skill }> {
  if ((input.source === undefined) === (input.readyMade === undefined))
    fail("USAGE", "Name one folder, or one ready-made skill.");
  const layout = parseLayout(filesFrom(input, context));
  const project = await context.project();
  const own = await projectSettings(project);
  return project.write({
    queue: false,
    async plan(view) {
      const id = await skillId(view, layout.name);
      const existing = await findSkill(view, layout.name);
      if (existing?.hash === hashOf(SKILL, id, layout)) return [];
      if (existing && input.readyMade) {
        fail("ALREADY_EXISTS", `The project has its own ${layout.name}. Delete that to add the ready-made one.`);
      }
      return [{ type: "record", kind: SKILL.kind, id, value: { ...encodeFiles(layout.files), ...originOf(context) } }];
    },
    result: async (view) => ({ skill: await present(view, await requireSkill(view, layout.name), own) }),
  });
}

export async function listSkills(context: Context): Promise<SkillList> {
  const project = await context.project();
  const own = await projectSettings(project);
  return project.read(async (view) => {
    const skills: Skill[] = [];
    for (const stored of await readSkills(view)) skills.push(await present(view, stored, own));
    const others = Object.entries(READY_MADE).filter(([name]) => !skills.some((skill) => skill.name === name));
    return { skills, ready_made: others.map(([name, { description }]) => ({ name, description })) };
  });
}

export async function showSkill({ name }: { name: string }, context: Context): Promise<SkillContent> {
  const project = await context.project();
  const own = await projectSettings(project);
  return project.read(async (view) => {
    const stored = await requireSkill(view, name);
    const texts = stored.value.files.map(({ path, bytes }) => [path, isUtf8(bytes) ? bytes.toString() : null]);
    return { skill: await present(view, stored, own), texts: Object.fromEntries(texts) };
  });
}

export async function approveSkill(
  { name, hash }: { name: string; hash: string },
  context: Context,
): Promise<{ skill: Skill }> {
  const { skill } = await showSkill({ name }, context);
  await approveHash(context, "The skill", skill.hash, hash);
  return { skill: { ...skill, needs_approval: false } };
}

export async function deleteSkill({ name }: { name: string }, context: Context): Promise<{ deleted: string }> {
  return (await context.project()).write({
    queue: false,
    async plan(view) {
      await requireSkill(view, name);
      return [{ type: "record", kind: SKILL.kind, id: await skillId(view, name), value: null }];
    },
    result: async () => ({ deleted: name }),
  });
}

export async function syncSkills({ force = false }: { force?: boolean }, context: Context): Promise<SkillSync> {
  const root =
    context.session.services.folder?.().root ?? fail("USAGE", "There is no folder here for skills. Use the CLI.");
  const project = await context.project();
  await project.read(async () => {});
  const { usable, waiting } = await skillsHere(project);
  return { ...laySkills(root, usable, force), needs_approval: waiting };
}
