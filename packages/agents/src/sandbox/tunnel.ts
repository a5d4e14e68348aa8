import { once } from "node:events";
import {
  closeSync,
  constants,
  type FSWatcher,
  fstatSync,
  mkdirSync,
  openSync,
  readlinkSync,
  unlinkSync,
  watch,
} from "node:fs";
import { createServer as createHttp2Server, type ServerHttp2Stream } from "node:http2";
import { connect, createServer, type LookupFunction, Socket } from "node:net";
import { join } from "node:path";
import { Duplex } from "node:stream";
import { fail } from "@openmates/sdk";
import { PrivateFolder } from "../system/private-folder.ts";
import { shellWord } from "../system/shell-word.ts";
import type { Ports } from "./ports.ts";
import { TUNNEL_PROGRAM } from "./tunnel-program.ts";

/** Every Codex run can write `/tmp`, and none may use or change another's tunnel. */
const PARENT = "/var/tmp";
const STREAM_OPTIONS = { allowHalfOpen: true, noDelay: true };

/** A server may listen on either address. */
const loopback: LookupFunction = (_host, _options, found) =>
  found(null, [
    { address: "127.0.0.1", family: 4 },
    { address: "::1", family: 6 },
  ]);

/** A sandbox names the file, so it may be a link or anything else. */
function openPipe(path: string, readable: boolean): Socket {
  const { O_RDONLY, O_WRONLY, O_NONBLOCK, O_NOFOLLOW } = constants;
  const fd = openSync(path, (readable ? O_RDONLY : O_WRONLY) | O_NONBLOCK | O_NOFOLLOW);
  if (fstatSync(fd).isFIFO()) return new Socket({ fd, readable, writable: !readable });
  closeSync(fd);
  throw new Error(`${path} is not a pipe.`);
}

/**
 * Carries a run's ports into Linux sandboxes, each of which has a loopback of its own. It is HTTP/2 over named pipes,
 * since Codex and Claude Code let a command open no Unix socket. This end alone decides which ports are reached.
 */
export class Tunnel {
  /** A sandbox must be able to read this folder, and not to change it. */
  readonly folder: PrivateFolder = new PrivateFolder(PARENT);
  /** The folder in it that a sandbox must be able to write. */
  readonly pipes: string = join(this.folder.path, "pipes");
  /** A line of shell that opens the ports for the commands after it. Outside a sandbox it does nothing. */
  readonly script: string;
  readonly #ports: Ports;
  readonly #watcher: FSWatcher;
  readonly #open = new Set<Duplex>();
  readonly #server = createHttp2Server().on("stream", (stream: ServerHttp2Stream, headers) =>
    this.#serve(stream, headers[":path"]),
  );
  readonly #listener = createServer(STREAM_OPTIONS, (socket) => {
    this.#callers.push(this.#track(socket));
    this.#answerCaller();
  });
  /** Connections from this computer that wait for the sandbox. */
  readonly #callers: Socket[] = [];
  #accepting: ServerHttp2Stream | undefined;

  private constructor(ports: Ports) {
    this.#ports = ports;
    mkdirSync(this.pipes);
    const program = this.folder.write("tunnel.cjs", TUNNEL_PROGRAM);
    const start = [process.execPath, program, JSON.stringify({ ...ports, folder: this.pipes })]
      .map(shellWord)
      .join(" ");
    const isInside = `[ "$(readlink /proc/self/ns/net)" != ${shellWord(readlinkSync("/proc/self/ns/net"))} ]`;
    // The substitution waits until the program closes its output, and leaves the shell no job to wait for.
    this.script = `if ${isInside}; then printf %s "$(NODE_OPTIONS= ${start} </dev/null 2>/dev/null &)" >&2; fi\n`;
    this.#watcher = watch(this.pipes, (_event, name) => {
      if (name?.endsWith(".ready")) this.#admit(join(this.pipes, name.slice(0, -".ready".length)));
    }).on("error", () => {});
  }

  static async open(ports: Ports): Promise<Tunnel> {
    const tunnel = new Tunnel(ports);
    if (ports.expose)
      await once(tunnel.#listener.listen(ports.own, "127.0.0.1"), "listening").catch(({ code }) => {
        tunnel.close();
        fail("INVALID_STATE", `Port ${ports.own} cannot be listened on: ${code}.`);
      });
    return tunnel;
  }

  close(): void {
    this.#watcher.close();
    this.#listener.close();
    for (const stream of this.#open) stream.destroy();
    this.folder.remove();
  }

  #track<Stream extends Duplex>(stream: Stream): Stream {
    this.#open.add(stream);
    return stream.on("error", () => {}).on("close", () => this.#open.delete(stream));
  }

  #admit(base: string): void {
    let readable: Socket | undefined;
    try {
      readable = this.#track(openPipe(`${base}.out`, true));
      const writable = this.#track(openPipe(`${base}.in`, false));
      for (const suffix of ["out", "in", "ready"]) unlinkSync(`${base}.${suffix}`);
      readable.on("close", () => writable.destroy());
      this.#server.emit("connection", this.#track(Duplex.from({ readable, writable })));
    } catch {
      // Its command has ended, or the event was for the files' removal.
      readable?.destroy();
    }
  }

  #serve(stream: ServerHttp2Stream, path: string | undefined): void {
    this.#track(stream);
    const port = this.#ports.reach.find((reached) => path === `/${reached}`);
    if (port) this.#join(connect({ ...STREAM_OPTIONS, port, lookup: loopback, autoSelectFamily: true }), stream);
    else if (path !== "/accept") stream.destroy();
    else {
      this.#accepting = stream;
      this.#answerCaller();
    }
  }

  #answerCaller(): void {
    const stream = this.#accepting;
    const caller = stream && !stream.closed && !stream.destroyed && this.#callers.shift();
    if (!caller) return;
    this.#accepting = undefined;
    this.#join(caller, stream);
  }

  #join(socket: Socket, stream: ServerHttp2Stream): void {
    this.#track(socket).on("error", () => stream.destroy());
    stream.on("close", () => socket.destroySoon());
    if (stream.closed || stream.destroyed) return void socket.destroy();
    stream.respond();
    if (socket.destroyed) stream.end();
    else socket.pipe(stream).pipe(socket);
  }
}
