import { about, operation, optional } from "@openmates/sdk";
import * as z from "zod/mini";
import type { DeletedResult, SkillContent, SkillList, SkillResult } from "../results/skills.ts";
import { shownHash } from "./fields.ts";

const manage = () => import("../skills/manage.ts");
const skillName = () => about(z.string(), "A skill's name");

export const skillOperations = {
  "skills.add": operation({
    description: "Share a skill with the project, or replace the one of that name",
    agentShell: ["source", "readyMade"],
    args: ["source"],
    input: () => ({
      source: optional(z.string(), "A folder with a SKILL.md, or the name of a ready-made skill"),
      readyMade: optional(z.string(), "A ready-made skill, even if a folder here has its name"),
      text: optional(z.string(), "The SKILL.md of a new skill that has no other files"),
      replaces: optional(
        z.string(),
        "With text: the hash of the skill whose SKILL.md it replaces. Its other files stay",
      ),
    }),
    run: async (input, context): Promise<SkillResult> => (await manage()).addSkill(input, context),
  }),
  "skills.list": operation({
    description: "List the project's skills, and the ready-made ones",
    access: "read",
    run: async (_input, context): Promise<SkillList> => (await manage()).listSkills(context),
  }),
  "skills.show": operation({
    description: "Show a skill with all its files",
    access: "read",
    args: ["name"],
    input: () => ({ name: skillName() }),
    run: async (input, context): Promise<SkillContent> => (await manage()).showSkill(input, context),
  }),
  "skills.approve": operation({
    description: "Let this computer use a skill and run its scripts, exactly as shown",
    args: ["name", "hash"],
    input: () => ({ name: skillName(), hash: shownHash() }),
    run: async (input, context): Promise<SkillResult> => (await manage()).approveSkill(input, context),
  }),
  "skills.delete": operation({
    description: "Erase a skill from the project",
    args: ["name"],
    input: () => ({ name: skillName() }),
    run: async (input, context): Promise<DeletedResult> => (await manage()).deleteSkill(input, context),
  }),
};
