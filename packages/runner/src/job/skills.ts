import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { shellWord, TemporaryPath } from "@openmates/agents/system";
import { quoted } from "@openmates/agents/tools";
import { runsOf } from "@openmates/automation/records/run";
import { findSkill, isUsable, skillsHere } from "@openmates/automation/records/skill";
import { MANIFEST, type SkillLayout } from "@openmates/automation/records/skill-layout";
import { trustPolicy } from "@openmates/automation/trust/shared-records";
import { fail, type ProjectView, suggest } from "@openmates/sdk";
import type { RunnerConfig } from "../config/config.ts";
import type { Wait } from "../config/limits.ts";
import { laySkills, SKILL_FOLDERS, writeSkill } from "../files/skill-folders.ts";
import { runConfined } from "./confined.ts";
import type { Job } from "./job.ts";
import type { Workspace } from "./workspace.ts";

const SCRIPT_FOLDER = ".openmates-skill";
const OUTPUT_CHARACTERS = 2000;

/** The skill, or why this computer cannot use it. */
export async function skillOrWait(
  view: ProjectView,
  { settings }: RunnerConfig,
  name: string,
): Promise<SkillLayout | Wait> {
  const skill = await findSkill(view, name);
  if (!skill) return { reason: `The project has no skill called ${name}.` };
  if (isUsable(skill, await trustPolicy(view, settings))) return skill.value;
  const reason = "Its skill needs the approval of its computer's owner.";
  return { reason, ...suggest("To give it", "skills.approve", { name }) };
}

/** Reads the skill again at each use, since it may have been replaced since the run was admitted. */
export async function chosenSkill({ run: { skill: name }, runtime }: Job): Promise<SkillLayout | undefined> {
  const skill = name === null ? undefined : await runtime.project.readLocal((view) => skillOrWait(view, runtime, name));
  return skill && "reason" in skill ? fail("FORBIDDEN", skill.reason, { next: skill.next }) : skill;
}

/** Whether the run is one that a script does, with no agent. */
export async function isScripted(view: ProjectView, { skill }: { skill: string | null }): Promise<boolean> {
  return skill !== null && !!(await findSkill(view, skill))?.value.script;
}

/** Copies the approved skills into the worktree. That undoes an agent's edits to them, and removes any others. */
export async function laySkillsIn({ runtime }: Job, { worktree }: Workspace) {
  const { usable } = await skillsHere(runtime.project);
  return { usable, kept: laySkills(worktree.path, usable, true).kept };
}

/** What a new thread should know of the skills. */
export async function offerSkills(job: Job, workspace: Workspace): Promise<string[]> {
  const { worktree } = workspace;
  const chosen = await chosenSkill(job);
  const { usable, kept } = await laySkillsIn(job, workspace);
  const folderOf = (name: string): string | undefined =>
    SKILL_FOLDERS.map((parent) => `${parent}/${name}`).find(
      (folder) => !kept.some(({ path }) => `${join(worktree.path, folder)}/`.startsWith(`${path}/`)),
    );
  const others = usable.flatMap(({ name, description }) =>
    name !== chosen?.name && folderOf(name) ? `${folderOf(name)}/${MANIFEST}: ${description.replace(/\s+/g, " ")}` : [],
  );
  const sections = others.length > 0 ? [`## Skills\nRead one if it fits the work.\n${quoted(others.join("\n"))}`] : [];
  if (!chosen) return sections;
  const folder = folderOf(chosen.name);
  const text = new TextDecoder().decode(chosen.files.find(({ path }) => path === MANIFEST)?.bytes);
  return [
    ...sections,
    `## Work with the skill ${chosen.name}\n${folder ? `Its files are in ${folder}.\n` : ""}${quoted(text)}`,
  ];
}

async function holdsAgentWork({ run, runtime }: Job, { work }: Workspace): Promise<boolean> {
  return runtime.project.readLocal(async (view) => {
    for await (const { thread } of runsOf(view, run.task)) if (thread) return true;
    return work.stackedOn.length > 0;
  });
}

/** Runs a skill's script where an agent would work, and returns the account of it. */
export async function runScript(job: Job, workspace: Workspace, skill: SkillLayout): Promise<string> {
  const { worktree, work } = workspace;
  if (job.run.work) fail("AGENT_FAILED", `The script of ${skill.name} was cut short, and is not run twice unasked.`);
  const folder = join(worktree.path, SCRIPT_FOLDER);
  const texts = (await job.unheard()).map(({ kind, text, authors }) => ({
    kind,
    text,
    origin: authors.at(-1)?.origin ?? null,
  }));
  const taskFile = new TemporaryPath(folder, "json");
  const variables = `OPENMATES_TASK=${shellWord(job.shortId)} OPENMATES_TASK_FILE=${shellWord(taskFile.path)} OPENMATES_SKILL_DIR=${shellWord(join(folder, "skill"))}`;
  const command = `${variables} ${shellWord(join(folder, "skill", skill.script as string))}`;

  try {
    await job.write({ run: { state: "running", work } });
    job.beginStep(`Running ${skill.name}/${skill.script}`);
    rmSync(folder, { recursive: true, force: true });
    writeSkill(join(folder, "skill"), skill);
    writeFileSync(join(folder, ".gitignore"), "*\n");
    writeFileSync(taskFile.path, JSON.stringify(texts));
    const { ok, tail } = (await holdsAgentWork(job, workspace))
      ? await runConfined(job, worktree, command).then(({ passed, output }) => ({ ok: passed, tail: output }))
      : await job.runUnconfined(command, worktree.path, job.runtime.computer.env);
    const output = tail.trim() && `\n\n${quoted(tail.trim().slice(-OUTPUT_CHARACTERS))}`;
    return ok
      ? `The script of ${skill.name} ran.${output}`
      : fail("AGENT_FAILED", `The script of ${skill.name} failed.${output}`);
  } finally {
    taskFile.remove();
    rmSync(folder, { recursive: true, force: true });
  }
}
