/**
 * The tunnel's end inside a sandbox, as a program for Node. It closes its output once the ports are open.
 * A request for `/PORT` is a connection to this computer's port. One for `/accept` is answered when this computer
 * connects to the sandbox's own.
 */
export const TUNNEL_PROGRAM = `
const { once } = require("node:events");
const fs = require("node:fs");
const net = require("node:net");
const { Duplex } = require("node:stream");

const { folder, reach, own, expose } = JSON.parse(process.argv[2]);
const loopback = [{ address: "127.0.0.1", family: 4 }, { address: "::1", family: 6 }];
const base = folder + "/" + require("node:crypto").randomUUID();
require("node:child_process").execFileSync("mkfifo", [base + ".in", base + ".out"], { stdio: "ignore" });
const open = (suffix, readable) => new net.Socket({ fd: fs.openSync(base + suffix, "r+"), readable, writable: !readable });
const pipes = Duplex.from({ readable: open(".in", true), writable: open(".out", false) });
const session = require("node:http2").connect("http://tunnel", { createConnection: () => pipes });
session.on("close", () => process.exit());
fs.writeFileSync(base + ".ready", "");

const request = (path) => session.request({ ":method": "POST", ":path": "/" + path }).on("error", () => {});

function join(socket, stream) {
  socket.on("error", () => stream.destroy());
  stream.on("close", () => socket.destroySoon());
  socket.pipe(stream).pipe(socket);
}

function accept() {
  const stream = request("accept").on("response", () => {
    accept();
    const lookup = (_host, _options, found) => found(null, loopback);
    join(net.connect({ port: own, lookup, autoSelectFamily: true, allowHalfOpen: true, noDelay: true }), stream);
  });
}

async function listen(port, { address, family }) {
  const server = net.createServer({ allowHalfOpen: true, noDelay: true }, (socket) => join(socket, request(port)));
  await once(server.listen(port, address), "listening").catch(({ code }) => {
    if (family === 4) fs.writeSync(1, "Port " + port + " cannot be opened in the sandbox: " + code + ".\\n");
  });
}

if (expose) accept();
const greeted = once(session, "remoteSettings", { signal: AbortSignal.timeout(30000) });
Promise.all([greeted, ...reach.flatMap((port) => loopback.map((host) => listen(port, host)))]).then(() => {
  fs.closeSync(1);
  // Node would take the next socket for its output.
  fs.openSync("/dev/null", "w");
});
`;
