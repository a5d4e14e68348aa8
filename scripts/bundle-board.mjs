import { hash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { basename, extname, join } from "node:path";
import { rolldown } from "rolldown";
import { root } from "./workspace.mjs";

const WEB = join(root, "packages", "web");
const APP = join(WEB, "src", "app");
const FONTS = join(WEB, "node_modules", "@fontsource-variable", "inter");

/** The board's files for the browser, by name. All but index.html are named by their content. */
export async function bundleBoard() {
  const files = new Map();
  const add = (name, content) => {
    const hashed = `${basename(name, extname(name))}-${hash("sha256", content).slice(0, 8)}${extname(name)}`;
    files.set(hashed, content);
    return `/assets/${hashed}`;
  };

  const bundler = await rolldown({
    cwd: root,
    input: join(APP, "main.tsx"),
    platform: "browser",
  });
  const { output } = await bundler.generate({
    minify: true,
    entryFileNames: "[name]-[hash].js",
  });
  await bundler.close();
  for (const { fileName, code } of output) files.set(fileName, code);
  const entry = output.find(({ isEntry }) => isEntry);

  const styles = readdirSync(APP, { recursive: true })
    .filter((name) => name.endsWith(".css"))
    .sort()
    .map((name) => readFileSync(join(APP, name), "utf8"))
    .join("\n")
    .replace(/inter-[\w-]+\.woff2/g, (font) => add(font, readFileSync(join(FONTS, "files", font))));
  files.set("inter-license.txt", readFileSync(join(FONTS, "LICENSE")));

  const links = [
    `<link rel="icon" href="${add("icon.svg", readFileSync(join(APP, "icon.svg")))}">`,
    `<link rel="stylesheet" href="${add("styles.css", `@layer base, parts;\n${styles}`)}">`,
    ...entry.imports.map((name) => `<link rel="modulepreload" href="/assets/${name}">`),
    `<script type="module" src="/assets/${entry.fileName}"></script>`,
  ];
  return files.set(
    "index.html",
    readFileSync(join(APP, "index.html"), "utf8").replace("</head>", `${links.join("")}</head>`),
  );
}
