import { fail, type Session } from "@openmates/sdk";

export const APIS = ["openai", "anthropic"] as const;
export const DEFAULT_BUDGET = { maxSteps: 20, maxTokens: 200_000 };

/** Kept sealed on this device. It never enters a log, so no other member can point the assistant elsewhere. */
export interface Settings {
  api: (typeof APIS)[number];
  url: string;
  model: string;
  apiKey?: string;
  maxSteps: number;
  maxTokens: number;
}

const NAME = "assistant";

export function readSettings({ services, device }: Session): Promise<Settings | undefined> {
  return services.store.read((transaction) => device.vault.get<Settings>(transaction, NAME));
}

export function saveSettings({ services, device }: Session, settings: Settings | null): Promise<void> {
  return services.store.write(
    (transaction) => {
      // The key that this replaces must not linger in free pages.
      transaction.scrub();
      return transaction.write([[NAME, settings && device.vault.seal(NAME, settings)]]);
    },
    { durable: true },
  );
}

export function notConfigured(): never {
  return fail(
    "NOT_CONFIGURED",
    "The built-in assistant has no endpoint. There is no default, because task text goes there in the clear. " +
      "Set one with: openmates assistant configure --url URL --model MODEL",
  );
}
