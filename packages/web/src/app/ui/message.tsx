import type { NextStep } from "@openmates/sdk";
import type { JSX } from "preact";
import { commandFor, screenFor } from "../data/advice.ts";
import { inBrowser } from "../data/connection.ts";

export function Command({ name, input }: { name: string; input?: NextStep["input"] }): JSX.Element {
  return (
    <>
      <code>{commandFor(name, input)}</code>
      {inBrowser() && " on a computer"}
    </>
  );
}

/** A button where the board can take the step, and otherwise a command. A flag to add means nothing here. */
function Step({ next }: { next?: NextStep | null }): JSX.Element | null {
  if (!next?.operation) return null;
  const screen = screenFor(next);
  return screen ? (
    <a class="button small step" href={screen.href} title={next.purpose}>
      {screen.label}
    </a>
  ) : (
    <span>
      {" "}
      {next.purpose}: <Command name={next.operation} input={next.input} />
    </span>
  );
}

/** An error, a notice or a reason, with its next step. */
export function Message({ text, next }: { text?: string | null; next?: NextStep | null }): JSX.Element {
  return (
    <>
      <span class="plain">{text}</span>
      <Step next={next} />
    </>
  );
}
