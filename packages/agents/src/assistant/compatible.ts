import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { wrapLanguageModel } from "ai";
import type { ProviderModel } from "./model.ts";
import { chooseProvider } from "./provider.ts";
import type { Settings } from "./settings.ts";

/** Ollama signs each piece of a reply on its OpenAI-compatible route. */
const OLLAMA_MARK = /"system_fingerprint":\s*"fp_ollama"/;

async function startOf(response: Response): Promise<string> {
  const reader = response.clone().body?.getReader();
  const first = await reader?.read();
  // This settles only once the other copy has been read too.
  reader?.cancel().catch(() => {});
  return new TextDecoder().decode(first?.value);
}

const REFUSES_REASONING = /reasoning_content.{0,80}(unsupported|not permitted)|not permitted.{0,80}reasoning_content/is;

/** Some servers need a model's reasoning back with its tool calls, and others refuse the field. */
function withAcceptedFields(send: typeof fetch): typeof fetch {
  let refuses = false;
  return async (url, options) => {
    if (!refuses) {
      const response = await send(url, options);
      refuses = [400, 422].includes(response.status) && REFUSES_REASONING.test(await response.clone().text());
      if (!refuses) return response;
    }
    const body = JSON.parse(options?.body as string);
    for (const message of body.messages) delete message.reasoning_content;
    return send(url, { ...options, body: JSON.stringify(body) });
  };
}

/**
 * A model on any OpenAI-compatible server. That route of Ollama's cuts a long prompt without a word, so Ollama is
 * asked on its own API: at once on its usual port, and elsewhere as soon as a reply gives it away.
 */
export async function openCompatible(settings: Settings, send: typeof fetch): Promise<ProviderModel> {
  /** Null once the server is known to lack Ollama's own API. */
  let ollama: ProviderModel | null | undefined;
  let isOllama = chooseProvider(settings).provider === "ollama";
  const sendChat = withAcceptedFields(send);
  const peeking: typeof fetch = async (url, options) => {
    const response = await sendChat(url, options);
    if (response.ok && ollama === undefined) isOllama = OLLAMA_MARK.test(await startOf(response));
    return response;
  };
  const { url: baseURL, apiKey, model } = settings;
  // Only under this name does the provider send back the thought signatures of a Gemini behind a gateway.
  const server = createOpenAICompatible({ name: "google", baseURL, apiKey, includeUsage: true, fetch: peeking });
  return wrapLanguageModel({
    model: server(model),
    middleware: {
      specificationVersion: "v3",
      async wrapStream({ doStream, params }) {
        const first = isOllama ? undefined : await doStream();
        if (isOllama && ollama === undefined)
          ollama = (await (await import("./ollama.ts")).openOllama(settings, send, params.abortSignal)) ?? null;
        if (!ollama) return first ?? doStream();
        first?.stream.cancel().catch(() => {});
        return ollama.doStream(params);
      },
    },
  });
}
