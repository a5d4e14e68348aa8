/** A file's whole text, or null where there is no file. */
export type FileText = string | null;

/** Thrown by an edit that cannot be made safely. Whoever catches it puts the file's name before the message. */
export class UneditableError extends Error {}

export function lineEnding(text: FileText): string {
  return /\r?\n/.exec(text ?? "")?.[0] ?? "\n";
}

export function splice(text: string, start: number, end: number, insert = ""): string {
  return text.slice(0, start) + insert + text.slice(end);
}

/** Adds a block after a blank line, in such a way that `removeBlock` gives back exactly `text`. */
export function appendBlock(text: FileText, block: string): string {
  if (text === null) return `${block}\n`;
  const end = text.replace(/\r?\n$/, "").length;
  return splice(text, end, end, lineEnding(text).repeat(2) + block);
}

/** Removes whole lines with the blank line before them, and the file if `appendBlock` made it. */
export function removeBlock(text: string, start: number, end: number): FileText {
  const [head, tail] = [text.slice(0, start), text.slice(end)];
  if (head === "") return /^\r?\n$/.test(tail) ? null : tail.replace(/^(\r?\n){1,2}/, "");
  return head.replace(/(\r?\n){1,2}$/, "") + tail;
}
