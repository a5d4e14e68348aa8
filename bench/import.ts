import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { sampleTasks } from "./corpus.ts";
import {
  against,
  type BenchOptions,
  milliseconds,
  newUserEnv,
  openmates,
  peakMegabytes,
  printTable,
  run,
  scratchFolder,
} from "./harness.ts";

/** A Beads file in which one task in five has a comment. */
function beadsFile(size: number): string {
  const created_at = "2026-01-05T10:00:07Z";
  const lines = sampleTasks(size).map(({ due, dependsOn, ...task }, index) =>
    JSON.stringify({
      id: `bd-${index}`,
      ...task,
      status: "open",
      due_at: due,
      created_at,
      dependencies: dependsOn === undefined ? [] : [{ type: "blocks", depends_on_id: `bd-${dependsOn}` }],
      comments: index % 5 ? [] : [{ author: "reviewer", text: task.title, created_at }],
    }),
  );
  const file = join(scratchFolder(), "issues.jsonl");
  writeFileSync(file, lines.join("\n"));
  return file;
}

/** An Asana export in which one task in three is complete. */
function asanaFile(size: number): string {
  const rows = sampleTasks(size).map(({ title, dependsOn }, index) =>
    [index, index % 3 ? "" : "2026-01-05", `"${title.replaceAll('"', '""')}"`, "To do", dependsOn ?? ""].join(),
  );
  const file = join(scratchFolder(), "asana.csv");
  writeFileSync(file, ["Task ID,Completed At,Name,Section/Column,Blocked By (Dependencies)", ...rows].join("\n"));
  return file;
}

export async function benchImport({ sizes }: BenchOptions): Promise<void> {
  const rows = sizes.map((size) => {
    const file = beadsFile(size);
    const env = newUserEnv();
    const first = run(openmates(env, "tasks", "import", file)).ms / 1000;
    const again = run(openmates(env, "tasks", "import", file)).ms;
    const exported = run(openmates(env, "tasks", "export")).ms;
    const memory = peakMegabytes(openmates(newUserEnv(), "tasks", "import", file));
    const table = run(openmates(newUserEnv(), "tasks", "import", asanaFile(size))).ms;
    return [
      size.toLocaleString("en"),
      against(first, size >= 10_000 ? (3 * size) / 10_000 : undefined, " s"),
      memory && against(memory, 1024, " MB", 0),
      milliseconds(again),
      milliseconds(exported),
      milliseconds(table),
    ];
  });
  printTable(
    "Import and export",
    ["tasks", "import", "its peak memory", "import again (ms)", "export (ms)", "import a table (ms)"],
    rows,
  );
}
