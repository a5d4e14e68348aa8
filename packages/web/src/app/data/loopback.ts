import { SUBPROTOCOL, type UploadHeader } from "../../shared/wire.ts";
import { closed, errorOf, opened, receive, requireOpen, setChannel } from "./connection.ts";

const SECRET_KEY = "secret";
const TICKET_KEY = "ticket";

let socket: WebSocket;
let settled: Promise<unknown>;
let secret: string;

function takeKeyFromAddress(): string | undefined {
  const [, kind, given] = /^#(key|ticket)=([\w-]+)$/.exec(location.hash) ?? [];
  if (given) history.replaceState(null, "", location.pathname + location.search);
  if (kind !== "ticket") return given;
  // The browser's history may bring back a ticket that this browser has already used.
  const kept = localStorage.getItem(SECRET_KEY);
  return localStorage.getItem(TICKET_KEY) === given && kept ? kept : `${given}.${crypto.randomUUID()}`;
}

async function post(path: string, body: BodyInit, headers?: Record<string, string>): Promise<Response> {
  requireOpen();
  const signed = { ...headers, Authorization: `Bearer ${secret}` };
  const response = await fetch(`/api/${path}`, { method: "POST", body, headers: signed });
  if (!response.ok) throw errorOf(await response.json());
  return response;
}

function addFiles(input: Record<string, unknown>, files: File[]): Promise<unknown> {
  const header: UploadHeader = { input, files: files.map(({ name, size }) => ({ name, size })) };
  const start = new Blob([JSON.stringify(header)]);
  return post("upload", new Blob([start, ...files]), { "X-Header-Bytes": String(start.size) });
}

function dial(): void {
  secret = takeKeyFromAddress() ?? localStorage.getItem(SECRET_KEY) ?? "none";
  socket = new WebSocket(`ws://${location.host}/api/socket`, [SUBPROTOCOL, secret]);
  socket.onopen = () => {
    // For this launch's other tabs. Only a key that worked is kept, since any site can link here with a wrong one.
    localStorage.setItem(SECRET_KEY, secret);
    const [ticket = "", own] = secret.split(".");
    if (own) localStorage.setItem(TICKET_KEY, ticket);
    opened();
  };
  socket.onmessage = ({ data }) => receive(JSON.parse(data));
  socket.onclose = closed;
  settled = new Promise((resolve) => {
    for (const event of ["open", "close"]) socket.addEventListener(event, resolve);
  });
}

// Whoever holds the port now may not be the board, so only a new launch's secret brings the page back.
function resume(): void {
  if (socket.readyState === WebSocket.CLOSED) dial();
  else takeKeyFromAddress();
}

/** Connects the page to the `openmates ui` that served it. */
export function connectToLoopback(): void {
  setChannel({
    device: "computer",
    ready: () => settled,
    send: (message) => socket.send(JSON.stringify(message)),
    addFiles,
    getFile: async (input) => (await post("download", JSON.stringify(input))).blob(),
    lostMessage: "The board lost its connection to openmates ui. Is it still running?",
  });
  dial();
  addEventListener("hashchange", resume);
  addEventListener("storage", ({ key }) => key === SECRET_KEY && resume());
}
