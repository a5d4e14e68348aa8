/** What the landing soak saw, once nothing more happened. */
export interface Landed {
  tasks: { id: string; status: string }[];
  /** In the order in which they were given. */
  approvals: { id: string; commit: string }[];
  /** The base's first-parent line, oldest first, with the tasks whose own file each commit adds or changes. */
  commits: { commit: string; passes: boolean; tasks: string[] }[];
  /** The lines of the files that tasks share. Each such task adds its id. */
  sharedLines: string[];
  /** The tasks that add such a line. */
  sharing: string[];
  /** How many commits a person pushed. */
  pushes: number;
  kills: number;
  retries: number;
}

export interface Violation {
  kind: "red" | "unfinished" | "lost" | "doubled" | "approved twice" | "out of order" | "stray commit";
  detail: string;
}

export function checkLanding({ tasks, approvals, commits, sharedLines, sharing, pushes }: Landed): Violation[] {
  const violations: Violation[] = [];
  const report = (kind: Violation["kind"], detail: string): void => void violations.push({ kind, detail });
  for (const { commit, passes } of commits) if (!passes) report("red", commit);
  const landed = commits.flatMap((commit) => commit.tasks);
  for (const { id, status } of tasks) {
    if (status !== "done") report("unfinished", `${id} is ${status}`);
    for (const found of status !== "done" ? [] : sharing.includes(id) ? [landed, sharedLines] : [landed]) {
      const times = found.filter((one) => one === id).length;
      if (times !== 1) report(times === 0 ? "lost" : "doubled", id);
    }
  }
  const seen = new Set<string>();
  for (const { id, commit } of approvals)
    if (seen.size === seen.add(commit).size) report("approved twice", `${id} ${commit}`);
  const order = [...new Set(approvals.map(({ id }) => id).reverse())].reverse().filter((id) => landed.includes(id));
  if (String(order) !== String([...new Set(landed)]))
    report("out of order", `${landed} landed, and ${order} were approved`);
  const others = commits.filter((commit) => commit.tasks.length === 0).length - 1;
  if (others !== pushes)
    report(others < pushes ? "lost" : "stray commit", `${others} commits for a person's ${pushes} pushes`);
  return violations;
}
