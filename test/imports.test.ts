import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "./support/cli.ts";

const PACKAGES = join(ROOT, "packages");
const IMPORT = /(?:^(?:import|export) (type )?[^;"]*?from |^import |\bimport\()"([^"]+)"/gm;

/** The table in the architecture page is the rule: each package, and the packages or single modules that it imports. */
const ALLOWED = Object.fromEntries(
  [...readFileSync(join(ROOT, "docs/architecture.md"), "utf8").matchAll(/^\| `(\w+)` \|([^|]*)\|/gm)].map(
    ([, name, imports]) => [name, imports.match(/[\w/-]+/g) ?? []],
  ),
);

function importsOf(name) {
  const source = join(PACKAGES, name, "src");
  return readdirSync(source, { recursive: true })
    .filter((file) => /\.tsx?$/.test(file))
    .flatMap((file) =>
      [...readFileSync(join(source, file), "utf8").matchAll(IMPORT)].map(([, typeOnly, specifier]) => ({
        file: join(source, file),
        typeOnly: Boolean(typeOnly),
        specifier,
      })),
    );
}

function isAllowed(name, { file, typeOnly, specifier }) {
  if (specifier.startsWith(".")) {
    const [owner] = relative(PACKAGES, join(dirname(file), specifier)).split(sep);
    return owner === name || owner === "..";
  }
  const module = specifier.match(/^@openmates\/(.*)/)?.[1];
  // The board's calls take their types from the table that `host` joins.
  if (!module || (name === "web" && typeOnly)) return true;
  return ALLOWED[name].some((allowed) => module === allowed || module.startsWith(`${allowed}/`));
}

test("the table names every package", () => {
  expect(Object.keys(ALLOWED).sort()).toEqual(readdirSync(PACKAGES).sort());
});

test("an import against the table is noticed", () => {
  const file = join(PACKAGES, "sdk/src/sync.ts");
  const specifiers = ["@openmates/protocol", "@openmates/relay/embedded", "../../relay/src/relay.ts"];
  expect(specifiers.map((specifier) => isAllowed("sdk", { file, specifier }))).toEqual([true, false, false]);
});

test.each(Object.keys(ALLOWED))("%s imports only what the table allows", (name) => {
  const imports = importsOf(name);
  expect(imports).not.toEqual([]);
  expect(imports.filter((one) => !isAllowed(name, one))).toEqual([]);
});

test.each(["crypto", "protocol", "sdk"])("%s needs Node only in files named for it", (name) => {
  const fromNode = importsOf(name).filter(({ specifier }) => specifier.startsWith("node:"));
  expect(fromNode.filter(({ file }) => !file.endsWith("-node.ts"))).toEqual([]);
});
