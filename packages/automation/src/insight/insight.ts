import { isFuture, type Project } from "@openmates/sdk";
import type { StoredRun } from "../records/run.ts";
import { RunIndex } from "../records/run-index.ts";
import type { Insight, RunFigures } from "../results/insight.ts";
import { isFailure } from "../states.ts";
import { median } from "./median.ts";

type Counted = Pick<StoredRun, "agent" | "skill" | "state" | "seconds" | "tokens">;

const DAY = 86_400;

const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);

const rounded = (value: number | null): number | null => value && Math.round(value);

function figuresOf(runs: Counted[]): RunFigures {
  const succeeded = runs.filter(({ state }) => state === "succeeded").length;
  const seconds = runs.map((run) => run.seconds);
  const tokens = runs.map((run) => run.tokens).filter(Boolean);
  return {
    runs: runs.length,
    succeeded,
    success_rate: runs.length > 0 ? succeeded / runs.length : null,
    median_seconds: rounded(median(seconds)),
    total_seconds: Math.round(sum(seconds)),
    median_tokens: rounded(median(tokens)),
    total_tokens: sum(tokens),
  };
}

/** The largest first. */
function groups<Key extends string>(runs: Counted[], keyOf: (run: Counted) => Key | null): [Key, Counted[]][] {
  const grouped = new Map<Key, Counted[]>();
  for (const run of runs) {
    const key = keyOf(run);
    if (key !== null && !grouped.get(key)?.push(run)) grouped.set(key, [run]);
  }
  return [...grouped].sort(([a, some], [b, others]) => others.length - some.length || (a < b ? -1 : 1));
}

export async function insight(project: Project, days: number | undefined): Promise<Insight> {
  const now = project.session.now();
  const since = days === undefined ? null : now - days * DAY;
  const runs = await RunIndex.use(project, true, async (_view, index) => {
    const counted: Counted[] = [];
    for await (const { agent, skill, state, seconds, tokens, startedAt, createdAt } of index.sentSince(since ?? 0)) {
      if (since !== null && isFuture(createdAt, now)) continue;
      if (startedAt !== null && (state === "succeeded" || isFailure(state)))
        counted.push({ agent, skill, state, seconds, tokens });
    }
    return counted;
  });
  const plain = runs.filter(({ skill }) => !skill);
  return {
    since,
    total: figuresOf(runs),
    agents: groups(runs, (run) => run.agent).map(([agent, own]) => ({ agent, ...figuresOf(own) })),
    skills: groups(runs, (run) => run.skill).map(([skill, own]) => {
      const agents = new Set(own.flatMap(({ agent }) => agent ?? []));
      const comparable = plain.filter(({ agent }) => agent && agents.has(agent));
      return { skill, ...figuresOf(own), without: agents.size > 0 ? figuresOf(comparable) : null };
    }),
    with_skill: figuresOf(runs.filter(({ skill }) => skill)),
    without_skill: figuresOf(plain),
  };
}
