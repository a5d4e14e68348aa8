import { type Advice, OpenMatesError, shorten, suggest } from "@openmates/sdk";
import { APICallError, type LanguageModel, RetryError } from "ai";
import type { Settings } from "./settings.ts";

/** A redirect would take the tasks, and Anthropic's key header, to a host that the user never named. */
const fetchDirectly: typeof fetch = (url, options) => fetch(url, { ...options, redirect: "manual" });

export async function openModel({ api, url: baseURL, model, apiKey }: Settings): Promise<LanguageModel> {
  if (api === "anthropic") {
    const { createAnthropic } = await import("@ai-sdk/anthropic");
    // Given no key, the provider would send ANTHROPIC_API_KEY to whatever host this is.
    return createAnthropic({ baseURL, apiKey: apiKey ?? "none", fetch: fetchDirectly })(model);
  }
  const { createOpenAICompatible } = await import("@ai-sdk/openai-compatible");
  return createOpenAICompatible({ name: "endpoint", baseURL, apiKey, includeUsage: true, fetch: fetchDirectly })(model);
}

/** The words go on the task, which shows no next step. */
function adviceFor(status = 0): [words: string, advice?: Advice] {
  if (status === 401 || status === 403)
    return ["Check the key.", suggest("To set another", "assistant.configure", { apiKey: null })];
  if (status === 429 || status >= 500) return ["Try again later."];
  return ["Check the endpoint and the model.", suggest("To see them", "assistant.show")];
}

/** The message goes on a task, and endpoints repeat the key that they refuse, whole or with its middle starred. */
export function modelFailure(thrown: unknown, { apiKey }: Settings): OpenMatesError {
  const error = RetryError.isInstance(thrown) ? thrown.lastError : thrown;
  const status = APICallError.isInstance(error) ? error.statusCode : undefined;
  const said = String((error as { message?: unknown } | null)?.message ?? error);
  const cleaned = (apiKey ? said.replaceAll(apiKey, "[key]") : said).slice(0, 2000).replace(/\S*\*{4}\S*/g, "[key]");
  const cause = shorten(cleaned.trim(), 500).replace(/\.$/, "") || "no reason given";
  const code = status && status >= 300 ? ` (HTTP ${status})` : "";
  const [words, advice] = adviceFor(status);
  return new OpenMatesError("AGENT_FAILED", `The assistant's model call failed${code}: ${cause}. ${words}`, advice);
}
