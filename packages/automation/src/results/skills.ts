/** Instructions, and perhaps scripts, that a project shares with its agents. */
export interface Skill {
  /** Its name, which is unique in the project. */
  name: string;
  /** What it is for. */
  description: string;
  /** The file that a run executes instead of calling a model. */
  script: string | null;
  /** Whether it holds anything that can be executed, which needs approval whoever wrote it. */
  has_code: boolean;
  /** Its files.  */
  files: {
    /** Its path in the skill's folder. */
    path: string;
    /** In bytes. */
    size: number;
    /** Whether it is marked executable. */
    executable: boolean;
  }[];
  /** Who wrote this version. */
  author: string;
  /** When this version was written. */
  updated_at: number;
  /** How often it has been written. */
  version: number;
  /** Pass it to `skills.approve`. */
  hash: string;
  /** Whether it is kept from this computer's agents and folders until `skills.approve`. */
  needs_approval: boolean;
}

/** A skill with its files' text. */
export interface SkillContent extends SkillResult {
  /** By path. Null for a file that is not text. */
  texts: Record<string, string | null>;
}

/** A project's skills. */
export interface SkillList {
  /** By name. */
  skills: Skill[];
  /** Those that come with the program and have not been added. */
  ready_made: Pick<Skill, "name" | "description">[];
}

/** The result of laying the skills into a folder. */
export interface SkillSync {
  /** The folders that were written. */
  written: string[];
  /** The folders of skills that are gone. */
  removed: string[];
  /** Folders that were left alone, and why. */
  kept: {
    /** The folder. */
    path: string;
    /** Why it was left alone. */
    reason: string;
  }[];
  /** The names of the skills that were left out until they are approved. */
  needs_approval: string[];
}

/** One skill. */
export interface SkillResult {
  /** The skill, after the call. */
  skill: Skill;
}

/** The result of erasing a skill or a schedule. */
export interface DeletedResult {
  /** The skill's name, or the schedule's id. */
  deleted: string;
}
