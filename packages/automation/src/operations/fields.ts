import { about, longText, optional, parseRunnable } from "@openmates/sdk";
import * as z from "zod/mini";

// The inputs that several groups of operations take.

export const agentField = (description: string) =>
  optional(z.pipe(z.string(), z.transform(parseRunnable)), description);
export const messageField = (description: string) => about(longText("message"), description);
export const shownHash = () => about(z.string(), "The hash that was shown with the content");
