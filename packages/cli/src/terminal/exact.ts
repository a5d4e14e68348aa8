// For text that someone is about to approve. Unlike `text.ts`, these spell out even the joiners of emoji and scripts.
import { unhidden } from "@openmates/host";
import * as ordinary from "./text.ts";

/** A line break is shown too, since a space in its place would be another command. */
export const line = (text: string): string => ordinary.line(unhidden(text).replaceAll("\n", "␊"));

export const block = (text: string, indent = ""): string => ordinary.block(unhidden(text), indent);
