// What makes the app installable, and able to open with no network.
import { hash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { addScript } from "./bundle-board.mjs";
import { root } from "./workspace.mjs";

const SOURCE = join(root, "packages", "app", "src");
const ICONS = join(SOURCE, "page", "icons");
const GROUND = { light: "#ffffff", dark: "#131419" };

const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "worker-src 'self'",
  "manifest-src 'self'",
  "style-src 'self'",
  "font-src 'self'",
  "img-src 'self' blob:",
  // Only the worker talks to a relay, and a page's policy does not bind a worker.
  "connect-src 'none'",
  "base-uri 'none'",
  "form-action 'none'",
  "require-trusted-types-for 'script'",
  "trusted-types own-scripts",
];

const MANIFEST = {
  name: "OpenMates",
  description: "An end-to-end-encrypted task board for people and coding agents",
  start_url: "./",
  scope: "./",
  display: "standalone",
  background_color: GROUND.light,
  theme_color: GROUND.light,
  icons: [
    { src: "icon-192.png", sizes: "192x192", type: "image/png" },
    { src: "icon-512.png", sizes: "512x512", type: "image/png" },
    { src: "icon-maskable.png", sizes: "512x512", type: "image/png", purpose: "maskable" },
  ],
};

export const HEAD = [
  `<meta http-equiv="Content-Security-Policy" content="${POLICY.join("; ")}">`,
  '<meta name="referrer" content="no-referrer">',
  '<meta name="robots" content="noindex">',
  ...Object.entries(GROUND).map(
    ([scheme, colour]) => `<meta name="theme-color" content="${colour}" media="(prefers-color-scheme: ${scheme})">`,
  ),
  '<link rel="manifest" href="./manifest.json">',
  '<link rel="apple-touch-icon" href="./icon-maskable.png">',
];

async function serviceWorkerCode() {
  const input = join(SOURCE, "service-worker", "main.ts");
  return (await addScript(new Map(), input, { format: "iife", codeSplitting: false })).code;
}

/** Adds the manifest, the icons, and a service worker that keeps every file. Call it last. */
export async function makeInstallable(files) {
  for (const name of readdirSync(ICONS)) files.set(name, readFileSync(join(ICONS, name)));
  files.set("manifest.json", JSON.stringify(MANIFEST));

  const code = await serviceWorkerCode();
  const kept = [...files.keys()].filter((name) => name !== "index.html").sort();
  const hashes = Object.fromEntries(kept.map((name) => [name, `sha256-${hash("sha256", files.get(name), "base64")}`]));
  const version = hash("sha256", JSON.stringify([files.get("index.html"), hashes, code])).slice(0, 16);
  const page = files.get("index.html").replace("</head>", `<meta name="version" content="${version}"></head>`);
  files.set("index.html", page);
  return files.set("sw.js", `const BUILD = ${JSON.stringify({ version, page, files: hashes })};\n${code}`);
}
