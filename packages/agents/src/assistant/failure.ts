import { type Advice, OpenMatesError, shorten, suggest } from "@openmates/sdk";
import { APICallError, RetryError } from "ai";
import type { Settings } from "./settings.ts";

/** The words in an error's body. Gemini's may be a list, Ollama's `error` is text, and other servers say `detail`. */
function wordsIn(body: unknown): string | undefined {
  if (Array.isArray(body)) return wordsIn(body[0]);
  if (typeof body !== "object" || body === null) return typeof body === "string" ? body : undefined;
  const { message, error, detail } = body as Record<string, unknown>;
  return wordsIn(error) ?? wordsIn(message) ?? wordsIn(detail);
}

function parsed(body = ""): unknown {
  try {
    return JSON.parse(body);
  } catch {
    return undefined;
  }
}

/** The words go on the task, which shows no next step. */
function adviceFor(status: number, cause: string): [words: string, advice?: Advice] {
  // Gemini answers a wrong key with 400.
  if (status === 401 || status === 403 || (status === 400 && /API key/i.test(cause)))
    return ["Check the key.", suggest("To set another", "assistant.configure", { apiKey: null })];
  if (cause.includes("v1/responses"))
    return ["This model needs the Responses API.", suggest("To use it", "assistant.configure", { api: "responses" })];
  if (/not support tools|context (length|size|window)|prompt is too long|more system memory/i.test(cause))
    return ["This needs another model.", suggest("To set one", "assistant.configure", { model: null })];
  if (status === 429 || status >= 500) return ["Try again later."];
  return ["Check the endpoint and the model.", suggest("To see them", "assistant.show")];
}

/** The message goes on a task, and endpoints repeat the key that they refuse, whole or with its middle starred. */
export function modelFailure(thrown: unknown, { apiKey }: Settings): OpenMatesError {
  const error = RetryError.isInstance(thrown) ? thrown.lastError : thrown;
  const call = APICallError.isInstance(error) ? error : undefined;
  const status = call?.statusCode ?? 0;
  const said = (status >= 300 && wordsIn(parsed(call?.responseBody))) || (wordsIn(error) ?? String(error));
  const cleaned = (apiKey ? said.replaceAll(apiKey, "[key]") : said).slice(0, 2000).replace(/\S*\*{4}\S*/g, "[key]");
  const cause = shorten(cleaned.trim(), 500).replace(/\.$/, "") || "no reason given";
  const code = status >= 300 ? ` (HTTP ${status})` : "";
  const [words, advice] = adviceFor(status, cause);
  return new OpenMatesError("AGENT_FAILED", `The assistant's model call failed${code}: ${cause}. ${words}`, advice);
}
