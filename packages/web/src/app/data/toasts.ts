import type { NextStep, Notice } from "@openmates/sdk";
import { signal } from "@preact/signals";

interface Toast {
  tone: "good" | "warn" | "bad";
  message: string;
  next?: NextStep;
  action?: { label: string; run(): unknown };
}

const SHOWN_MS = { good: 5000, bad: 12_000, step: 60_000 };
export const toasts = signal<Toast[]>([]);

export function dismiss(toast: Toast): void {
  toasts.value = toasts.value.filter((other) => other !== toast);
}

/** A warning, such as a replaced edit, stays until it is dismissed. Anything with a step to take stays longer. */
function show(toast: Toast): undefined {
  const kept = toasts.value.filter(({ message, tone }) => message !== toast.message && tone !== "good");
  toasts.value = [...kept, toast];
  if (toast.tone !== "warn") setTimeout(dismiss, SHOWN_MS[toast.next?.operation ? "step" : toast.tone], toast);
}

export const showDone = (message: string, action?: Toast["action"]): undefined =>
  show({ tone: "good", message, action });
export const showError = ({ message, next }: Omit<Toast, "tone">): undefined => show({ tone: "bad", message, next });

const warnedOf = new Set<string>();

/** Shows each warning only once, because a query repeats its warnings every time it runs. */
export function showNotice({ kind, message, next }: Notice): void {
  if (warnedOf.has(message)) return;
  if (kind === "warning" || kind === "unreadable") warnedOf.add(message);
  show({ tone: kind === "info" ? "good" : "warn", message, next });
}

export async function copy(text: string, what: string): Promise<void> {
  await navigator.clipboard.writeText(text).then(() => showDone(`Copied ${what}.`), showError);
}
