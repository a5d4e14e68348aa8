import { fail, utf8 } from "@openmates/sdk";
import { FAILSAFE_SCHEMA, load } from "js-yaml";
import type { SkillFile } from "../computer/local-runner.ts";

const SKILL_NAME = /^(?=.{1,64}$)[a-z0-9]+(-[a-z0-9]+)*$/;
export const MANIFEST = "SKILL.md";
/** Written into each folder that a skill is laid out in. */
export const MARKER = ".gitignore";
const MOST_FILES = 200;
const MOST_BYTES = 2 * 1024 * 1024;

const INERT_TYPES = /\.(md|txt|json|csv|png|jpe?g|gif|webp|pdf)$/i;
/** Other fields, such as Claude Code's `hooks` and `allowed-tools`, can run commands or lift a prompt. */
const INERT_FIELDS = ["name", "description", "license", "compatibility", "metadata", "version", "argument-hint"];
const UNSAFE_NAME = /^$|^\.git$|^git~\d|^(con|prn|aux|nul|com\d|lpt\d)(\.|$)|[. ]$|[\\:*?"<>|\p{Cc}\p{Cf}]/iu;

export interface SkillLayout {
  name: string;
  description: string;
  script: string | null;
  hasCode: boolean;
  files: SkillFile[];
}

const refuse = (why: string): never => fail("INVALID_INPUT", `This is not a skill: ${why}.`);

export function checkSize(files: number, bytes: number): void {
  if (files > MOST_FILES || bytes > MOST_BYTES)
    fail("LIMIT_EXCEEDED", `A skill can have at most ${MOST_FILES} files, and 2 MiB in all.`);
}

/** Every path must name a file of its own inside the folder, on every file system. */
function checkPaths(files: SkillFile[]): void {
  const folded = files.map(({ path }) => path.normalize().toLowerCase());
  for (const [index, path] of folded.entries()) {
    const unsafe = utf8(path).length > 200 || path.split("/").some((name) => UNSAFE_NAME.test(name));
    const clashes = [MARKER, ...folded.toSpliced(index, 1)].some((other) => `${path}/`.startsWith(`${other}/`));
    if (unsafe || clashes) refuse(`${JSON.stringify(files[index]?.path.slice(0, 200))} cannot be a file's name in it`);
  }
}

function frontMatter(text: string): Record<string, unknown> {
  const [, yaml] = /^---[ \t]*\r?\n(.*?)^---[ \t]*\r?$/ms.exec(text.startsWith("---") ? text : "") ?? [];
  if (!yaml) return refuse(`${MANIFEST} must start with a name and a description between two lines of ---`);
  try {
    return { ...(load(yaml, { schema: FAILSAFE_SCHEMA, maxAliases: 0 }) as object) };
  } catch (error) {
    return refuse(`the top of ${MANIFEST} is not YAML (${(error as Error).message.split("\n")[0]})`);
  }
}

/** Checks files against the Agent Skills layout. Readers do so too, since any member can write any record. */
export function parseLayout(files: SkillFile[]): SkillLayout {
  const size = files.reduce((sum, { bytes }) => sum + bytes.length, 0);
  checkSize(files.length, size);
  checkPaths(files);
  const manifest = files.find(({ path }) => path === MANIFEST) ?? refuse(`it has no ${MANIFEST}`);
  const text = new TextDecoder().decode(manifest.bytes);
  const fields = frontMatter(text);
  const { name, description, metadata } = fields;
  if (typeof name !== "string" || !SKILL_NAME.test(name))
    return refuse("its name must be up to 64 lower-case letters, digits and single hyphens");
  if (typeof description !== "string" || !description.trim() || description.length > 1024)
    return refuse("its description must have 1 to 1,024 characters");
  const run = (metadata as { run?: unknown } | undefined)?.run;
  const script = run === undefined ? null : String(run).replace(/^\.\//, "");
  const start = files.find(({ path }) => path === script)?.bytes.subarray(0, 2) ?? [];
  if (script !== null && String.fromCharCode(...start) !== "#!")
    refuse("metadata.run must name one of its files, which starts with a line such as #!/bin/sh");
  const hasCode =
    script !== null ||
    files.some(
      ({ path, executable }) => executable || !(INERT_TYPES.test(path) || path === "LICENSE") || /(^|\/)\./.test(path),
    ) ||
    Object.keys(fields).some((key) => !INERT_FIELDS.includes(key)) ||
    /!`|```!/.test(text) ||
    files.some(({ path }) => /\/skill\.md$/i.test(path));
  return { name, description: description.trim(), script, hasCode, files };
}
