import { constants } from "node:buffer";
import {
  type Context,
  diskOf,
  expectManyChecks,
  fail,
  listMilestones,
  memberName,
  type Project,
  type ProjectView,
  retryWith,
  utf8,
} from "@openmates/sdk";
import { Warnings } from "../text/warnings.ts";
import { collectTasks, type ExportedTask } from "./collect.ts";
import { withFiles } from "./files.ts";
import { toJson } from "./json.ts";
import { toMarkdown } from "./markdown.ts";

/** A format that tasks can be exported in. */
export type ExportFormat = "json" | "csv" | "markdown";

/** What an export wrote. */
export interface ExportResult {
  /** The format that was used. */
  format: ExportFormat;
  /** How many tasks it holds. */
  exported: number;
  /** The file that was written. */
  output: string | null;
  /** The export itself, when no file was named and no `onText` took it. */
  text: string | null;
  /** What was left out, and why. */
  warnings: string[];
}

const EXTENSIONS = { json: "json", csv: "csv", markdown: "md" };
/** The export is not encrypted, so only its owner may read it. */
const PRIVATE = 0o600;

function formatOf(file = ""): ExportFormat {
  return /\.csv$/i.test(file) ? "csv" : /\.(md|markdown)$/i.test(file) ? "markdown" : "json";
}

async function* piecesOf(project: Project, view: ProjectView, result: ExportResult): AsyncGenerator<string> {
  const { format } = result;
  async function* batches(): AsyncGenerator<ExportedTask[]> {
    for await (const tasks of collectTasks(view, { withActivity: format !== "csv" })) {
      result.exported += tasks.length;
      yield tasks;
    }
  }
  if (format === "csv") return yield* (await import("./csv.ts")).toCsv(batches());
  if (format === "markdown") return yield* toMarkdown(project.name, batches());
  const warnings = new Warnings();
  const { milestones } = await listMilestones(view, true, project.session.now());
  yield* toJson(
    project.name,
    await memberName(view, view.account),
    milestones,
    withFiles(project, view, batches(), warnings),
  );
  result.warnings = warnings.list();
}

async function whole(pieces: AsyncIterable<string>): Promise<string> {
  let text = "";
  for await (const piece of pieces) {
    if (text.length + piece.length > constants.MAX_STRING_LENGTH) {
      const advice = retryWith("To write it to a file", { output: null });
      fail("LIMIT_EXCEEDED", "The export is longer than one text can be.", advice);
    }
    text += piece;
  }
  return text;
}

async function* bytesOf(pieces: AsyncIterable<string>): AsyncGenerator<Uint8Array> {
  for await (const piece of pieces) yield utf8(piece);
}

/** Writes one state of the project as it reads it, so that a large one is never held whole. */
export async function exportTasks(
  { output, format = formatOf(output) }: { format?: ExportFormat; output?: string },
  context: Context,
): Promise<ExportResult> {
  await expectManyChecks();
  const project = await context.project();
  // A copy that is kept should be the newest, so it waits for a slow relay.
  project.needsRelay = true;
  return project.read(async (view) => {
    const result: ExportResult = { format, exported: 0, warnings: [], output: null, text: null };
    const pieces = piecesOf(project, view, result);
    if (output !== undefined && output !== "-") {
      const name = `${project.name}.${EXTENSIONS[format]}`;
      result.output = await (await diskOf(context)).save(output, name, bytesOf(pieces), PRIVATE);
    } else if (context.onText) for await (const piece of pieces) context.onText(piece);
    else result.text = await whole(pieces);
    return result;
  });
}
