/** Claude Code runs a message that starts with `/` or `!` as a command of its own. */
export function asPlainText(text: string): string {
  return /^\s*[/!]/.test(text) ? `Message: ${text}` : text;
}

export function nameArguments(title: string | undefined): string[] {
  return title?.trim() ? [`--name=${title.replaceAll("\0", "")}`] : [];
}
