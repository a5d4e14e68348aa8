// From a checkout, after `npm run build`, with `openmates relay serve` running: node examples/browser/serve.mjs
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";

const sdk = import.meta.resolve("openmates-tasks/browser");

const server = createServer(async ({ url }, response) => {
  const [, inSdk, script] = /^\/(sdk\/)?([\w-]+\.mjs)$/.exec(url) ?? [];
  const file = new URL(script ?? "index.html", inSdk ? sdk : import.meta.url);
  const content = await readFile(file).catch(() => null);
  response.writeHead(content ? 200 : 404, { "content-type": script ? "text/javascript" : "text/html" }).end(content);
});
server.listen(Number(process.argv[2] ?? 8480), "127.0.0.1", () => {
  console.log(`Open http://127.0.0.1:${server.address().port}`);
});
