import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { DIALECTS, type Reply } from "./model-dialects.ts";

export interface ModelRequest {
  api: "responses" | "messages" | "chat" | "gemini";
  headers: object;
  body: object;
  /** The body as it was sent, for asking whether some text reached the model. */
  raw: string;
  /** What the conversation's tool calls returned, oldest first. */
  toolResults: string[];
}

export type Step = Reply | ((request: ModelRequest) => Reply | Promise<Reply>);

/** A step that keeps the model thinking until the test releases it. */
export function heldReply() {
  let release: (reply: Reply) => void;
  let arrive: (request: ModelRequest) => void;
  const reply = new Promise<Reply>((resolve) => {
    release = resolve;
  });
  const reached = new Promise<ModelRequest>((resolve) => {
    arrive = resolve;
  });
  const step: Step = (request) => {
    arrive(request);
    return reply;
  };
  return { step, reached, release };
}

/** An agent's interface also asks the model for titles, which must not use up the script. */
const isHousekeeping = (body) =>
  Boolean(body.output_config?.format ?? body.text?.format ?? body.generationConfig?.responseMimeType);

/** A model on loopback. Each request takes the script's next step, and `fallback` once the script has run out. */
export async function startModelServer() {
  const steps: Step[] = [];
  const server = createServer(async (incoming, response) => {
    // Gemini's paths name the model before the method.
    const dialect = DIALECTS[incoming.url.split("?")[0].replace(/^.*:/, ":")];
    const raw = await text(incoming).catch(() => "");
    if (!dialect || !raw) return void response.writeHead(404).end();

    const body = JSON.parse(raw);
    const request = { api: dialect.api, headers: incoming.headers, body, raw, toolResults: dialect.toolResults(body) };
    model.requests.push(request);
    const step = isHousekeeping(body) ? { text: '{"title":"Scripted"}' } : (steps.shift() ?? model.fallback);
    const reply = typeof step === "function" ? await step(request) : step;

    const streams = (body.stream || dialect.alwaysStreams) && !reply.status;
    response.writeHead(reply.status ?? 200, {
      "content-type": streams ? "text/event-stream" : "application/json",
      ...reply.headers,
    });
    if (streams) return void response.end(dialect.stream(reply, body));
    const error = { type: "scripted_error", message: "The scripted model refused.", ...reply.error };
    response.end(JSON.stringify(reply.status ? { type: "error", error } : dialect.whole(reply, body)));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  const model = {
    /** Without `/v1`. */
    url: `http://127.0.0.1:${server.address().port}`,
    requests: [] as ModelRequest[],
    fallback: { text: "Done." } as Step,
    script: (...more: Step[]) => void steps.push(...more),
    async close() {
      server.close();
      server.closeAllConnections();
      await once(server, "close");
    },
  };
  return model;
}
