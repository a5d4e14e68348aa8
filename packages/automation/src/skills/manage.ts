import { type Context, describeAuthor, fail, fromUtf8, type ProjectView, utf8 } from "@openmates/sdk";
import { localRunner, type SkillFile } from "../computer/local-runner.ts";
import {
  encodeFiles,
  findSkill,
  isUsable,
  readSkills,
  requireSkill,
  SKILL,
  type StoredSkill,
  skillId,
} from "../records/skill.ts";
import { MANIFEST, parseLayout } from "../records/skill-layout.ts";
import type { DeletedResult, Skill, SkillContent, SkillList, SkillResult } from "../results/skills.ts";
import { approveHash, originOf, type TrustPolicy, trustPolicy } from "../trust/shared-records.ts";
import { READY_MADE, readyMadeFiles } from "./ready-made.ts";

async function present(view: ProjectView, stored: StoredSkill, policy: TrustPolicy): Promise<Skill> {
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
    needs_approval: !isUsable(stored, policy),
  };
}

interface Source {
  source?: string;
  readyMade?: string;
}

async function filesFrom({ source, readyMade }: Source, { session }: Context): Promise<SkillFile[]> {
  const folder =
    source === undefined ? undefined : await (await localRunner(session))?.readSkillFolder(session, source);
  const why = folder ? `There is no ${folder.manifest}` : "There is no such skill";
  return (
    folder?.files ??
    readyMadeFiles(source ?? readyMade ?? "") ??
    fail("NOT_FOUND", `${why}. Name a skill's folder, or one of: ${Object.keys(READY_MADE).join(", ")}.`)
  );
}

function textIn(bytes: Uint8Array): string | null {
  try {
    return fromUtf8(bytes);
  } catch {
    return null;
  }
}

/** Adds a skill that is only this SKILL.md, or with `replaces` puts the text into the skill that has that hash. */
async function writeSkill(text: string, replaces: string | undefined, context: Context): Promise<SkillResult> {
  const manifest = { path: MANIFEST, bytes: utf8(text), executable: false };
  let name = "";
  await (await context.project()).land(async (view) => {
    const old = replaces === undefined ? undefined : (await readSkills(view)).find(({ hash }) => hash === replaces);
    if (replaces !== undefined && !old) fail("VERSION_CONFLICT", "Someone has changed or deleted the skill meanwhile.");
    // Whoever edits it becomes its author, and so vouches for the rest.
    if (old && !isUsable(old, await trustPolicy(view))) fail("FORBIDDEN", "Approve the skill before you edit it.");
    const layout = parseLayout(
      old?.value.files.map((file) => (file.path === MANIFEST ? manifest : file)) ?? [manifest],
    );
    ({ name } = layout);
    if (old && old.value.name !== name) fail("USAGE", `Runs name the skill ${old.value.name}, so its name must stay.`);
    if (!old && (await findSkill(view, name))) fail("ALREADY_EXISTS", `The project already has a skill ${name}.`);
    return [SKILL.put(await skillId(view, name), { ...encodeFiles(layout.files), ...originOf(context) })];
  });
  return { skill: (await showSkill({ name }, context)).skill };
}

export async function addSkill(
  { text, replaces, ...input }: Source & { text?: string; replaces?: string },
  context: Context,
): Promise<SkillResult> {
  if ([input.source, input.readyMade, text].filter((given) => given !== undefined).length !== 1)
    fail("USAGE", "Name one folder, or one ready-made skill, or give one text.");
  if (text !== undefined) return writeSkill(text, replaces, context);
  if (replaces !== undefined) fail("USAGE", "replaces goes only with a text.", { field: "replaces" });
  const layout = parseLayout(await filesFrom(input, context));
  await (await context.project()).land(async (view) => {
    const id = await skillId(view, layout.name);
    const existing = await findSkill(view, layout.name);
    if (existing?.hash === SKILL.hashOf(id, layout)) return [];
    if (existing && input.readyMade)
      fail("ALREADY_EXISTS", `The project has its own ${layout.name}. Delete that to add the ready-made one.`);
    return [SKILL.put(id, { ...encodeFiles(layout.files), ...originOf(context) })];
  });
  return { skill: (await showSkill(layout, context)).skill };
}

export async function listSkills(context: Context): Promise<SkillList> {
  return (await context.project()).read(async (view) => {
    const policy = await trustPolicy(view);
    const skills: Skill[] = [];
    for (const stored of await readSkills(view)) skills.push(await present(view, stored, policy));
    const others = Object.entries(READY_MADE).filter(([name]) => !skills.some((skill) => skill.name === name));
    return { skills, ready_made: others.map(([name, { description }]) => ({ name, description })) };
  });
}

export async function showSkill({ name }: { name: string }, context: Context): Promise<SkillContent> {
  return (await context.project()).read(async (view) => {
    const stored = await requireSkill(view, name);
    const texts = stored.value.files.map(({ path, bytes }) => [path, textIn(bytes)]);
    return { skill: await present(view, stored, await trustPolicy(view)), texts: Object.fromEntries(texts) };
  });
}

export async function approveSkill(input: { name: string; hash: string }, context: Context): Promise<SkillResult> {
  const { skill } = await showSkill(input, context);
  await approveHash(context, "The skill", skill.hash, input.hash);
  return { skill: { ...skill, needs_approval: false } };
}

export async function deleteSkill({ name }: { name: string }, context: Context): Promise<DeletedResult> {
  await (await context.project()).land(async (view) => SKILL.erase(view, (await requireSkill(view, name)).id));
  return { deleted: name };
}
