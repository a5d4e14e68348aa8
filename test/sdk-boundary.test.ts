import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { ROOT } from "./support/cli.ts";

const PACKAGES = join(ROOT, "packages");
const ABOVE = readdirSync(PACKAGES).filter((name) =>
  readFileSync(join(PACKAGES, name, "package.json"), "utf8").includes('"@openmates/sdk": '),
);

/** Each line reaches for something that the SDK keeps to itself, but for the first. */
const TRESPASSES = [
  "view.head()",
  "view.log",
  "view.index",
  "view.vault",
  "view.keys",
  "view.owner",
  "project.local",
  "project.connect",
  "session.platform",
  "session.transport",
  "session.services.store",
  "session.services.keyStore",
  "session.device.seed",
  "session.device.vault",
  "session.device.signer",
  "session.device.wrapSeed",
];

/** Runs tsc, and returns its errors. */
function compile(folder, include, compilerOptions) {
  const config = join(folder, "tsconfig.json");
  writeFileSync(config, JSON.stringify({ extends: join(ROOT, "tsconfig.base.json"), include, compilerOptions }));
  const tsc = join(ROOT, "node_modules/typescript/bin/tsc");
  const { stdout, stderr } = spawnSync(process.execPath, [tsc, "--project", config], { cwd: ROOT, encoding: "utf8" });
  return (stdout + stderr).split("\n").filter((line) => /^\S/.test(line));
}

test("the other packages compile against the SDK without its insides", { timeout: 240_000 }, () => {
  // From here the declarations find the SDK's own dependencies.
  const cache = join(PACKAGES, "sdk/node_modules/.cache");
  mkdirSync(cache, { recursive: true });
  const folder = mkdtempSync(join(cache, "boundary-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const emit = { noEmit: false, declaration: true, emitDeclarationOnly: true, stripInternal: true };
  expect(compile(folder, [join(PACKAGES, "sdk/src")], { ...emit, rootDir: PACKAGES, outDir: folder })).toEqual([]);

  const probe = join(folder, "probe.mts");
  const preamble = 'import type { Project, ProjectView, Session } from "@openmates/sdk";';
  const names = "declare const view: ProjectView, project: Project, session: Session;";
  writeFileSync(probe, `${preamble} ${names} ${TRESPASSES.join(";\n")};`);
  const paths = {
    "@openmates/sdk": [join(folder, "sdk/src/index.d.ts")],
    "@openmates/sdk/platform": [join(folder, "sdk/src/platform.d.ts")],
  };
  const errors = compile(folder, [probe, ...ABOVE.map((name) => join(PACKAGES, name, "src"))], { paths });
  expect(errors.filter((error) => !error.includes("probe.mts"))).toEqual([]);
  const refused = errors.map((error) => TRESPASSES[Number(/\((\d+),/.exec(error)[1]) - 1]);
  expect(refused).toEqual(TRESPASSES.slice(1));
});

test("only the platforms import the SDK's entry for them", () => {
  const importsIt = (name) =>
    readdirSync(join(PACKAGES, name, "src"), { recursive: true })
      .filter((file) => /\.tsx?$/.test(file))
      .some((file) => readFileSync(join(PACKAGES, name, "src", file), "utf8").includes('"@openmates/sdk/platform"'));
  expect(ABOVE.filter(importsIt)).toEqual(["browser", "host"]);
});
