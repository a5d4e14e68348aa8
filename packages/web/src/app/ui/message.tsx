import type { JSX } from "preact";
import { forBoard } from "./advice.ts";

/** An error, a notice or a reason, as an operation words it. */
export function Message({ text }: { text: string }): JSX.Element {
  return <span class="plain">{forBoard(text).map((piece, index) => (index % 2 ? <code>{piece}</code> : piece))}</span>;
}
