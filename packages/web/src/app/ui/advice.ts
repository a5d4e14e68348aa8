const FLAG = /(?:^| )--[a-z]/;
/** The board has controls of its own for these. Only an agent can act as the assignee, and only from its shell. */
const HAS_CONTROL = /openmates (?:tasks|runs|schedules|memory) (?!.*--as-assignee)/;
/** From after a colon or an opening bracket, to the end of the sentence or the bracket. */
const COMMAND = /(?<=: |\()(openmates [^\n()]*?)(?=\.?(?:\)|\s*$|\s+\(|\n)|\. [A-Z]|, or )/g;

function isForTerminal(sentence: string): boolean {
  return FLAG.test(sentence) && (HAS_CONTROL.test(sentence) || !sentence.includes("openmates "));
}

/**
 * A message gives its cause and then the next step, which it words for a terminal. This leaves out a step that is a
 * flag to add, and keeps a whole command for what the board cannot do. Every second piece is code.
 */
export function forBoard(message: string): string[] {
  // A full stop in quotes belongs to a title or to something that was typed.
  const [cause = "", ...steps] = message.match(/(?:"[^"]*"|[^.]|\.(?! [A-Z]))+\.?/g) ?? [];
  const kept = [cause, ...steps.filter((step) => !isForTerminal(step))].join("");
  return kept.replace(COMMAND, "`$1`").split(/`([^`\n]+)`/);
}
