import type { LeftOutFile } from "@openmates/automation/types";

export const LEFT_OUT_REASONS: Record<LeftOutFile["reason"], string> = {
  setup: "the set-up command left it",
  credential: "it looks like a credential",
  ignored: "git ignores it",
  flagged: "it is marked assume-unchanged or skip-worktree",
  late: "it changed after the work was committed, as by the check",
  submodule: "it is in a submodule",
  unstorable: "git cannot store it",
};

export const canInclude = ({ reason }: Pick<LeftOutFile, "reason">): boolean =>
  reason !== "submodule" && reason !== "unstorable";
