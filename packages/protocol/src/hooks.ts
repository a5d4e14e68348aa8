import * as z from "zod/mini";
import { field } from "./changes.ts";
import { lazy } from "./lazy.ts";

export const HOOK_LIMITS = {
  bodyBytes: 192 * 1024,
  perProject: 100,
  heldPerHook: 200,
  heldPerProject: 1000,
  heldSeconds: 7 * 24 * 60 * 60,
  perReply: 20,
} as const;

/** A delivery needs one of these. */
export const SIGNATURE_HEADERS = [
  "webhook-signature",
  "svix-signature",
  "x-hub-signature-256",
  "x-hub-signature",
  "stripe-signature",
  "x-slack-signature",
  "linear-signature",
  "sentry-hook-signature",
  "x-pagerduty-signature",
  "circleci-signature",
  "x-shopify-hmac-sha256",
] as const;

/** The only other headers of a delivery that the relay keeps. */
export const DELIVERY_HEADERS = [
  "webhook-id",
  "webhook-timestamp",
  "svix-id",
  "svix-timestamp",
  "x-slack-request-timestamp",
  "x-github-event",
] as const;

export interface Delivery {
  /** By the relay's clock. */
  receivedAt: number;
  headers: Partial<Record<(typeof SIGNATURE_HEADERS | typeof DELIVERY_HEADERS)[number], string>>;
  body: Uint8Array;
}

export interface HeldDelivery {
  id: number;
  hook: string;
  sealed: Uint8Array;
}

export function hookPath(project: string, hook: string): string {
  return `/v1/logs/${project}/hooks/${hook}`;
}

/** `take` waits for the oldest deliveries of some hooks, which stay until a `drop`. `key` is what they are sealed to. */
export const hookRequestSchema = lazy(() => {
  const hook = field.intent();
  const hooks = z.array(hook).check(z.maxLength(HOOK_LIMITS.perProject));
  return z.union([
    z.object({ action: z.literal("open"), hook, key: field.wrapKey() }),
    z.object({ action: z.literal("close"), hook }),
    z.object({ action: z.literal("take"), hooks }),
    z.object({ action: z.literal("list"), hooks }),
    z.object({ action: z.literal("drop"), ids: z.array(field.count()).check(z.maxLength(HOOK_LIMITS.perReply)) }),
  ]);
});

export const heldSchema = lazy(() =>
  z.object({
    held: z.array(z.object({ id: field.count(), hook: field.intent() })).check(z.maxLength(HOOK_LIMITS.heldPerProject)),
  }),
);

export type HookRequest = z.infer<ReturnType<typeof hookRequestSchema>>;
