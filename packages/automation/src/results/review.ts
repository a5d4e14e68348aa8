import type { Task } from "@openmates/sdk";
import type { LandingReview } from "./landing.ts";
import type { Run } from "./runs.ts";

/** The result of the check command on a run's work. */
export interface CheckResult {
  /** The command. */
  command: string;
  /** Whether it exited with 0. */
  passed: boolean;
  /** The end of what it printed. */
  output: string;
}

/** A file in a diff. */
export interface ChangedFile {
  /** Its path in the repository. */
  path: string;
  /** Lines. Null for a binary file. */
  added: number | null;
  /** Lines. Null for a binary file. */
  removed: number | null;
}

/** A model's account of the work. Nothing in it is checked. */
export interface ReportContent {
  /** What was done, in short. */
  summary: string;
  /** One line for each change. */
  changes: string[];
  /** Whether each acceptance criterion is met.  */
  criteria: {
    /** The criterion. */
    text: string;
    /** Null if the model cannot tell. */
    met: boolean | null;
    /** Why the model thinks so. */
    evidence: string;
  }[];
  /** Steps by which a person can check the work. */
  how_to_verify: string[];
}

/** The task's text as a commit and a pull request have it, which is unencrypted. */
export interface CommitText {
  /** The first line. */
  title: string;
  /** The rest. */
  body: string;
}

/** A change in the worktree that is not in the commit. A folder's path ends in `/`. */
export interface LeftOutFile {
  /** Its path in the repository. */
  path: string;
  /**
   * The set-up command left it, it looks like a credential, git ignores it, it is flagged assume-unchanged or
   * skip-worktree, it changed after the commit, it is in a submodule, or git cannot store it. The last two cannot be included.
   */
  reason: "setup" | "credential" | "ignored" | "flagged" | "late" | "submodule" | "unstorable";
  /** The set-up command left it, and the run then changed it. */
  changed?: boolean;
}

/** All that a person needs to decide on submitted work. */
export interface Review extends LandingReview {
  /** The submitted task. */
  task: Task;
  /** The run that did the work. Null if it was done by hand. */
  run: Run | null;
  /** Whether a run did the work and has been erased since, with its diff. */
  run_erased: boolean;
  /** The commit that `approve` merges. */
  commit: string | null;
  /** What changed, from git. */
  diff: WorkDiff | null;
  /** What leaves the encryption with `commit`, and where to.  */
  publication: Publication | null;
  /** `tasks.include` adds one to the commit. */
  left_out: LeftOutFile[];
  /** The newest order to publish, include or submit, while it waits for the run's computer or if it failed there. */
  request: ReviewRequest | null;
  /** Whether the branch has commits that `tasks.submit` must hand in first. Only the run's own computer can tell. */
  branch_moved: boolean;
  /** Null unless `tasks.preview` can serve the work on this computer. */
  preview: {
    /** Where this program serves it now. */
    url: string | null;
  } | null;
  /** The comments on lines of the diff, oldest first. The agent gets them when the work is sent back. */
  line_comments: LineComment[];
  /** The check command's own result. */
  check: CheckResult | null;
  /** A model's account of the work. */
  report: VerificationReport;
  /** How merging the commit stands. Null if there is none. */
  merge: {
    /** It is pending from an approval until the run's computer answers. */
    state: "unmerged" | "pending" | "failed" | "merged";
    /** Why it failed. */
    error: string | null;
  } | null;
  /** The member who was asked to review it. */
  reviewer: string | null;
  /** An approval that waits for the owner of the run's computer, because its sender may not merge there. */
  held_approval: {
    /** The member who approved. */
    approved_by: string;
  } | null;
}

/** A comment on one line of a diff. It is also in the task's activity. */
export interface LineComment {
  /** `tasks.activity.delete` takes it. */
  entry_id: string;
  /** The commit whose diff has the line. Null for work that no run did. */
  commit: string | null;
  /** The file's path in the repository. */
  path: string;
  /** Its number in the new file or, if it was removed, in the old one. */
  line: number;
  /** Whether the work removes the line. */
  removed: boolean;
  /** The start of what the line says. */
  code: string;
  /** The comment, in Markdown. */
  message: string;
  /** Who wrote it. */
  author: string;
  /** Whether your account did. */
  is_mine: boolean;
  /** When it was written. */
  created_at: number;
}

/** The server that shows a run's work to its reviewer. */
export interface Preview {
  /** Its address, on this computer. Null once it has ended. */
  url: string | null;
  /** Why it ended. */
  ended: string | null;
  /** Whether it ended by itself. */
  failed: boolean;
  /** The end of what it has printed. */
  output: string;
}

/** The verification report on submitted work. */
export interface VerificationReport {
  /** How making it stands. */
  state: "making" | "ready" | "failed";
  /** The model's agent, and the member whose computer ran it. */
  written_by: string | null;
  /** Why it failed. */
  error: string | null;
  /** The report, once it is ready. */
  content: ReportContent | null;
}

/** A request that a run's computer publish the work, include a file in it, or hand in new commits on its branch. */
export interface ReviewRequest {
  /** What was asked for. */
  type: "publish" | "include" | "submit";
  /** The files to include. */
  paths: string[];
  /** The member who asked. */
  asked_by: string;
  /** Whether the computer may refuse it, because that member is not its owner. */
  needs_trust: boolean;
  /** Whether the computer has yet to answer, or did not do it. */
  state: "pending" | "failed";
  /** Why it did not. */
  error: string | null;
}

/** The text that leaves the encryption with a commit, and where it goes. */
export interface Publication extends CommitText {
  /** The branch that the work merges into. */
  base: string;
  /** That branch's remote. */
  remote: string | null;
  /** Whether no remote has the base, so that nothing is pushed. */
  local: boolean;
  /** Whether this commit has been pushed. */
  published: boolean;
  /** Whether publishing also opens a pull request. False if it only pushes the branch, and null if that is not known. */
  opens_pull_request: boolean | null;
}

/** The changes that submitted work makes. */
export interface WorkDiff {
  /** The files that changed. */
  files: ChangedFile[];
  /** The whole diff, if it was asked for. */
  text: string | null;
  /** False if the text was cut at 16 MiB. */
  complete: boolean;
}
