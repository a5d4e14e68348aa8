import { CircleAlert, CircleCheck, TriangleAlert, X } from "lucide-preact";
import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { dismiss, toasts } from "../data/toasts.ts";
import { Message } from "../ui/message.tsx";

const ICONS = { good: CircleCheck, warn: TriangleAlert, bad: CircleAlert };

/** Earlier ones show again as these are dismissed. */
const MOST_SHOWN = 2;

export function Toasts(): JSX.Element {
  const region = useRef<HTMLElement>(null);
  // After the dialog that holds it has opened, so that it lies above that.
  useLayoutEffect(() => queueMicrotask(() => region.current?.showPopover()), []);
  const earlier = toasts.value.length - MOST_SHOWN;
  return (
    <section ref={region} popover="manual" class="toasts" aria-label="Messages" aria-live="polite">
      {earlier > 0 && (
        <button type="button" class="button small" onClick={() => (toasts.value = [])}>
          Dismiss all, and {earlier} earlier
        </button>
      )}
      {toasts.value.slice(-MOST_SHOWN).map((toast) => {
        const Icon = ICONS[toast.tone];
        const choose = (): void => {
          dismiss(toast);
          toast.action?.run();
        };
        return (
          <div
            key={toast}
            class={`row floating-bar toast ${toast.tone}`}
            role={toast.tone === "good" ? "status" : "alert"}
          >
            <Icon />
            <p class="grow">
              <Message text={toast.message} next={toast.next} />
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
