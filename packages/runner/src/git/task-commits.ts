import type { ChangedFile } from "@openmates/automation/types";
import { type Diff, diffOf } from "./diff.ts";
import type { Repository } from "./repository.ts";

const MOST_STRETCHES = 50;
const MOST_CHARACTERS = 4_000_000;

interface Commit {
  id: string;
  /** Empty for a repository's first commit. */
  parent: string;
  message: string;
}

/** Oldest first, and without merges, whose changes are other people's. */
async function listCommits(repository: Repository, since: number, ...choice: string[]): Promise<Commit[]> {
  const format = ["--no-show-signature", "--no-merges", "--topo-order", "--reverse", "-z", "--format=%H %P%n%B"];
  const listed = await repository.ask(["log", ...format, `--max-age=${since}`, "HEAD", ...choice, "--"]);
  return (listed ?? "").split("\0").flatMap((entry) => {
    const [, id, parent = "", message = ""] = /^(\w+) (\w*)\n?(.*)/s.exec(entry) ?? [];
    return id ? { id, parent, message } : [];
  });
}

/** The subject line, and lines such as "Fixes TASK-12". A passing mention further down is no claim. */
const claimsOf = ({ message }: Commit): string =>
  message
    .split("\n")
    .filter((text, index) => index === 0 || /^(task|closes|fixes|resolves):? /i.test(text))
    .join("\n");

/** The commits behind HEAD that name the task, or that only a branch named for it holds. */
async function commitsOf(repository: Repository, names: string[], since: number): Promise<Commit[]> {
  const named = (pattern: string): RegExp => new RegExp(`(?<![a-z\\d])(?:${pattern})(?![a-z\\d])`, "i");
  const [thisTask, anyTask] = [
    named(names.join("|")),
    named(names.map((name) => name.replace(/\d+$/, "\\d+")).join("|")),
  ];
  const branch = (await repository.ask(["symbolic-ref", "--quiet", "--short", "HEAD"])) ?? "";
  const elsewhere = ["--not", `--exclude=${branch}`, "--branches", `--exclude=*/${branch}`, "--remotes"];
  const onBranch = thisTask.test(branch) ? await listCommits(repository, since, ...elsewhere) : [];
  const own = new Set(onBranch.filter((commit) => !anyTask.test(claimsOf(commit))).map(({ id }) => id));
  const all = await listCommits(repository, since);
  return all.filter((commit) => own.has(commit.id) || thisTask.test(claimsOf(commit)));
}

function addUp(files: ChangedFile[]): ChangedFile[] {
  const sum = (a: number | null, b: number | null): number | null => (a === null || b === null ? null : a + b);
  const byPath = new Map<string, ChangedFile>();
  for (const file of files) {
    const { added, removed } = byPath.get(file.path) ?? { added: 0, removed: 0 };
    byPath.set(file.path, { ...file, added: sum(added, file.added), removed: sum(removed, file.removed) });
  }
  return [...byPath.values()];
}

/**
 * What is known to be a task's work in a checkout that may hold anything else too. Nothing uncommitted is.
 * @param names - Its id with each key that the project has had.
 * @param createdAt - An older commit means some other task of the same name.
 */
export async function diffOfTask(
  repository: Repository,
  names: string[],
  createdAt: number,
): Promise<Diff | undefined> {
  // Commits in a row are one diff, so that what one added and the next took back is not shown.
  const stretches: { from: string; to: string }[] = [];
  for (const { id, parent } of await commitsOf(repository, names, createdAt)) {
    const last = stretches.at(-1);
    if (last?.to === parent) last.to = id;
    else stretches.push({ from: parent, to: id });
  }
  const whole: Diff = { files: [], text: "", complete: true };
  for (const [index, { from, to }] of stretches.entries()) {
    if (index === MOST_STRETCHES || whole.text.length > MOST_CHARACTERS) return { ...whole, complete: false };
    const start = from || (await repository.git(["hash-object", "-t", "tree", "--stdin"], { input: "" }));
    const { files, text, complete } = await diffOf(repository, start, to);
    whole.files = addUp([...whole.files, ...files]);
    whole.text += text;
    whole.complete &&= complete;
  }
  return whole.files.length > 0 ? whole : undefined;
}
