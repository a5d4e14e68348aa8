// Control characters, and the marks that reorder text or break its lines.
const UNSAFE = /[^ -~\u00a0-\u2027\u202f-\u2065\u206a-\uffff]/g;
const CONTROL_PICTURES = 0x2400;

function visible(character: string): string {
  const code = character.charCodeAt(0);
  return code < 0x20 ? String.fromCharCode(CONTROL_PICTURES + code) : `\\u${code.toString(16).padStart(4, "0")}`;
}

/** Stored text on one line, unable to move the cursor or send an escape sequence. */
export function line(text: string): string {
  return text.replace(UNSAFE, (character) => (character === "\n" || character === "\t" ? " " : visible(character)));
}

/** As `line`, but it keeps line breaks and tabs, and indents each line. */
export function block(text: string, indent = ""): string {
  return text
    .replaceAll("\r\n", "\n")
    .replace(UNSAFE, (character) =>
      character === "\n" ? `\n${indent}` : character === "\t" ? character : visible(character),
    )
    .replace(/^/, indent);
}

/** JSON of the same value, with the controls that JSON leaves bare escaped too. */
export function terminalJson(json: string): string {
  return json.replace(UNSAFE, (character) => (character === "\n" ? character : visible(character)));
}

export function plural(count: number, noun: string, nouns = `${noun}s`): string {
  return `${count} ${count === 1 ? noun : nouns}`;
}

export function fileSize(bytes: number): string {
  const power = Math.min(Math.floor(Math.log2(bytes || 1) / 10), 3);
  return power === 0 ? `${bytes} B` : `${(bytes / 1024 ** power).toFixed(1)} ${"KMG"[power - 1]}iB`;
}

const twoDigits = (number: number): string => String(number).padStart(2, "0");

/** `YYYY-MM-DD` in the local zone. `Intl` is slow to start. */
export function localDay(seconds: number): string {
  const date = new Date(seconds * 1000);
  return `${date.getFullYear()}-${twoDigits(date.getMonth() + 1)}-${twoDigits(date.getDate())}`;
}

export function localTime(seconds: number): string {
  const date = new Date(seconds * 1000);
  return `${localDay(seconds)} ${twoDigits(date.getHours())}:${twoDigits(date.getMinutes())}`;
}

/** Labels and values, lined up. Pairs with no value are left out. Values must be safe already. */
export function details(pairs: [label: string, value: string | null | undefined | false][]): string {
  const shown = pairs.filter((pair): pair is [string, string] => !!pair[1]);
  const width = Math.max(...shown.map(([label]) => label.length)) + 2;
  return shown
    .map(([label, value]) => label.padEnd(width) + value.replaceAll("\n", `\n${" ".repeat(width)}`))
    .join("\n");
}
