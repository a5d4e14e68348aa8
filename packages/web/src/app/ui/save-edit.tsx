import { hasCode } from "@openmates/protocol/errors";
import { refresh } from "../data/revision.ts";
import { showError } from "../data/toasts.ts";
import { confirm } from "./dialog.tsx";

interface Edit<Stored, Result> {
  /** The record as it was when the user began to edit. */
  began: Stored;
  /** The parts that the user changed, by name, and how each reads in a record. */
  changed: Record<string, (stored: Stored) => string>;
  read(): Promise<Stored>;
  /** Writes only the changed parts. If the operation can, it refuses when the record is no longer `latest`. */
  write(latest: Stored): Promise<Result>;
}

const MOST_TRIES = 5;

function mayReplace(theirs: [part: string, text: string][]): Promise<boolean> {
  const fields = theirs.map(([part, text]) => (
    <div key={part} class="field">
      <span>{part}</span>
      <pre>{text || "(empty)"}</pre>
    </div>
  ));
  const text = "Yours is not saved yet. It now reads:";
  return confirm({ title: "Someone changed this while you edited it", text, fields, action: "Replace it with mine" });
}

async function save<Stored, Result>({ began, changed, read, write }: Edit<Stored, Result>) {
  let seen = began;
  for (let tries = 1; ; tries++) {
    const latest = await read();
    const clashes = Object.entries(changed).filter(([, textOf]) => textOf(latest) !== textOf(seen));
    seen = latest;
    if (clashes.length > 0) {
      if (await mayReplace(clashes.map(([part, textOf]) => [part, textOf(latest)]))) continue;
      return undefined;
    }
    try {
      return await write(latest);
    } catch (error) {
      if (!hasCode(error, "VERSION_CONFLICT") || tries >= MOST_TRIES) throw error;
    }
  }
}

/** As `act`, for a form that edits a record: it asks before it replaces what someone else has written meanwhile. */
export function saveEdit<Stored, Result>(edit: Edit<Stored, Result>): Promise<Result | undefined> {
  return save(edit).catch(showError).finally(refresh);
}
