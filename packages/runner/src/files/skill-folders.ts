import {
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join, resolve, sep } from "node:path";
import { computerOf } from "@openmates/agents/system";
import type { SkillFile } from "@openmates/automation/computer/local-runner";
import { fingerprint, skillsHere } from "@openmates/automation/records/skill";
import { checkSize, MANIFEST, MARKER, type SkillLayout } from "@openmates/automation/records/skill-layout";
import type { SkillSync } from "@openmates/automation/types";
import { type Context, fail, hashFields, OpenMatesError, type Session } from "@openmates/sdk";

/** Where Codex and most other agents look, and where Claude Code does. */
export const SKILL_FOLDERS = [".agents/skills", ".claude/skills"];
const LITTER = [".git", ".DS_Store", "Thumbs.db", "__pycache__", "node_modules"];

/** The text of the marker file. It is a `.gitignore` too, which keeps the skill out of commits. */
const markerText = (files: SkillFile[]): string =>
  `# Laid out by openmates: ${hashFields("laid skill", ...fingerprint(files.map((file) => ({ ...file, executable: false }))))}\n*\n`;

/** Refuses links, which could bring in files from anywhere. */
function readFolder(root: string): SkillFile[] {
  const files: SkillFile[] = [];
  let size = 0;
  const visit = (path: string): void => {
    const stats = lstatSync(join(root, path));
    if (stats.isDirectory()) {
      for (const name of readdirSync(join(root, path)).sort())
        if (!LITTER.includes(name) && (path || name !== MARKER)) visit(path ? `${path}/${name}` : name);
      return;
    }
    if (!stats.isFile())
      fail("INVALID_INPUT", `${join(root, path)} is a link or a special file. A skill holds only plain files.`);
    size += stats.size;
    checkSize(files.length + 1, size);
    files.push({ path, bytes: readFileSync(join(root, path)), executable: (stats.mode & 0o100) !== 0 });
  };
  visit("");
  return files;
}

/** A copy that matches `skill` has nothing to lose, as after its edits were shared. */
function stateOf(folder: string, skill: SkillLayout | undefined): "absent" | "foreign" | "edited" | { marker: string } {
  const stats = lstatSync(folder, { throwIfNoEntry: false });
  if (!stats) return "absent";
  const isMarked = stats.isDirectory() && lstatSync(join(folder, MARKER), { throwIfNoEntry: false })?.isFile();
  const marker = isMarked ? readFileSync(join(folder, MARKER), "utf8") : "";
  if (!marker.startsWith("# Laid out by openmates: ")) return "foreign";
  try {
    const now = markerText(readFolder(folder));
    return now === marker || (skill && now === markerText(skill.files)) ? { marker } : "edited";
  } catch (error) {
    if (error instanceof OpenMatesError) return "edited";
    throw error;
  }
}

/** Whether a folder holds a skill just as it was laid out. */
export const isLaidSkill = (folder: string): boolean => typeof stateOf(folder, undefined) === "object";

/** Replaces `folder` with the skill's files. It is built beside it, so no link that was there is ever followed. */
export function writeSkill(folder: string, { files, script }: SkillLayout): void {
  const draft = join(dirname(folder), ".openmates-draft");
  rmSync(draft, { recursive: true, force: true });
  for (const { path, bytes, executable } of [{ path: MARKER, bytes: markerText(files), executable: false }, ...files]) {
    mkdirSync(dirname(join(draft, path)), { recursive: true });
    writeFileSync(join(draft, path), bytes, { flag: "wx", mode: executable || path === script ? 0o755 : 0o644 });
  }
  rmSync(folder, { recursive: true, force: true });
  renameSync(draft, folder);
}

/** The real path that `path` has or would have. Undefined for a link that leads nowhere. */
function realPlace(path: string): string | undefined {
  if (lstatSync(path, { throwIfNoEntry: false })) return existsSync(path) ? realpathSync(path) : undefined;
  const above = realPlace(dirname(path));
  return above && above + path.slice(dirname(path).length);
}

/**
 * Makes the skills folders under `root` hold exactly `skills`, besides any that someone else put there.
 * @param force - Replace or remove a copy even if it was edited since it was laid out.
 */
export function laySkills(root: string, skills: SkillLayout[], force: boolean): Omit<SkillSync, "needs_approval"> {
  const result: Omit<SkillSync, "needs_approval"> = { written: [], removed: [], kept: [] };
  const inside = realpathSync(root) + sep;
  for (const relative of SKILL_FOLDERS) {
    const parent = realPlace(join(inside, relative));
    if (!parent?.startsWith(inside)) {
      if (skills.length > 0)
        result.kept.push({ path: join(root, relative), reason: "it is a link that leads out of the folder" });
      continue;
    }
    const present = existsSync(parent) ? readdirSync(parent) : [];
    for (const name of new Set([...skills.map((skill) => skill.name), ...present])) {
      const path = join(parent, name);
      const skill = skills.find((wanted) => wanted.name === name);
      const state = stateOf(path, skill);
      if (state === "foreign") {
        if (skill) result.kept.push({ path, reason: "another skill of that name is there" });
      } else if (state === "edited" && !force) {
        result.kept.push({ path, reason: "it was edited here" });
      } else if (!skill) {
        rmSync(path, { recursive: true });
        result.removed.push(path);
      } else if (typeof state === "string" || state.marker !== markerText(skill.files)) {
        writeSkill(path, skill);
        result.written.push(path);
      }
    }
  }
  return result;
}

export function readSkillFolder(session: Session, source: string): { manifest: string; files?: SkillFile[] } {
  const path = resolve(computerOf(session).cwd, source);
  const folder = basename(path) === MANIFEST ? dirname(path) : path;
  const manifest = join(folder, MANIFEST);
  return { manifest, files: existsSync(manifest) ? readFolder(realpathSync(folder)) : undefined };
}

export async function syncSkills({ force = false }: { force?: boolean }, context: Context): Promise<SkillSync> {
  const here = context.session.services.folder?.() ?? fail("USAGE", "There is no folder here for skills.");
  const project = await context.project();
  await project.read(async () => {});
  const { usable, waiting } = await skillsHere(project);
  return { ...laySkills(here.workTree ?? here.root, usable, force), needs_approval: waiting };
}
