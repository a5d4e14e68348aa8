import { type ReadonlySignal, signal } from "@preact/signals";
import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { route } from "../data/route.ts";
import { isNarrow } from "../phone/screen.ts";
import { useSheet } from "../phone/sheets.ts";
import { Submit, useSubmit } from "./form.tsx";
import { Button } from "./parts.tsx";

export type Close<Result> = (result?: Result) => void;

interface DialogOptions {
  label: string;
  kind?: "menu" | "palette" | "wide";
  /** A menu opens beside this. */
  anchor?: Element | null;
}

interface Opened extends DialogOptions {
  content: ComponentChildren;
  cancel(): void;
}

const opened = signal<Opened[]>([]);

export function closeDialogs(): void {
  for (const { cancel } of opened.peek()) cancel();
}

// Following a link closes every dialog, since it was about the previous screen.
route.subscribe(closeDialogs);

const MENU = { width: 280, height: 340, gap: 6 };

/** Shows a modal dialog, and resolves with what it closes with: undefined if it is dismissed. */
export function openDialog<Result>(
  options: DialogOptions,
  render: (close: Close<Result>) => ComponentChildren,
): Promise<Result | undefined> {
  return new Promise((resolve) => {
    const close: Close<Result> = (result) => {
      opened.value = opened.value.filter((other) => other !== own);
      // Focus must be back where it was before the caller goes on.
      queueMicrotask(() => resolve(result));
    };
    const own: Opened = { ...options, content: render(close), cancel: () => close() };
    opened.value = [...opened.value, own];
  });
}

function beside(anchor: Element): Record<string, string> {
  const { left, top, bottom } = anchor.getBoundingClientRect();
  const fitsBelow = bottom + MENU.height < innerHeight || top < MENU.height;
  return {
    margin: "0",
    left: `${Math.max(MENU.gap, Math.min(left, innerWidth - MENU.width - MENU.gap))}px`,
    top: fitsBelow ? `${bottom + MENU.gap}px` : "auto",
    bottom: fitsBelow ? "auto" : `${innerHeight - top + MENU.gap}px`,
  };
}

function Dialog({
  label,
  kind,
  anchor,
  content,
  cancel,
  children,
}: Opened & { children: ComponentChildren }): JSX.Element {
  const element = useRef<HTMLDialogElement>(null);
  const [style] = useState(() => (anchor ? beside(anchor) : undefined));
  useLayoutEffect(() => {
    const before = document.activeElement as HTMLElement | null;
    const dialog = element.current;
    dialog?.showModal();
    return () => {
      dialog?.close();
      before?.focus();
    };
  }, []);
  useSheet(cancel);
  // A stray click beside a form must not discard what was typed in it.
  const isMenu = !isNarrow.value && (kind === "menu" || kind === "palette");
  return (
    <dialog
      ref={element}
      class={kind}
      style={isNarrow.value ? undefined : style}
      aria-label={label}
      onCancel={cancel}
      onPointerDown={({ target }) => isMenu && target === element.current && cancel()}
    >
      {content}
      {children}
    </dialog>
  );
}

/** @param props.children - Stays usable: it goes into the top dialog, since all that is outside one is inert. */
export function Dialogs({ children }: { children: ComponentChildren }): ComponentChildren {
  const all = opened.value;
  if (all.length === 0) return children;
  return all.map((dialog) => (
    <Dialog key={dialog} {...dialog}>
      {dialog === all.at(-1) && children}
    </Dialog>
  ));
}

interface BodyProps {
  title: string;
  close(): void;
  closeLabel?: string;
  /** The buttons before the one that closes it. */
  actions?: ComponentChildren;
  children: ComponentChildren;
}

/** The layout of a dialog that shows something. */
export function DialogBody({ title, close, closeLabel = "Close", actions, children }: BodyProps): JSX.Element {
  return (
    <div class="dialog-body">
      <h2>{title}</h2>
      {children}
      <footer>
        {actions}
        <Button onClick={() => close()}>{closeLabel}</Button>
      </footer>
    </div>
  );
}

interface FormOptions {
  title: string;
  text?: ComponentChildren;
  /** Named inputs. */
  fields?: ComponentChildren;
  action: string;
  danger?: boolean;
  /** Takes the action's button away, while the fields say why it cannot work. */
  impossible?: ReadonlySignal<boolean>;
}

export type FormValues = Record<string, string>;
/**
 * Answers with something falsy to keep the dialog open, so that a refusal costs nothing that was typed.
 * @param first - The values that the form opened with.
 */
type OnSubmit<Result> = (values: FormValues, first: FormValues) => Result | undefined | Promise<Result | undefined>;

const valuesOf = (form: HTMLFormElement): FormValues => Object.fromEntries(new FormData(form)) as FormValues;

function Form<Result>(props: FormOptions & { submit: OnSubmit<Result>; close: Close<Result> }): JSX.Element {
  const { title, text, fields, action, danger, impossible, submit, close } = props;
  const [handlers, busy] = useSubmit(async (element) => {
    const result = await submit(valuesOf(element), first.current);
    if (result) close(result);
  });
  const form = useRef<HTMLFormElement>(null);
  const first = useRef<FormValues>({});
  useLayoutEffect(() => {
    first.current = valuesOf(form.current as HTMLFormElement);
  }, []);
  return (
    <form ref={form} class="dialog-body" {...handlers}>
      <h2>{title}</h2>
      {text && <p class="muted">{text}</p>}
      {fields}
      <footer>
        <Button onClick={() => close()}>Cancel</Button>
        {!impossible?.value && <Submit class={danger ? "danger" : "primary"} busy={busy} label={action} />}
      </footer>
    </form>
  );
}

export function askForm<Result>(options: FormOptions, submit: OnSubmit<Result>): Promise<Result | undefined> {
  return openDialog<Result>({ label: options.title }, (close) => <Form {...options} submit={submit} close={close} />);
}

export async function confirm(options: FormOptions): Promise<boolean> {
  return (await askForm(options, () => true)) ?? false;
}

/** Asks before something that cannot be undone. Its button repeats the question's first word. */
export function confirmLoss(title: string, text: string): Promise<boolean> {
  return confirm({ title, text, action: title.split(" ")[0] as string, danger: true });
}
