import type { Signal } from "@preact/signals";
import type { ComponentChildren, ComponentProps, JSX } from "preact";
import { useState } from "preact/hooks";
import { bind, discard } from "../data/drafts.ts";
import { submitOnModEnter } from "./keys.ts";

export function Field({ label, children }: { label: string; children: ComponentChildren }): JSX.Element {
  return (
    // biome-ignore lint/a11y/noLabelWithoutControl: the control is the child
    <label class="field">
      <span>{label}</span>
      {children}
    </label>
  );
}

export function Input({ label, ...input }: ComponentProps<"input"> & { label: string }): JSX.Element {
  return (
    <Field label={label}>
      <input {...input} />
    </Field>
  );
}

type AreaProps = ComponentProps<"textarea"> & { label: string };

export function TextArea({ label, ...area }: AreaProps): JSX.Element {
  return (
    <Field label={label}>
      <textarea {...area} />
    </Field>
  );
}

/**
 * A text area whose text outlasts its dialog. Whoever sends the text clears `kept`.
 * @param props.saved - The text that is being edited.
 */
export function DraftArea({
  kept,
  saved,
  ...area
}: AreaProps & { kept: Signal<string | undefined>; saved?: string }): JSX.Element {
  const value = kept.value ?? saved ?? "";
  return (
    <>
      <TextArea {...area} {...bind(kept)} value={value} />
      {saved !== undefined && value !== saved && (
        <button type="button" class="button small ghost" onClick={() => discard(kept)}>
          Discard my changes
        </button>
      )}
    </>
  );
}

export function Submit(props: { label: ComponentChildren; class?: string; busy?: boolean }): JSX.Element {
  return (
    <button type="submit" class={`button ${props.class ?? ""}`} aria-busy={props.busy}>
      {props.label}
    </button>
  );
}

export type SelectOption = [value: string, text: string | false | null | undefined];

interface SelectProps {
  label: string;
  name: string;
  /** One with no text is left out. */
  options: SelectOption[];
  /** The value that is chosen at first. */
  initial?: string | null;
  required?: boolean;
  onChange?(value: string): void;
}

export function Select({ label, options, initial, onChange, ...select }: SelectProps): JSX.Element {
  const [chosen, setChosen] = useState(initial);
  const shown = options.filter(([, text]) => text);
  function choose({ currentTarget: { value } }: { currentTarget: HTMLSelectElement }): void {
    setChosen(value);
    onChange?.(value);
  }
  return (
    <Field label={label}>
      <select {...select} onChange={choose}>
        {shown.map(([value, text]) => (
          <option key={value} value={value} selected={value === chosen}>
            {text}
          </option>
        ))}
      </select>
    </Field>
  );
}

/** A form's handlers, and whether it is being sent. It cannot be sent again meanwhile. */
export function useSubmit(submit: (form: HTMLFormElement) => Promise<unknown>): [handlers: object, busy: boolean] {
  const [busy, setBusy] = useState(false);
  async function onSubmit(event: SubmitEvent): Promise<void> {
    event.preventDefault();
    if (busy) return;
    setBusy(true);
    await submit(event.currentTarget as HTMLFormElement).finally(() => setBusy(false));
  }
  return [{ onSubmit, onKeyDown: submitOnModEnter }, busy];
}
