import { fetchWith } from "@openmates/proxy";
import type { Session } from "@openmates/sdk";
import type { LanguageModel, streamText } from "ai";
import { chooseProvider } from "./provider.ts";
import type { Settings } from "./settings.ts";

export type ProviderModel = Extract<LanguageModel, { specificationVersion: "v3" }>;

/** A model, with what each call to it must say. */
export interface OpenModel
  extends Pick<Parameters<typeof streamText>[0], "maxOutputTokens" | "providerOptions" | "includeRawChunks"> {
  model: ProviderModel;
  strictTools?: false;
}

/** A redirect would take the tasks, and the key's header, to a host that the user never named. */
function fetchFor({ services }: Session): typeof fetch {
  const send = fetchWith(services.computer?.env ?? {});
  return (url, options) => send(String(url), { ...options, redirect: "manual" });
}

/** Anthropic's API needs a limit on each reply, and thinking counts against it. The provider knows Claude's own. */
const REPLY_TOKENS = { roomy: 32_000, safe: 8192 };

/** Other makers' models on that API allow shorter replies, and so does an older Claude after a long prompt. */
const withinReplyLimit =
  (send: typeof fetch): typeof fetch =>
  async (url, options) => {
    const response = await send(url, options);
    if (response.status !== 400 || !(await response.clone().text()).includes("max_tokens")) return response;
    const body = JSON.parse(options?.body as string);
    if (body.max_tokens <= REPLY_TOKENS.safe) return response;
    return send(url, { ...options, body: JSON.stringify({ ...body, max_tokens: REPLY_TOKENS.safe }) });
  };

/** Loads only the provider that the endpoint needs. */
export async function openModel(session: Session, settings: Settings): Promise<OpenModel> {
  const { provider, baseURL } = chooseProvider(settings);
  const { model } = settings;
  const send = fetchFor(session);
  // Given no key, a provider would send the one in the environment to whatever host this is.
  const connection = { baseURL, apiKey: settings.apiKey ?? "none", fetch: send };
  if (provider === "openai") {
    const { createOpenAI } = await import("@ai-sdk/openai");
    return {
      model: createOpenAI(connection).responses(model),
      // With nothing stored, the model's reasoning comes encrypted, and goes back with the next step.
      providerOptions: { openai: { store: false } },
      // Otherwise the API makes every optional argument a required one.
      strictTools: false,
    };
  }
  if (provider === "anthropic") {
    const { createAnthropic } = await import("@ai-sdk/anthropic");
    return {
      model: createAnthropic({ ...connection, fetch: withinReplyLimit(send) })(model),
      maxOutputTokens: model.includes("claude-") ? undefined : REPLY_TOKENS.roomy,
      // While its thinking is hidden, Claude sends only pings, and those are no silence.
      includeRawChunks: true,
    };
  }
  if (provider === "gemini") {
    const { createGoogleGenerativeAI } = await import("@ai-sdk/google");
    return { model: createGoogleGenerativeAI(connection)(model) };
  }
  return { model: await (await import("./compatible.ts")).openCompatible(settings, send) };
}
