import { once } from "node:events";
import { createServer } from "node:http";
import { connect } from "node:net";
import { onTestFinished } from "vitest";

/** An office's proxy, until the test ends. It wants a password, and tunnels only to this computer. */
export async function officeProxy() {
  const tunnels: string[] = [];
  const sockets = new Set();
  const server = createServer((_request, response) => response.writeHead(405).end());
  server.on("connect", ({ url, headers }, client) => {
    sockets.add(client.on("error", () => {}));
    if (headers["proxy-authorization"] !== `Basic ${btoa("me:p@ss")}`) return client.end("HTTP/1.1 407 Who\r\n\r\n");
    const [host, port] = url.split(":");
    if (host !== "127.0.0.1") return client.end("HTTP/1.1 403 Forbidden\r\n\r\n");
    tunnels.push(url);
    const target = connect(Number(port), host, () => client.write("HTTP/1.1 200 OK\r\n\r\n"));
    sockets.add(target.on("error", () => client.destroy()));
    client.pipe(target).pipe(client);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    for (const socket of sockets) socket.destroy();
    server.close();
  });
  const host = `127.0.0.1:${server.address().port}`;
  return { host, url: `http://me:p%40ss@${host}`, tunnels };
}
