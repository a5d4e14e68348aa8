import { readdir, readFile } from "node:fs/promises";
import type { ServerResponse } from "node:http";
import { extname, join } from "node:path";

const TYPES: Record<string, string> = {
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript; charset=utf-8",
  ".css": "text/css; charset=utf-8",
  ".svg": "image/svg+xml",
  ".woff2": "font/woff2",
};

/** Reads the app once, so that no request names a file on disk and an upgrade cannot change it under an open page. */
export async function loadAssets(folder: string): Promise<(path: string, response: ServerResponse) => void> {
  const files = new Map<string, Buffer>();
  for (const name of await readdir(folder)) {
    if (extname(name) in TYPES) files.set(`/assets/${name}`, await readFile(join(folder, name)));
  }
  return (path, response) => {
    const isAsset = path.startsWith("/assets/");
    const name = isAsset ? path : "/assets/index.html";
    const body = files.get(name);
    if (!body) return void response.writeHead(404).end();
    // Assets are named by their content.
    if (isAsset) response.setHeader("Cache-Control", "max-age=31536000, immutable");
    response.writeHead(200, { "Content-Type": TYPES[extname(name)] }).end(body);
  };
}
