import { fail, hashBytes, lazy, type Project, type ProjectView, projectHash, suggest, toHex } from "@openmates/sdk";
import * as z from "zod/mini";
import type { SkillFile } from "../computer/local-runner.ts";
import {
  provenanceFields,
  SharedRecord,
  type TrustPolicy,
  trustPolicy,
  type Version,
} from "../trust/shared-records.ts";
import { fromBase64, toBase64 } from "./base64.ts";
import { parseLayout, type SkillLayout } from "./skill-layout.ts";

export type StoredSkill = Version<SkillLayout>;

const filesSchema = () =>
  z.object({
    files: z.array(z.object({ path: z.string(), base64: z.string(), executable: z.boolean() })),
    ...provenanceFields(),
  });

type StoredFiles = z.output<ReturnType<typeof filesSchema>>;

function decodeLayout({ files, ...provenance }: StoredFiles, { issues }: z.core.ParsePayload): SkillLayout {
  try {
    const decoded = files.map(({ base64, ...file }) => ({ ...file, bytes: fromBase64(base64) }));
    return { ...parseLayout(decoded), ...provenance };
  } catch {
    issues.push({ code: "custom", input: files });
    return z.NEVER;
  }
}

export const encodeFiles = (files: SkillFile[]): StoredFiles => ({
  files: files.map(({ path, bytes, executable }) => ({ path, base64: toBase64(bytes), executable })),
});

export const fingerprint = (files: SkillFile[]): string[] =>
  files.map(({ path, bytes, executable }) => JSON.stringify([path, hashBytes(bytes), executable])).sort();

/** A skill's files, under the id that `skillId` gives. */
export const SKILL = new SharedRecord<SkillLayout, StoredFiles>({
  kind: "skill",
  schema: lazy(() => z.pipe(filesSchema(), z.transform(decodeLayout))),
  content: ({ files }) => fingerprint(files),
  standsAlone: () => true,
});

/** One record for each name, which the relay does not learn. */
export async function skillId(view: ProjectView, name: string): Promise<string> {
  return toHex((await projectHash(view, "skill", name)).subarray(0, 16));
}

async function readSkill(view: ProjectView, id: string): Promise<StoredSkill | undefined> {
  const skill = await SKILL.current(view, id);
  return skill && (await skillId(view, skill.value.name)) === id ? skill : undefined;
}

export async function findSkill(view: ProjectView, name: string): Promise<StoredSkill | undefined> {
  return readSkill(view, await skillId(view, name));
}

export async function requireSkill(view: ProjectView, name: string): Promise<StoredSkill> {
  return (
    (await findSkill(view, name)) ??
    fail("NOT_FOUND", `This project has no skill "${name}".`, suggest("See", "skills.list"))
  );
}

export async function readSkills(view: ProjectView): Promise<StoredSkill[]> {
  const skills: StoredSkill[] = [];
  for (const [id] of await SKILL.list(view)) skills.push(...[(await readSkill(view, id)) ?? []].flat());
  return skills.sort((a, b) => (a.value.name < b.value.name ? -1 : 1));
}

export function isUsable({ value, author, hash }: StoredSkill, policy: TrustPolicy): boolean {
  return policy.approved(hash) || (!value.hasCode && policy.trusts(author));
}

/** The project's skills, divided by whether this computer may use them. */
export function skillsHere(project: Project): Promise<{ usable: SkillLayout[]; waiting: string[] }> {
  return project.readConfirmed(async (view) => {
    const [policy, skills] = [await trustPolicy(view), await readSkills(view)];
    return {
      usable: skills.filter((skill) => isUsable(skill, policy)).map(({ value }) => value),
      waiting: skills.filter((skill) => !isUsable(skill, policy)).map(({ value }) => value.name),
    };
  });
}
