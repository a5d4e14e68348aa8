import { fail } from "@openmates/protocol";
import { appendBlock, type FileText, lineEnding, removeBlock, splice, UneditableError } from "./text-blocks.ts";

const MARKER = /^<!-- openmates:([\w-]+):(start|end) -->[ \t]*$/gm;

const marker = (name: string, side: "start" | "end"): string => `<!-- openmates:${name}:${side} -->`;

function locate(text: string, name: string): { start: number; end: number; body: string } | null {
  const [first, last, extra] = [...text.matchAll(MARKER)].filter((match) => match[1] === name);
  if (!first) return null;
  if (first[2] !== "start" || last?.[2] !== "end" || extra) {
    throw new UneditableError(`needs one ${marker(name, "start")} line and then one ${marker(name, "end")} line`);
  }
  const body = text
    .slice(first.index + first[0].length, last.index)
    .replaceAll("\r\n", "\n")
    .slice(1, -1);
  return { start: first.index, end: last.index + last[0].length, body };
}

/** The text between a Markdown file's markers, with `\n` line endings. */
export function readSection(text: FileText, name: string): string | null {
  return locate(text ?? "", name)?.body ?? null;
}

/** Replaces a section where it stands, or adds it at the end. Every other byte is kept. */
export function withSection(text: FileText, name: string, body: string): string {
  if (body.search(MARKER) >= 0)
    fail("INVALID_INPUT", "A section cannot hold a line of the form <!-- openmates:…:start --> or its end.");
  const block = [marker(name, "start"), ...body.split(/\r?\n/), marker(name, "end")].join(lineEnding(text));
  const found = locate(text ?? "", name);
  if (!text || !found) return appendBlock(text, block);
  return found.body === body ? text : splice(text, found.start, found.end, block);
}

export function withoutSection(text: FileText, name: string): FileText {
  const found = locate(text ?? "", name);
  return text && found ? removeBlock(text, found.start, found.end) : text;
}
