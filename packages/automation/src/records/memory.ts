import type { SharedKind } from "../trust/shared-records.ts";

export const MOST_BYTES = 128 * 1024;
export const MEMORY_ID = "project";

export const MEMORY: SharedKind<{ text: string }> = {
  kind: "memory",
  parse: (content) => {
    const { text } = content as { text?: unknown };
    return typeof text === "string" && text.length <= MOST_BYTES ? { text } : undefined;
  },
  content: ({ text }) => text,
  standsAlone: ({ text }) => text === "",
};
