// Version 0.1.0 as its users have it, built from its commit, for tests that mix it with this build.
//
//     describe.skipIf(lacksReleased)("…", () => {
//       beforeAll(buildReleased, BUILD_MS);
//       test("…", async () => {
//         const relay = await serveRelay({ program: RELEASED_PROGRAM });
//         const user = newUser();
//         await asReleased(user).text(["relay", "use", relay.url, "--token", relay.token]);
import { execFile, spawnSync } from "node:child_process";
import { existsSync, mkdirSync, renameSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { homedir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { withLock } from "../../scripts/lock.mjs";
import { commandsOf, ROOT, type User } from "./cli.ts";
import { lacks, lacksPrograms } from "./needs.ts";

const COMMIT = "f0f051c169e75c5b0045882124bfade97fae3596";
const CACHE = process.env.OPENMATES_TEST_RELEASED ?? join(homedir(), ".cache", "openmates-tasks", "released");
const FOLDER = join(CACHE, COMMIT);
const run = promisify(execFile);

export const RELEASED_PROGRAM = join(FOLDER, "dist", "openmates.cjs");
/** The first build on a machine installs the release's dependencies. */
export const BUILD_MS = 600_000;

/** For `describe.skipIf`. A shallow clone lacks the commit, and so does a source archive. */
export const lacksReleased =
  !!lacksPrograms("git", "tar") ||
  lacks("the commit of 0.1.0", spawnSync("git", ["cat-file", "-e", COMMIT], { cwd: ROOT }).status === 0);

async function unpack() {
  if (existsSync(FOLDER)) return;
  const [archive, partial] = [`${FOLDER}.tar`, `${FOLDER}.partial`];
  await run("git", ["archive", "--output", archive, COMMIT], { cwd: ROOT });
  mkdirSync(partial, { recursive: true });
  await run("tar", ["-xf", archive, "-C", partial]);
  rmSync(archive);
  renameSync(partial, FOLDER);
}

/** The release's own start script installs and builds it, and skips both once they are done. */
export async function buildReleased() {
  mkdirSync(CACHE, { recursive: true });
  await withLock(`${FOLDER}.lock`, unpack);
  await run(process.execPath, ["scripts/start.mjs", "--version"], { cwd: FOLDER });
}

/** The same person, computer and state folder, with the released command. */
export function asReleased(user: User): User {
  return { ...user, ...commandsOf(RELEASED_PROGRAM, user) };
}

/** What `import "openmates-tasks"` gave a program. Its `openClient` is far quicker than many commands. */
export function releasedSdk() {
  return createRequire(import.meta.url)(join(FOLDER, "dist", "index.cjs"));
}
