// By default Ollama has a small context, and drops what does not fit. Here it gets room, or refuses.
import { APICallError } from "ai";
import { createOllama } from "ollama-ai-provider-v2";
import type { ProviderModel } from "./model.ts";
import { chooseProvider } from "./provider.ts";
import type { Settings } from "./settings.ts";

/** A context takes memory, and each new size loads the model again, so it starts here and doubles. */
const SMALLEST_CONTEXT = 16_384;
const REPLY_TOKENS = 8192;
/** From this version, Ollama can be told to refuse a prompt that it would cut. */
const FIRST_TO_REFUSE = "0.12.6";
/** Where Ollama cannot refuse, the guess has to be on the safe side. */
const BYTES_PER_TOKEN = { likely: 3, safe: 1.5 };
const OVERFLOW = /exceeds the (available )?context/;

interface Shown {
  parameters?: string;
  model_info?: Record<string, unknown>;
}

interface Message {
  tool_call_id?: string;
  tool_calls?: { id: string; function: { name: string } }[];
}

/** The provider cannot forbid cutting, turns thinking off, and does not say which tool a result is from. */
function chatBody({ think: _, ...body }: { think?: boolean; messages: Message[] }, context: number): string {
  const calls = body.messages.flatMap(({ tool_calls = [] }) => tool_calls);
  const names = new Map<string | undefined, string>(calls.map(({ id, function: { name } }) => [id, name]));
  const messages = body.messages.map((message) => ({ ...message, tool_name: names.get(message.tool_call_id) }));
  return JSON.stringify({ ...body, messages, truncate: false, shift: false, options: { num_ctx: context } });
}

/** The provider skips a line that holds an error, and fails on text in the last line. */
function mendLines(response: Response): Response {
  if (!response.ok || !response.body) return response;
  let rest = "";
  const lines = new TransformStream<string, string>({
    transform(text, controller) {
      const whole = (rest + text).split("\n");
      rest = whole.pop() as string;
      for (const line of whole.filter((line) => line.trim())) {
        const piece = JSON.parse(line);
        if (piece.error) throw new Error(piece.error);
        controller.enqueue(`${JSON.stringify({ ...piece, done: false })}\n`);
        if (piece.done)
          controller.enqueue(`${JSON.stringify({ ...piece, message: { role: "assistant", content: "" } })}\n`);
      }
    },
  });
  const body = response.body.pipeThrough(new TextDecoderStream()).pipeThrough(lines);
  return new Response(body.pipeThrough(new TextEncoderStream()), response);
}

/** Undefined if the server lacks Ollama's own API, as a gateway in front of it does. */
export async function openOllama(
  settings: Settings,
  send: typeof fetch,
  signal: AbortSignal | undefined,
): Promise<ProviderModel | undefined> {
  const { model, apiKey } = settings;
  const { baseURL } = chooseProvider({ ...settings, api: "ollama" });
  const headers: Record<string, string> = apiKey ? { authorization: `Bearer ${apiKey}` } : {};
  async function ask<Answer>(path: string, options?: RequestInit): Promise<Partial<Answer>> {
    const url = baseURL + path;
    const response = await send(url, { ...options, headers, signal }).catch((error) => {
      signal?.throwIfAborted();
      const message = `Ollama does not answer there (${error.cause?.code ?? error.message})`;
      throw new APICallError({ message, url, requestBodyValues: {}, isRetryable: true });
    });
    return (await response.json().catch(() => undefined)) ?? {};
  }
  const { version } = await ask<{ version: unknown }>("/version");
  if (typeof version !== "string" && settings.api !== "ollama") return undefined;
  const canRefuse = String(version ?? "").localeCompare(FIRST_TO_REFUSE, "en", { numeric: true }) >= 0;
  const { model_info: info, parameters } = await ask<Shown>("/show", {
    method: "POST",
    body: JSON.stringify({ model }),
  });
  const largest = Number(info?.[`${info["general.architecture"]}.context_length`]) || 8 * SMALLEST_CONTEXT;
  let context = Math.max(SMALLEST_CONTEXT, Number(/^num_ctx\s+(\d+)/m.exec(parameters ?? "")?.[1] ?? 0));

  const withRoom: typeof fetch = async (url, options) => {
    const sent = options?.body as string;
    const prompt = Buffer.byteLength(sent) / (canRefuse ? BYTES_PER_TOKEN.likely : BYTES_PER_TOKEN.safe);
    if (!canRefuse && prompt > largest) {
      const limit = `the model's context length of ${largest.toLocaleString("en")} tokens`;
      throw new Error(`The prompt may not fit ${limit}, and an Ollama older than ${FIRST_TO_REFUSE} would cut it`);
    }
    while (context < Math.min(prompt + REPLY_TOKENS, largest)) context *= 2;
    for (; ; context *= 2) {
      const response = await send(url, { ...options, body: chatBody(JSON.parse(sent), Math.min(context, largest)) });
      if (response.ok || context >= largest || !OVERFLOW.test(await response.clone().text()))
        return mendLines(response);
    }
  };
  return createOllama({ baseURL, headers, fetch: withRoom })(model);
}
