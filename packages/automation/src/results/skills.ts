export interface Skill {
  name: string;
  description: string;
  /** The file that a run executes instead of calling a model. */
  script: string | null;
  /** Whether it holds anything that can be executed, which needs approval whoever wrote it. */
  has_code: boolean;
  files: { path: string; size: number; executable: boolean }[];
  author: string;
  updated_at: number;
  version: number;
  hash: string;
  /** Whether it is kept from this computer's agents and folders until `skills approve`. */
  needs_approval: boolean;
}

export interface SkillContent {
  skill: Skill;
  /** By path. Null for a file that is not text. */
  texts: Record<string, string | null>;
}

export interface SkillList {
  skills: Skill[];
  /** Those that come with the program and have not been added. */
  ready_made: { name: string; description: string }[];
}

export interface SkillSync {
  written: string[];
  removed: string[];
  /** Folders that were left alone, and why. */
  kept: { path: string; reason: string }[];
  needs_approval: string[];
}
