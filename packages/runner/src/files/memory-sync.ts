import { spawnSync } from "node:child_process";
import { existsSync, realpathSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { applyChanges, planChange } from "@openmates/agents/system";
import { currentText, memoryIntents, presentMemory, SECTION, tidy } from "@openmates/automation/memory/document";
import { MEMORY, MEMORY_ID } from "@openmates/automation/records/memory";
import type { MemorySync } from "@openmates/automation/types";
import {
  type Context,
  type FileText,
  fail,
  type LocalData,
  mergeLines,
  type ProjectView,
  readSection,
  withSection,
} from "@openmates/sdk";

const FILES = ["CLAUDE.md", "AGENTS.md"];

/** Each file's section as of its last sync, by path. */
type Bases = Record<string, string>;

const sectionOf = (text: FileText): string | null => {
  const section = readSection(text, SECTION);
  return section === null ? null : tidy(section);
};

/** One file is often a link to the other. */
function readSections(folder: string): Map<string, string | null> {
  const sections = new Map<string, string | null>();
  for (const path of FILES.map((name) => join(folder, name))) {
    planChange(path, (text) => {
      sections.set(existsSync(path) ? realpathSync(path) : path, sectionOf(text));
      return text;
    });
  }
  return sections;
}

function isAsCommitted(path: string): boolean {
  const git = (...args: string[]) => spawnSync("git", [...args, "--", basename(path)], { cwd: dirname(path) }).status;
  return git("ls-files", "--error-unmatch") === 0 && git("diff", "--quiet", "HEAD") === 0;
}

async function wasOnceTheMemory(view: ProjectView, text: string): Promise<boolean> {
  for await (const { value } of MEMORY.versions(view, MEMORY_ID)) if (value.text === text) return true;
  return text === "";
}

/** The text that a section was edited from. It is the section itself where git merely checked out an older copy. */
async function editedFrom(view: ProjectView, path: string, section: string, base: string | undefined): Promise<string> {
  if (section === base) return base;
  if ((await wasOnceTheMemory(view, section)) && (base === undefined || isAsCommitted(path))) return section;
  if (base !== undefined) return base;
  // With nothing to compare with, a line that only the file has is taken as new, and none as removed.
  const known = new Set((await currentText(view)).split("\n"));
  return section
    .split("\n")
    .filter((line) => known.has(line))
    .join("\n");
}

/** Merges the edits made in this folder's files into the memory, and writes the result back to them. */
export async function syncMemory(context: Context): Promise<MemorySync> {
  const { session } = context;
  const here = session.services.folder?.() ?? fail("USAGE", "There is no folder here to keep in step.");
  const folder = here.workTree ?? here.root;
  const project = await context.project();
  const nameIn = (data: LocalData): string => `memory/${data.blind(`${project.id} ${folder}`)}`;
  const bases = (await session.readDevice((data) => data.get<Bases>(nameIn(data)))) ?? {};
  const saveBases = (): Promise<void> =>
    session.updateDevice((data) => data.set(nameIn(data), bases), { durable: true });
  const sections = readSections(folder);

  let [read, conflicts]: [string[], string[]] = [[], []];
  const memory = await project.write({
    queue: false,
    async plan(view) {
      [read, conflicts] = [[], []];
      let text = await currentText(view);
      const starts: string[] = [];
      for (const [path, section] of sections) {
        const from = section === null ? null : await editedFrom(view, path, section, bases[path]);
        if (section === null || from === null || from === section) continue;
        const merged = mergeLines(text, { from, to: section });
        text = tidy(merged.text);
        read.push(path);
        if (section && (await wasOnceTheMemory(view, from))) starts.push(from);
        if (merged.collided) conflicts.push(path);
      }
      return memoryIntents(view, text, context, starts);
    },
    result: presentMemory,
  });
  // Those edits are in, whether or not the files can be written now.
  for (const [path, section] of sections) if (section !== null) bases[path] = section;
  await saveBases();

  const changes = [...sections].flatMap(([path, section]) =>
    planChange(path, (text) => {
      if (sectionOf(text) !== section) fail("VERSION_CONFLICT", `${path} has just changed. Sync again.`);
      // While the memory waits for approval a section stays, since it may hold the user's own newer lines.
      bases[path] = memory.approved_text === null ? memory.text : (section ?? memory.approved_text);
      return bases[path] === section ? text : withSection(text, SECTION, bases[path]);
    }),
  );
  applyChanges(changes);
  await saveBases();
  return { memory, read, written: changes.map(({ path }) => path), conflicts };
}
