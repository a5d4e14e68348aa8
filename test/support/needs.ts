import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

/** For `describe.skipIf`. A suite may skip on a user's machine, but in CI what it lacks is a failure. */
export function lacks(what: string, present: boolean) {
  if (!present && process.env.CI) throw new Error(`CI must have ${what}`);
  return !present;
}

export function lacksPrograms(...programs: string[]) {
  const folders = process.env.PATH?.split(delimiter) ?? [];
  return programs.some((program) =>
    lacks(
      program,
      folders.some((folder) => existsSync(join(folder, program))),
    ),
  );
}
