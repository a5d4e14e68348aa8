/** Characters that draw nothing, or that move or reorder the text around them. */
export const INVISIBLE = "[\\p{Cc}\\p{Cf}\\p{Zl}\\p{Zp}\\p{Default_Ignorable_Code_Point}]";

/** The selector that asks for a picture in colour, as in ❤️, leaves no room to hide anything. */
const COLOURED = "(?<=\\p{Extended_Pictographic})\\ufe0f";

let hidden: RegExp | undefined;

/** Spells out the characters that would hide or reorder text which someone is about to approve. */
export function unhidden(text: string): string {
  hidden ??= new RegExp(`(?![\\t\\n]|\\r(?![^\\n])|${COLOURED})${INVISIBLE}`, "gu");
  return text.replace(hidden, (character) => `⟨U+${character.codePointAt(0)?.toString(16).toUpperCase()}⟩`);
}
