import type { Notice } from "@openmates/sdk";
import { signal } from "@preact/signals";
import { CircleAlert, CircleCheck, TriangleAlert, X } from "lucide-preact";
import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { Message } from "./message.tsx";

interface Toast {
  tone: "good" | "warn" | "bad";
  message: string;
  action?: { label: string; run(): unknown };
}

const SHOWN_MS = { good: 5000, bad: 12_000 };
const ICONS = { good: CircleCheck, warn: TriangleAlert, bad: CircleAlert };
const toasts = signal<Toast[]>([]);

function dismiss(toast: Toast): void {
  toasts.value = toasts.value.filter((other) => other !== toast);
}

/** A warning, such as a replaced edit, stays until it is dismissed. So does an error with a command to run. */
function show(toast: Toast): undefined {
  const kept = toasts.value.filter(({ message, tone }) => message !== toast.message && tone !== "good");
  toasts.value = [...kept, toast];
  if (toast.tone === "bad" && toast.message.includes("openmates ")) return;
  if (toast.tone !== "warn") setTimeout(dismiss, SHOWN_MS[toast.tone], toast);
}

export const showDone = (message: string, action?: Toast["action"]): undefined =>
  show({ tone: "good", message, action });
export const showError = ({ message }: Error): undefined => show({ tone: "bad", message });

const warnedOf = new Set<string>();

/** A read repeats its warnings each time it runs again, and once is enough. */
export function showNotice({ kind, message }: Notice): void {
  if (warnedOf.has(message)) return;
  if (kind === "warning" || kind === "unreadable") warnedOf.add(message);
  show({ tone: kind === "info" ? "good" : "warn", message });
}

export async function copy(text: string, what: string): Promise<void> {
  await navigator.clipboard.writeText(text).then(() => showDone(`Copied ${what}.`), showError);
}

export function Toasts(): JSX.Element {
  const region = useRef<HTMLElement>(null);
  // Showing it again lifts it above any dialog that has opened since.
  useLayoutEffect(() => {
    region.current?.hidePopover();
    region.current?.showPopover();
  }, [toasts.value]);
  return (
    <section ref={region} popover="manual" class="toasts" aria-label="Messages" aria-live="polite">
      {toasts.value.map((toast) => {
        const Icon = ICONS[toast.tone];
        const choose = (): void => {
          dismiss(toast);
          toast.action?.run();
        };
        return (
          <div key={toast} class={`floating-bar toast ${toast.tone}`} role={toast.tone === "good" ? "status" : "alert"}>
            <Icon />
            <p>
              <Message text={toast.message} />
            </p>
            {toast.action && (
              <button type="button" class="button small" onClick={choose}>
                {toast.action.label}
              </button>
            )}
            <button type="button" class="icon-button" aria-label="Dismiss" onClick={() => dismiss(toast)}>
              <X />
            </button>
          </div>
        );
      })}
    </section>
  );
}
