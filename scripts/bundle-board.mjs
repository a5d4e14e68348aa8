import { hash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { basename, extname, join } from "node:path";
import { rolldown } from "rolldown";
import { root } from "./workspace.mjs";

const WEB = join(root, "packages", "web");
const SCREENS = join(WEB, "src", "app");
const FONTS = join(WEB, "node_modules", "@fontsource-variable", "inter");

/** Adds a file under a name that holds its hash, and returns that name. */
export function addHashed(files, name, content) {
  const hashed = `${basename(name, extname(name))}-${hash("sha256", content).slice(0, 8)}${extname(name)}`;
  files.set(hashed, content);
  return hashed;
}

/** Adds a script for browsers, and all that it loads. Returns its entry chunk. */
export async function addScript(files, input, { define, ...output } = {}) {
  const bundler = await rolldown({
    cwd: root,
    input,
    platform: "browser",
    transform: { define },
    // A module that Node loads late, to start sooner, may be one that a browser always needs.
    checks: { ineffectiveDynamicImport: false },
    onLog: (level, log, report) => report(log.code === "UNRESOLVED_IMPORT" ? "error" : level, log),
  });
  const { output: chunks } = await bundler.generate({
    minify: true,
    comments: { annotation: false },
    entryFileNames: "[name]-[hash].js",
    ...output,
  });
  await bundler.close();
  for (const { fileName, code } of chunks) files.set(fileName, code);
  return chunks.find(({ isEntry }) => isEntry);
}

function stylesIn(folder) {
  return readdirSync(folder, { recursive: true })
    .filter((name) => name.endsWith(".css"))
    .sort()
    .map((name) => readFileSync(join(folder, name), "utf8"));
}

/**
 * Adds the screens' styles, fonts and icon, and an index.html that loads them and `entry`.
 * @param options.base - What stands before each file's name.
 * @param options.styles - Folders with more styles.
 * @param options.head - More tags. They come before any that loads something.
 */
export function addPage(files, entry, { base, styles = [], head = [] }) {
  const add = (name, content) => base + addHashed(files, name, content);
  const sheet = [SCREENS, ...styles]
    .flatMap(stylesIn)
    .join("\n")
    .replace(/inter-[\w-]+\.woff2/g, (font) => addHashed(files, font, readFileSync(join(FONTS, "files", font))));
  files.set("inter-license.txt", readFileSync(join(FONTS, "LICENSE")));

  const tags = [
    ...head,
    `<link rel="icon" href="${add("icon.svg", readFileSync(join(SCREENS, "icon.svg")))}">`,
    `<link rel="stylesheet" href="${add("styles.css", `@layer base, parts;\n${sheet}`)}">`,
    ...entry.imports.map((name) => `<link rel="modulepreload" href="${base}${name}">`),
    `<script type="module" src="${base}${entry.fileName}"></script>`,
  ];
  const page = readFileSync(join(SCREENS, "index.html"), "utf8");
  return files.set("index.html", page.replace("</head>", `${tags.join("")}</head>`));
}

/** The board's files for the browser, by name. All but index.html are named by their content. */
export async function bundleBoard() {
  const files = new Map();
  return addPage(files, await addScript(files, join(SCREENS, "main.tsx")), { base: "/assets/" });
}
