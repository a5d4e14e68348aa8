/** Never splits a character that takes two code units. */
export function boundary(text: string, index: number): number {
  return (text.codePointAt(index - 1) ?? 0) > 0xffff ? index - 1 : index;
}

export function shorten(text: string, most: number): string {
  return text.length > most ? `${text.slice(0, boundary(text, most - 1))}…` : text;
}
