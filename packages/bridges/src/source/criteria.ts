import type { SourceTask } from "./record.ts";

/** A line such as `- [x] #1 Tests pass`. */
export const CHECKBOX = /^(?:[-*+] +)?\[([ xX])\] +(?:#\d+ +)?(\S.*)$/;

/** One criterion to a line, with or without a bullet or checkbox. */
export function criteriaFrom(text: string | undefined): SourceTask["criteria"] {
  return (text?.split("\n") ?? []).flatMap((line) => {
    const box = CHECKBOX.exec(line.trim());
    const wording = box?.[2] ?? line.trim().replace(/^([-*+]|\d+[.)]) +/, "");
    return wording ? [{ text: wording, done: !!box && box[1] !== " " }] : [];
  });
}
