import pMap from "p-map";
import type { Project } from "./project.ts";

/** Most of a project's turn is the wait for its relay. */
const AT_ONCE = 6;

type Outcome<T> = { project: Project } & ({ result: T } | { error: unknown });

/** Works on several projects at once, and gives their outcomes in order. One's failure stops no other. */
export function acrossProjects<T>(
  projects: Project[],
  work: (project: Project) => Promise<T>,
  concurrency = AT_ONCE,
): Promise<Outcome<T>[]> {
  const attempt = (project: Project): Promise<Outcome<T>> =>
    work(project).then(
      (result) => ({ project, result }),
      (error) => ({ project, error }),
    );
  return pMap(projects, attempt, { concurrency });
}
