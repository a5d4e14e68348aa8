import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "./support/cli.ts";

const PACKAGES = join(ROOT, "packages");
const IMPORT = /(?:^(?:import|export) (type )?[^;"]*?from |^import |\bimport\()"([^"]+)"/gm;

const PAGE = readFileSync(join(ROOT, "docs/architecture.md"), "utf8");

/** The table in the architecture page is the rule: each package, and the packages or single modules that it imports. */
const ALLOWED = Object.fromEntries(
  [...PAGE.matchAll(/^\| `(\w+)` \|([^|]*)\|/gm)].map(([, name, imports]) => [name, imports.match(/[\w/-]+/g) ?? []]),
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

test.each(["crypto", "protocol", "sdk", "automation", "browser"])(
  "%s needs Node only in files named for it",
  (name) => {
    const fromNode = importsOf(name).filter(({ specifier }) => specifier.startsWith("node:"));
    expect(fromNode.filter(({ file }) => !file.endsWith("-node.ts"))).toEqual([]);
  },
);

/** The page's second table: for each package, its folders from the lowest layer up. */
const LAYERS = Object.fromEntries(
  [...between(PAGE, "### Layers", "\n## ").matchAll(/^\| ([a-z]+) \| (.*) \|$/gm)].map(([, name, layers]) => [
    name,
    layers.split(" → ").map((layer) => layer.split(", ")),
  ]),
);

function between(text, start, end) {
  return text.slice(text.indexOf(start), text.indexOf(end, text.indexOf(start)));
}

/** A package's imports of its own files, as paths under `src`. */
function innerImports(name) {
  const source = join(PACKAGES, name, "src");
  return importsOf(name)
    .filter(({ specifier }) => specifier.startsWith("."))
    .map(({ file, specifier }) =>
      [file, join(dirname(file), specifier)].map((path) => relative(source, path).split(sep)),
    )
    .filter(([, to]) => to[0] !== ".." && /\.tsx?$/.test(to.at(-1)));
}

/** The first circle among these arrows, or undefined. */
function findCircle(arrows) {
  const cleared = new Set();
  function from(node, path) {
    if (path.includes(node)) return [...path.slice(path.indexOf(node)), node];
    if (cleared.has(node)) return undefined;
    for (const [start, end] of arrows) {
      const circle = start === node && end !== node && from(end, [...path, node]);
      if (circle) return circle;
    }
    cleared.add(node);
  }
  return arrows.reduce((found, [start]) => found ?? from(start, []), undefined);
}

test("a circle is noticed", () => {
  const arrows = [
    ["a", "b"],
    ["b", "c"],
    ["a", "c"],
  ];
  expect([findCircle(arrows), findCircle([...arrows, ["c", "b"]])]).toEqual([undefined, ["b", "c", "b"]]);
});

test.each(Object.keys(ALLOWED))("%s has no circle between its folders and top files", (name) => {
  const part = (path) => path.slice(0, -1).join("/") || path[0];
  expect(findCircle(innerImports(name).map((ends) => ends.map(part)))).toBeUndefined();
});

test.each(Object.keys(LAYERS))("the folders of %s import only from lower layers", (name) => {
  const level = (folder) => LAYERS[name].findIndex((layer) => layer.includes(folder));
  const folders = readdirSync(join(PACKAGES, name, "src")).filter((entry) => !entry.includes("."));
  const upward = innerImports(name).filter(
    ([from, to]) => from.length > 1 && to.length > 1 && from[0] !== to[0] && level(to[0]) >= level(from[0]),
  );

  expect(LAYERS[name].flat().sort()).toEqual(folders.sort());
  expect(upward.map((ends) => ends.map((path) => path.join("/")).join(" imports "))).toEqual([]);
});

test("only the flat packages have no layers", () => {
  expect(Object.keys(ALLOWED).filter((name) => !LAYERS[name])).toEqual(["crypto", "protocol", "sqlite", "proxy"]);
});
